"""`upsilon import` and `upsilon export`."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Literal

import click
import msgspec

from upsilon.cli.acting import Operator, action_options
from upsilon.cli.choosing import chosen, ladder_option
from upsilon.cli.connecting import connect, settings_options
from upsilon.cli.reading import FILE, some_file_options
from upsilon.cli.times import as_datetime
from upsilon.settings import Settings

if TYPE_CHECKING:
    from upsilon.files import ReadOptions

_RATINGS = ["rank", "player", "rating", "deviation", "matches", "wins", "draws", "last_played"]
_HISTORY = ["position", "at", "player", "cause", "match", "status", "result", "before", "after", "change", "why"]
_MATCHES = ["id", "ladder", "at", "teams", "ranks", "scores", "home", "kind", "weight", "played", "left"]
_SEATS = ["id", "date", "team", "player", "rank", "score", "home", "kind", "weight", "played", "left"]


@click.command("import")
@click.argument("file", type=FILE)
@click.option("--ladder", metavar="NAME", required=True, help="The ladder, which is created if need be.")
@action_options
@some_file_options("columns", "dates", "decimal", "sheet", "encoding")
def import_ratings(operator: Operator, file: str, ladder: str, options: "ReadOptions") -> None:
    """Set ratings from FILE, on every track. It needs a player and a rating, and may have matches and last_played.

    FILE holds CSV, JSON or a workbook; - is standard input. Nothing is imported unless every row can be read.
    """
    from upsilon.files import read_ratings

    operator.act_in_parts(ladder, "import", "ratings", read_ratings(file, options))


def _with_time(rows: Iterable[msgspec.Struct], field: str) -> Iterator[dict[str, Any]]:
    for row in rows:
        yield msgspec.structs.asdict(row) | {field: as_datetime(getattr(row, field))}


def _seats(matches: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for match in matches:
        common = {"id": match["id"], "date": match["at"], "kind": match.get("kind"), "weight": match.get("weight")}
        for index, team in enumerate(match["teams"]):
            side = common | {
                "team": index + 1,
                "rank": match["ranks"][index],
                "home": match.get("home") == index or None,
            }
            side["score"] = match["scores"][index] if "scores" in match else None
            for player in team:
                left = player in match.get("left", ()) or None
                yield side | {"player": player, "played": match.get("played", {}).get(player), "left": left}


@click.command()
@click.argument("what", type=click.Choice(["ratings", "history", "matches"]), default="ratings")
@ladder_option
@click.option("--output", "-o", default="-", metavar="FILE", help="Where to write.  [default: standard output]")
@click.option("--json", "as_json", is_flag=True, help="Write JSON, as a FILE ending in .json gets, instead of CSV.")
@settings_options("http")
def export(settings: Settings, what: str, ladder: str | None, output: str, as_json: bool) -> None:
    """Write a ladder's ratings (the default), its history of changes, or the matches that count.

    `upsilon import` reads the ratings back, and `upsilon publish` and `upsilon rate` the matches.
    """
    from upsilon.files import write_table

    form: Literal["csv", "json"] = "json" if as_json or output.lower().endswith(".json") else "csv"
    with connect(settings) as client:
        ladder = client.ladder(chosen(client, ladder)).ladder  # fails before the output is touched
        if what == "ratings":
            players = sorted(client.everyone(ladder), key=lambda player: (-player.rating, player.player))
            rows, columns = _with_time(players, "last_played"), _RATINGS
        elif what == "history":
            rows, columns = _with_time(client.changes(ladder), "at"), _HISTORY
        else:
            rows, columns = (
                (client.matches(ladder), _MATCHES) if form == "json" else (_seats(client.matches(ladder)), _SEATS)
            )
        with click.open_file(output, "wb") as stream:
            write_table(rows, columns, stream, form)
