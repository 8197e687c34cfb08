"""The commands that change the past: void, correct, refund and merge."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click
from msgspec import UNSET

from upsilon.cli.acting import Operator, action_options
from upsilon.cli.choosing import named_ladder_option
from upsilon.cli.reading import FILE, file_options, read_all
from upsilon.cli.times import parse_time
from upsilon.errors import Refusal
from upsilon.events import Match

if TYPE_CHECKING:
    from upsilon.files import ReadOptions


@click.command()
@click.argument("matches", metavar="MATCH...", nargs=-1, required=True)
@named_ladder_option
@action_options
def void(operator: Operator, matches: Sequence[str], ladder: str) -> None:
    """Undo matches: every rating becomes what it would be had they never been played."""
    operator.act_in_parts(ladder, "void", "matches", matches)


def _numbers(_context: click.Context, option: click.Parameter, text: str | None) -> list[float] | None:
    try:
        return None if text is None else list(map(int if option.name == "ranks" else float, text.split(",")))
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a number for each team, as in 2,1") from None


@click.command()
@click.argument("match", required=False)
@click.option("--ranks", metavar="2,1", callback=_numbers, help="Each team's place, in the order first listed.")
@click.option("--scores", metavar="0,3", callback=_numbers, help="Each team's points, in the order first listed.")
@click.option("--team", "teams", multiple=True, metavar="A,B", help="The players, if they were wrong: once a team.")
@click.option("--file", type=FILE, help="Instead, a file of matches as they should have been, with their ids.")
@action_options
@file_options
def correct(
    operator: Operator,
    match: str | None,
    ranks: list[int] | None,
    scores: list[float] | None,
    teams: Sequence[str],
    file: str | None,
    options: "ReadOptions",
) -> None:
    """Replace the result of MATCH: every rating becomes what it would be had it been reported so.

    A void match counts again; with no flags, as it was first reported.
    """
    if bool(match) == bool(file) or (file and (ranks or scores or teams)):
        raise click.UsageError("give either MATCH with --ranks, --scores or --team, or else --file")
    if file:
        by_ladder: defaultdict[str, list[Match]] = defaultdict(list)
        for event in read_all([file], replace(options, keep_repeats=True)):
            if event.at is None:
                event.at = UNSET  # an undated row mends the result, and the match keeps its time
            by_ladder[event.ladder].append(event)
        for ladder, events in by_ladder.items():
            operator.act_in_parts(ladder, "correct", "matches", events)
        return
    if not (match and options.ladder):
        raise click.UsageError("name the match's ladder with --ladder")
    found = operator.client.match(options.ladder, match)
    if not (known := found.correction or found.event):
        raise Refusal("a player of this match has been removed; give the whole match with --file")
    changed: dict[str, Any] = {"ranks": ranks, "scores": scores} if ranks or scores else {}
    if teams:
        changed["teams"] = [[name.strip() for name in team.split(options.team_separator or ",")] for team in teams]
    operator.act(options.ladder, "correct", matches=[known | changed])


@click.command()
@click.argument("player")
@named_ladder_option
@click.option("--since", metavar="TIME", callback=parse_time, help="As in 2026-05-01.  [default: all their matches]")
@action_options
def refund(operator: Operator, player: str, ladder: str, since: str | None) -> None:
    """Void a cheater's matches, and take them off the leaderboard."""
    operator.act(ladder, "refund", player=player, since=since)


@click.command()
@click.argument("player")
@click.argument("into")
@named_ladder_option
@action_options
def merge(operator: Operator, player: str, into: str, ladder: str) -> None:
    """Rate the ladder as if INTO had played all of PLAYER's matches, and remove PLAYER."""
    operator.act(ladder, "merge", player=player, into=into)
