"""`upsilon tune`."""

import shlex
from typing import TYPE_CHECKING

import click
import msgspec

from upsilon.cli.backtest import print_scores, scored_option
from upsilon.cli.output import json_option, plain, print_json, progress
from upsilon.cli.reading import FILE, file_options, load_history, skip_option

if TYPE_CHECKING:
    from upsilon.files import ReadOptions


@click.command()
@click.argument("file", type=FILE)
@click.option("--model", default="elo", show_default=True, metavar="MODEL", help="Options written here are held.")
@scored_option
@click.option("--trials", type=click.IntRange(min=1), default=200, show_default=True, help="The most settings to try.")
@json_option
@skip_option
@file_options
def tune(
    file: str, model: str, scored: float, trials: int, as_json: bool, skip_bad_rows: bool, options: "ReadOptions"
) -> None:
    """Find a model's best options on the earlier matches of FILE, and judge them on the later ones."""
    history = load_history(file, options, skip_bad_rows, model)
    from upsilon.analysis import tune as study

    with progress("Tuning", trials) as advance:
        tuning = study.tune(history, model, scored, trials, advance)
    command = shlex.join(["upsilon", "ladder", history.ladder or "LADDER", "--model", tuning.model])
    if as_json:
        print_json(msgspec.structs.asdict(tuning) | {"command": command})
        return
    print_scores([tuning.before, tuning.after])
    click.echo(f"\nScored on the last {tuning.after.matches:,} matches, which the search did not see.")
    if not (tuning.after.interval and tuning.after.interval[1] < 0):
        click.echo("They do not show the tuned options to be better.")
    click.echo(plain(f"To apply them: {command}"))
