"""Each entrant's chances, and the seeding."""

from pathlib import Path
from typing import Any

import click

from upsilon.analysis.bounds import checked
from upsilon.analysis.tournaments.requests import MAX_ENTRANTS, TournamentOdds, TournamentRequest
from upsilon.cli.laboratory import plot_option, say, seed_option
from upsilon.cli.output import json_option, note, print_json, print_table
from upsilon.cli.tournament.field import Field, field_options
from upsilon.errors import check_limit

format_option = click.option(
    "--format", type=click.Choice(["knockout", "round-robin"]), default="knockout", show_default=True
)


@click.command(short_help="Give each entrant's chances, and the seeding.")
@format_option
@click.option(
    "--seeding",
    type=click.Choice(["standard", "listed", "drawn", "best"]),
    default="standard",
    show_default=True,
    help="By strength; in the order given; as the bracket itself, with - for a bye; or the best for --aim.",
)
@click.option(
    "--aim",
    type=click.Choice(["champion", "final"]),
    default="champion",
    show_default=True,
    help="That the favoured entrant wins, or that the favoured two meet in the final.",
)
@click.option("--favour", metavar="ID", multiple=True, help="For --aim.  [default: the top seeds]")
@click.option("--best-of", type=int, default=1, show_default=True, help="The matches in a knockout's tie.")
@click.option("--legs", type=int, default=1, show_default=True, help="How often each pair meets in a round robin.")
@click.option("--trials", type=int, help="Round robins to simulate.  [default: up to 100,000]")
@click.option("--model", metavar="M", help="Whose ratings FILE holds.  [default: elo]")
@click.option("--kind", help="The class of the matches, for a ladder's forecaster.")
@seed_option
@plot_option
@json_option
@field_options
def odds(field: Field, model: str | None, plot: Path | None, as_json: bool, **asked: Any) -> None:
    """Give each entrant's chances in a knockout or a round robin.

    With --team-separator, an --entrant is a team.
    """
    if model and not field.path:
        raise click.UsageError("--model is for a FILE of ratings; a ladder has its own forecaster")
    # A live ladder forecasts for newcomers too, so those named need not have ratings.
    ratings = {} if field.named and field.options.ladder and not field.path else field.ratings()
    entrants = field.entrants() or [(name,) for name in ratings]
    check_limit(len(entrants), MAX_ENTRANTS, "entrants")
    request = checked(TournamentRequest([]), entrants=entrants, **asked)
    request.players()
    if field.path:
        from upsilon.analysis.tournaments.odds import tournament
        from upsilon.ladder.outlook import Outlook

        answer = tournament(Outlook.of_ratings(ratings, model or "elo"), request)
    else:
        from upsilon.client import Client

        with Client.from_environment() as client:
            answer = client.tournament(str(field.options.ladder), request)
    if answer.newcomers:
        note(f"Taken as newcomers, since they have no rating: {', '.join(answer.newcomers)}")
    if as_json:
        print_json(answer)
    elif answer.bracket:
        _print_knockout(answer, answer.bracket)
    else:
        _print_round_robin(answer)
    if plot:
        from upsilon.analysis.plots.fields import plot_odds

        plot_odds(answer).savefig(plot)


def _print_knockout(answer: TournamentOdds, bracket: list[str | None]) -> None:
    left = [len(bracket) >> played for played in range(1, len(bracket).bit_length())]
    stages = [{1: "wins", 2: "final"}.get(count, f"last {count}") for count in left]
    rows = [(row.seed, row.entrant, *(row.reach or ())) for row in answer.entrants]
    print_table({"seed": ",", "entrant": ""} | dict.fromkeys(stages, ".2%"), rows)
    say()
    names = [name or "(bye)" for name in bracket]
    ties = zip(range(1, len(names) // 2 + 1), names[::2], names[1::2], strict=True)
    print_table({"tie": ",", "first round": "", "against": ""}, ties)
    if aim := answer.aim:
        event = "is champion" if aim.aim == "champion" else "meet in the final"
        say()
        who = " and ".join(aim.entrants)
        say(f"{who} {event} with chance {aim.chance:.2%}; under standard seeding, {aim.standard:.2%}.")
        if aim.proven_best:
            say("Every bracket was tried, and none does better.")


def _print_round_robin(answer: TournamentOdds) -> None:
    rows = []
    for row in answer.entrants:
        places = row.places or []
        mean = sum(place * chance for place, chance in enumerate(places, 1))
        rows.append((row.entrant, row.score, row.win, sum(places[:3]), places[-1], mean))
    shares = dict.fromkeys(["first", "first three", "last"], ".1%")
    print_table({"entrant": "", "expected wins": ".2f", **shares, "mean place": ".1f"}, rows)
    say(f"Places are from {answer.trials:,} simulated events, with ties broken at random.")
