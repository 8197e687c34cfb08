"""Whether a round robin can have given expected scores."""

from collections.abc import Sequence

import click

from upsilon.cli.laboratory import say
from upsilon.cli.output import json_option, print_json, print_table


def _fractions(_context: click.Context, _option: click.Parameter, values: Sequence[str]) -> list[float]:
    try:
        parts = [part.partition("/") for value in values for part in value.split(",") if part]
        return [float(above) / float(below if bar else 1) for above, bar, below in parts]
    except (ValueError, ZeroDivisionError):
        raise click.BadParameter("a score is a number such as 2.5 or 4/3") from None


@click.command(
    context_settings={"ignore_unknown_options": True}, short_help="Say whether round-robin scores are feasible."
)
@click.argument("wanted", metavar="SCORE...", nargs=-1, required=True, callback=_fractions)
@json_option
def scores(wanted: list[float], as_json: bool) -> None:
    """Say whether expected round-robin scores are feasible, and what produces them."""
    from upsilon.analysis.tournaments.scores import feasibility

    found = feasibility(wanted)
    if as_json:
        return print_json(found)
    if found.mixture is None:
        return say(f"Not feasible: {found.reason}.")
    say("Feasible. Play one of these round robins without upsets, chosen by its weight:")
    print_table({"weight": ".6f", "wins": ""}, [(row.weight, " ".join(map(str, row.wins))) for row in found.mixture])
    say()
    if found.ratings is None:
        return say(f"No ratings give these scores: {found.reason}.")
    say("Or give the players these ratings:")
    return print_table({"score": "g", "rating": ".1f"}, zip(wanted, found.ratings, strict=True))
