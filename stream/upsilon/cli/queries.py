"""`upsilon top` and `upsilon player`."""

from collections.abc import Sequence

import click
import msgspec

from upsilon.answers import Answer, Player
from upsilon.cli.choosing import chosen, ladder_option
from upsilon.cli.connecting import connect, settings_options
from upsilon.cli.output import json_option, note, print_json, print_table
from upsilon.cli.times import shown
from upsilon.settings import Settings

_PAGE = 1000
_COLUMNS = {"rank": "d", "player": "", "rating": ".1f", "deviation": ".1f"}
_COLUMNS |= dict.fromkeys(["matches", "wins", "draws"], ",d") | {"tier": ""}


def _print_players(players: Sequence[Player]) -> None:
    columns = {name: how for name, how in _COLUMNS.items() if any(getattr(it, name) is not None for it in players)}
    rows = (
        [*(getattr(it, name) for name in columns), shown(it.last_played), "provisional" if it.provisional else None]
        for it in players
    )
    print_table(columns | {"last played": "", "": ""}, rows)


def _note_if_behind(answer: Answer) -> None:
    if answer.catching_up:
        note("Redis has lost data and is catching up from the topic, so these ratings are old.")


@click.command()
@click.argument("name", metavar="[LADDER]", required=False)
@ladder_option
@click.option("--limit", type=click.IntRange(min=1), default=20, show_default=True, help="Players to show.")
@click.option("--offset", type=click.IntRange(min=0), default=0, help="Players to pass over.")
@click.option("--around", metavar="PLAYER", help="Centre the page on this player.")
@click.option("--min-matches", type=click.IntRange(min=0), default=0, help="Only players with so many matches.")
@click.option("--active-days", type=click.FloatRange(min=0), help="Only players who have played this recently.")
@click.option("--season", type=click.IntRange(min=1), help="The final board of a past season; the first is 1.")
@json_option
@settings_options("http")
def top(
    settings: Settings,
    name: str | None,
    ladder: str | None,
    limit: int,
    offset: int,
    around: str | None,
    min_matches: int,
    active_days: float | None,
    season: int | None,
    as_json: bool,
) -> None:
    """Show a leaderboard."""
    if season and (around or min_matches or active_days is not None):
        raise click.UsageError("a past season is read by --limit and --offset alone")
    players: list = []
    with connect(settings) as client:
        ladder = chosen(client, ladder or name)
        while len(players) < limit:
            page = min(limit - len(players), _PAGE), offset + len(players)
            board = (
                client.season(ladder, season, *page)
                if season
                else client.leaderboard(ladder, *page, around=around, min_matches=min_matches, active_days=active_days)
            )
            players += board.players
            if around or len(board.players) < _PAGE:
                break
    if as_json:
        print_json(players)
    elif not players:
        note(f"Nobody to show; the board has {board.total:,} players.")
    elif season:
        rows = ([it.rank, it.player or "(removed)", it.rating, it.matches] for it in players)
        print_table({"rank": "d", "player": "", "rating": ".1f", "matches": ",d"}, rows)
    else:
        _print_players(players)
    _note_if_behind(board)


@click.command()
@click.argument("name", metavar="PLAYER")
@ladder_option
@click.option("--limit", type=click.IntRange(1, 1000), default=10, show_default=True, help="Changes to show.")
@json_option
@settings_options("http")
def player(settings: Settings, name: str, ladder: str | None, limit: int, as_json: bool) -> None:
    """Show a player's rating, and the reason for each of their latest changes."""
    with connect(settings) as client:
        ladder = chosen(client, ladder)
        found, changes = client.player(ladder, name), client.history(ladder, name, limit).changes
    if as_json:
        print_json(msgspec.structs.asdict(found) | {"changes": changes})
        return
    _print_players([found])
    click.echo()
    rows = (
        [shown(it.at), it.match, it.after, it.why + (f" Now {it.status}." if it.status not in (None, "rated") else "")]
        for it in changes
    )
    print_table({"when": "", "match": "", "rating": ".1f", "why": ""}, rows)
    _note_if_behind(found)
