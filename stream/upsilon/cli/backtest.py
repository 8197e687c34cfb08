"""`upsilon backtest`."""

import os
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

import click

from upsilon.cli.output import json_option, note, print_json, print_table
from upsilon.cli.reading import FILE, file_options, load_history, skip_option

if TYPE_CHECKING:
    from upsilon.analysis.backtest import Score
    from upsilon.files import ReadOptions

_OUTPUT = click.Path(dir_okay=False, writable=True)

scored_option = click.option(
    "--scored",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.3,
    show_default=True,
    metavar="SHARE",
    help="The share of the matches, at the end, that is scored.",
)


def print_scores(scores: Sequence["Score"]) -> None:
    columns = {"model": "", "log loss": ".4f", "difference": "+.4f", "95% interval": ""}
    columns |= {"Brier": ".4f", "accuracy": ".1%", "ECE": ".4f", "ECE by chance": ".4f"}
    rows = []
    for score in scores:
        interval = score.interval and "{:+.4f} to {:+.4f}".format(*score.interval)
        comparison = score.log_loss, score.difference or None, interval
        rows.append([score.model, *comparison, score.brier, score.accuracy, score.ece, score.ece_floor])
    print_table(columns, rows)


@click.command()
@click.argument("file", type=FILE)
@click.option("--model", "models", multiple=True, metavar="MODEL", help="May be repeated.  [default: every model]")
@scored_option
@click.option("--predictions", "forecasts", type=_OUTPUT, metavar="OUT.csv", help="Write every match's forecasts.")
@click.option("--plot", type=_OUTPUT, metavar="OUT.png", help="Draw a reliability plot, as PNG, SVG or PDF.")
@json_option
@skip_option
@file_options
def backtest(
    file: str,
    models: Sequence[str],
    scored: float,
    forecasts: str | None,
    plot: str | None,
    as_json: bool,
    skip_bad_rows: bool,
    options: "ReadOptions",
) -> None:
    """Compare how well models forecast FILE. Each match is forecast before it is rated; lower log loss is better."""
    from upsilon.models import MODEL_NAMES

    if plot and not plot.lower().endswith((".png", ".svg", ".pdf")):
        raise click.BadParameter("the name must end in .png, .svg or .pdf", param_hint="--plot")
    if forecasts and file != "-" and os.path.exists(forecasts) and os.path.samefile(file, forecasts):
        raise click.BadParameter("it would overwrite the matches", param_hint="--predictions")
    history = load_history(file, options, skip_bad_rows, models[0] if models else MODEL_NAMES[0])
    from upsilon.analysis import backtest as study
    from upsilon.files import write_table

    scores = study.backtest(history, models or MODEL_NAMES, scored)
    if as_json:
        print_json(scores)
    else:
        print_scores(scores)
        note(f"Scored on the last {scores[0].matches:,} of {len(history):,} matches.")
    if forecasts:
        rows = chain.from_iterable(study.predictions(history, score.model) for score in scores)
        with open(forecasts, "wb") as stream:
            write_table(rows, ["id", "model", "first", "second", "p"], stream)
    if plot:
        from upsilon.analysis.plots.reliability import reliability

        reliability(scores).savefig(plot)
