"""Which ladder a command is about."""

from typing import TYPE_CHECKING

import click

from upsilon.errors import NotFound

if TYPE_CHECKING:
    from upsilon.client import Client

_NAMES_SHOWN = 20

ladder_option = click.option("--ladder", metavar="NAME", help="The ladder.  [default: the only one]")
named_ladder_option = click.option("--ladder", metavar="NAME", required=True, help="The ladder.")


def chosen(client: "Client", ladder: str | None) -> str:
    """For questions only: an action never guesses. The demo's ladders give way to the user's own."""
    if ladder is not None:
        return ladder
    names = [info.ladder for info in client.ladders()]
    own = [name for name in names if not name.startswith("simulated-")] or names
    if not own:
        raise NotFound("there is no ladder yet; send some matches with `upsilon publish`")
    if len(own) > 1:
        more = f" and {len(own) - _NAMES_SHOWN:,} more" if len(own) > _NAMES_SHOWN else ""
        raise click.UsageError(f"choose a ladder with --ladder: {', '.join(map(repr, own[:_NAMES_SHOWN]))}{more}")
    return own[0]
