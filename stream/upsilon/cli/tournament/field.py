"""Who takes part: players from a file of ratings or a live ladder."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from upsilon.analysis.tournaments.requests import MAX_ENTRANTS
from upsilon.cli.reading import FILE, file_options
from upsilon.errors import Refusal, check_limit

if TYPE_CHECKING:
    from upsilon.files import ReadOptions

Command = Callable[..., Any]
BYE = "-"
_LIVE_FIELD = 16


class Field(NamedTuple):
    path: str | None
    options: "ReadOptions"
    named: Sequence[str]
    top: int | None

    @property
    def is_given(self) -> bool:
        return bool(self.path or self.options.ladder)

    def entrants(self) -> list[tuple[str, ...] | None]:
        """Those named, each as a team; a bye is None."""
        separator = self.options.team_separator
        return [
            None if name == BYE else tuple(map(str.strip, name.split(separator))) if separator else (name,)
            for name in self.named
        ]

    def ratings(self) -> dict[str, float]:
        """Of those named, of the top few, or of everyone in the file in its order."""
        if not self.is_given:
            raise click.UsageError("give a FILE of ratings or the --ladder of a running Upsilon")
        names = [name for team in self.entrants() for name in team or ()]
        if not self.path:
            return self._live(names)
        from upsilon.files import read_ratings

        ratings = {str(row.player): row.rating for row in read_ratings(self.path, self.options)}
        if absent := [name for name in names if name not in ratings]:
            raise Refusal(f"{self.path} has no rating for {absent[0]!r}")
        if self.top:
            names = sorted(ratings, key=lambda name: -ratings[name])[: self.top]
        return {name: ratings[name] for name in names or ratings}

    def _live(self, names: list[str]) -> dict[str, float]:
        from upsilon.client import Client

        ladder, wanted = str(self.options.ladder), self.top or _LIVE_FIELD
        check_limit(wanted, MAX_ENTRANTS, "entrants")
        with Client.from_environment() as client:
            found = client.players(ladder, names) if names else client.leaderboard(ladder, limit=wanted)
        ratings = {row.player: row.rating for row in found.players}
        if absent := [name for name in names if name not in ratings]:
            raise Refusal(f"the ladder {ladder!r} has no rating for {absent[0]!r}")
        return ratings


def field_options(command: Command) -> Command:
    """Passes the command one argument, `field`."""

    @click.argument("path", metavar="[FILE]", type=FILE, required=False)
    @click.option("--entrant", "-e", "named", metavar="ID", multiple=True, help="Enter this player; repeat it.")
    @click.option(
        "--top",
        type=click.IntRange(2),
        metavar="N",
        help="Enter the N highest rated.  [default: all of a file, 16 of a ladder]",
    )
    @file_options
    @wraps(command)
    def with_field(path: str | None, options: "ReadOptions", named: Sequence[str], top: int | None, **rest: Any) -> Any:
        if named and top:
            raise click.UsageError("give --entrant or --top, not both")
        return command(field=Field(path, options, named, top), **rest)

    return with_field
