"""`upsilon predict` and `upsilon balance`."""

from collections.abc import Sequence

import click

from upsilon.cli.choosing import chosen, ladder_option
from upsilon.cli.connecting import connect, settings_options
from upsilon.cli.output import json_option, note, print_json, print_table
from upsilon.cli.times import parse_time
from upsilon.matchmaking.requests import Balance, Prediction
from upsilon.settings import Settings

_kind_option = click.option("--kind", metavar="TEXT", help="The match's competition class.")
_at_option = click.option("--at", metavar="TIME", callback=parse_time, help="When it will be played.")
_separator_option = click.option(
    "--team-separator", "separator", default=",", metavar="TEXT", help="What parts the players of a team.  [default: ,]"
)


def _split(groups: Sequence[str], separator: str) -> list[list[str]]:
    return [[name.strip() for name in group.split(separator)] if separator else [group] for group in groups]


def _print_chances(teams: Sequence[Sequence[str]], answer: Prediction | Balance) -> None:
    rows = [(", ".join(team), win) for team, win in zip(teams, answer.win, strict=True)]
    print_table({"team": "", "chance": ".1%"}, rows + [("(a draw)", answer.draw)] * (answer.draw >= 0.0005))
    if answer.newcomers:
        note(f"Unknown, and taken to be newcomers: {', '.join(map(repr, answer.newcomers))}")


@click.command()
@click.argument("teams", metavar="TEAM TEAM...", nargs=-1, required=True)
@ladder_option
@click.option("--home", type=click.IntRange(min=0), metavar="INDEX", help="The home team; the first is 0.")
@_kind_option
@_at_option
@_separator_option
@json_option
@settings_options("http")
def predict(
    settings: Settings,
    teams: Sequence[str],
    ladder: str | None,
    home: int | None,
    kind: str | None,
    at: str | None,
    separator: str,
    as_json: bool,
) -> None:
    """Give each team's chance of winning, as in: upsilon predict ann,bo cy,di"""
    if len(teams) < 2:
        raise click.UsageError("name two teams or more, with a space between them")
    lineup = _split(teams, separator)
    with connect(settings) as client:
        answer = client.predict(chosen(client, ladder), lineup, home=home, kind=kind, at=at)
    if as_json:
        print_json(answer)
    else:
        _print_chances(lineup, answer)


@click.command()
@click.argument("parties", metavar="PARTY...", nargs=-1, required=True)
@ladder_option
@click.option("--teams", type=click.IntRange(min=2), default=2, show_default=True, help="How many teams to make.")
@click.option("--apart", multiple=True, metavar="A,B", help="Two players who may not share a team. May be repeated.")
@_kind_option
@_at_option
@_separator_option
@json_option
@settings_options("http")
def balance(
    settings: Settings,
    parties: Sequence[str],
    ladder: str | None,
    teams: int,
    apart: Sequence[str],
    kind: str | None,
    at: str | None,
    separator: str,
    as_json: bool,
) -> None:
    """Split a lobby into the fairest teams. A party stays together: upsilon balance ann,bo cy di"""
    lobby, pairs = _split(parties, separator), _split(apart, separator)
    with connect(settings) as client:
        answer = client.balance(chosen(client, ladder), lobby, teams, apart=pairs, kind=kind, at=at)
    if as_json:
        print_json(answer)
    else:
        _print_chances(answer.teams, answer)
