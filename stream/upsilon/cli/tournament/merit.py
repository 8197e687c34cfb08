"""Was the winner the best?"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from upsilon.cli.laboratory import say, seed_option
from upsilon.cli.output import json_option, print_json, print_table, progress
from upsilon.cli.reading import FILE, load_history
from upsilon.cli.tournament.field import Field, field_options
from upsilon.cli.tournament.odds import format_option

if TYPE_CHECKING:
    from upsilon.analysis.tournaments.verdict import Verdict

# About the error of Elo at K = 32 among players whose strengths drift, and the spread of a usual league.
_AROUND_RATINGS, _AMONG_STRANGERS = 75.0, 200.0


@click.command(short_help="Give the chance that the winner is the best.")
@click.option("--players", type=click.IntRange(2, 256), metavar="N", help="A field of whom nothing is known.")
@click.option("--played", type=FILE, metavar="RESULTS", help="The matches of an event that has been played.")
@format_option
@click.option("--seeded", is_flag=True, help="Seed a knockout by rating, and do not draw it at random.")
@click.option(
    "--deviation",
    type=float,
    metavar="POINTS",
    help="Of true strengths.  [default: 75 around ratings, 200 without them]",
)
@click.option("--trials", type=int, default=100_000, show_default=True)
@seed_option
@json_option
@field_options
def merit(
    field: Field,
    players: int | None,
    played: str | None,
    format: Any,
    seeded: bool,
    deviation: float | None,
    trials: int,
    seed: int,
    as_json: bool,
) -> None:
    """Give the chance that the winner is really the best, and the runner-up second best."""
    from upsilon.analysis.fitting.results import Results
    from upsilon.analysis.tournaments.merit import Belief, format_merit
    from upsilon.analysis.tournaments.verdict import played_merit

    if bool(players) == bool(played or field.is_given):
        raise click.UsageError("give --players, or else ratings (a FILE or --ladder), --played, or both")
    usual = _AROUND_RATINGS if field.is_given else _AMONG_STRANGERS
    belief = Belief(usual if deviation is None else deviation, trials, seed)
    if played:
        # --ladder and --column describe the ratings when there are any.
        options = replace(field.options, ladder=None, columns={}) if field.is_given else field.options
        results = Results.of_history(load_history(played, options))
        entered = field._replace(named=results.names, top=None, options=replace(field.options, team_separator=None))
        means = entered.ratings() if field.is_given else None
        with progress("Sampling", trials) as advance:
            verdict = played_merit(results, means, belief, advance)
        return print_json(verdict) if as_json else _print_verdict(verdict)
    ratings = [0.0] * players if players else list(field.ratings().values())
    with progress("Simulating", trials) as advance:
        found = format_merit(ratings, format, seeded, belief, advance)
    if as_json:
        return print_json(found)
    events = ("the winner is the best", "the runner-up is second best", "both")
    chances = (found.winner_best, found.runner_up_second, found.both)
    print_table({f"in a {format} of {len(ratings)}": "", "chance": ".1%"}, zip(events, chances, strict=True))
    return say(f"True strengths have a deviation of {belief.deviation:g} points. Sampling error: {found.error:.1%}.")


def _print_verdict(verdict: "Verdict") -> None:
    columns = {"player": "", "wins": "g", "best": ".1%", "second best": ".1%"}
    print_table(columns, [(row.player, row.score, row.best, row.second_best) for row in verdict.players])
    if verdict.winner is None:
        say("The results leave a tie for first place.")
    else:
        say(f"The winner, {verdict.winner}, is the best with chance {verdict.winner_best:.1%}.")
    if verdict.runner_up is not None:
        say(f"The runner-up, {verdict.runner_up}, is second best with chance {verdict.runner_up_second:.1%}.")
    say(f"Sampling error: {verdict.error:.1%}.")
