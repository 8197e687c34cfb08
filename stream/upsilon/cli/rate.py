"""`upsilon rate`."""

import sys
from typing import TYPE_CHECKING

import click

from upsilon.cli.output import json_option, note, print_json, print_table
from upsilon.cli.reading import FILE, file_options, load_history, report_lookalikes, skip_option

if TYPE_CHECKING:
    from upsilon.files import ReadOptions

_SCREENFUL = 40
_FORMATS = {"rank": "d", "player": "", "rating": ".1f", "deviation": ".1f"}
_FORMATS |= dict.fromkeys(["matches", "wins", "draws", "losses"], ",d")


@click.command()
@click.argument("file", type=FILE)
@click.option("--model", default="elo", show_default=True, metavar="MODEL", help="As in glicko2 or elo:k=24,home=60.")
@click.option(
    "--limit", type=click.IntRange(min=1), help=f"Players to show.  [default: all; {_SCREENFUL} on a terminal]"
)
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV instead of a table.")
@skip_option
@file_options
def rate(
    file: str, model: str, limit: int | None, as_json: bool, as_csv: bool, skip_bad_rows: bool, options: "ReadOptions"
) -> None:
    """Rate FILE, with no servers, exactly as a live ladder would.

    FILE holds JSON lines, a JSON array, CSV or a workbook, plain or gzipped; - is standard input.
    """
    if as_json and as_csv:
        raise click.UsageError("choose one of --json and --csv")
    history = load_history(file, options, skip_bad_rows, model)
    from upsilon.analysis.ratings import Standing, standings
    from upsilon.files import write_table

    rows = standings(history, model)
    if as_json:
        print_json(rows[:limit])
    elif as_csv:
        write_table(rows[:limit], list(Standing.__annotations__), sys.stdout.buffer)
    else:
        shown = rows[: limit or (_SCREENFUL if sys.stdout.isatty() else None)]
        columns = {name: how for name, how in _FORMATS.items() if rows[0].get(name) is not None}
        print_table(columns, ([row.get(name) for name in columns] for row in shown))
        if len(shown) < len(rows):
            note(f"The first {len(shown):,} of {len(rows):,} players; --limit shows more.")
    report_lookalikes(history.names)
