"""The series that find the best player for sure."""

import click
from msgspec.structs import asdict, astuple

from upsilon.analysis.tournaments.requests import TournamentRequest
from upsilon.cli.laboratory import say, seed_option
from upsilon.cli.output import json_option, print_json, print_table, progress
from upsilon.cli.tournament.field import Field, field_options

_CROWNED_SHOWN = 10


@click.command("find-best", short_help="Plan the series that find the best player.")
@click.option("--players", type=int, metavar="N", help="Only plan for a field of this size.")
@click.option("--edge", type=float, default=0.1, show_default=True, help="The best wins with chance ½ + this, or more.")
@click.option("--risk", type=float, help="The chance allowed of crowning another.  [default: the edge]")
@click.option("--trials", type=click.IntRange(1), default=2000, show_default=True, help="Runs on the rated field.")
@seed_option
@json_option
@field_options
def find_best(
    field: Field, players: int | None, edge: float, risk: float | None, trials: int, seed: int, as_json: bool
) -> None:
    """Plan the series that find the best player in matches linear in the field, and try them on ratings."""
    from upsilon.analysis.tournaments.halving import halving_odds, halving_plan
    from upsilon.analysis.tournaments.odds import head_to_head
    from upsilon.ladder.outlook import Outlook

    if (players is not None) == field.is_given:
        raise click.UsageError("give --players, a FILE of ratings, or a --ladder")
    ratings = field.ratings() if players is None else {}
    plan, crowned, lead = halving_plan(players or len(ratings), edge, risk), [], None
    if ratings:
        names = TournamentRequest(list(ratings)).players()
        beats = head_to_head(Outlook.of_ratings(ratings), [[name] for name in names])
        lead = float(sorted(beats[beats.sum(axis=1).argmax()])[1] - 0.5)
        with progress("Simulating", trials) as advance:
            shares = halving_odds(beats, edge, risk, trials, seed, advance).tolist()
        crowned = sorted(zip(names, shares, strict=True), key=lambda row: -row[1])
    if as_json:
        tried = {"true_edge": lead, "crowned": [{"player": name, "share": share} for name, share in crowned]}
        return print_json(asdict(plan) | (tried if ratings else {}))
    columns = dict.fromkeys(["round", "players", "each pair plays", "matches"], ",")
    print_table(columns, [(number, *astuple(played)) for number, played in enumerate(plan.rounds, 1)])
    say(f"{plan.matches:,} matches; no field needs more than {plan.per_player:,.2f} a player.")
    say(
        f"Another is crowned with chance {plan.risk:g} at most, and {plan.exact_risk:.4g} if the edge is just {edge:g}."
    )
    if lead is not None:
        say()
        print_table({"player": "", "crowned": ".1%"}, [row for row in crowned[:_CROWNED_SHOWN] if row[1]])
        short = ", too little for the promise" * (lead < edge)
        say(f"The highest rated has an edge of {lead:.3f} over the next{short}.")
    return None
