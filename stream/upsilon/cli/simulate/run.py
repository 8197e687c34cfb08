"""One league, rated by one model or several."""

import gzip
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from upsilon.analysis.simulation.settings import League
from upsilon.cli.laboratory import plot_option, say
from upsilon.cli.output import json_option, note, print_json, print_table, progress
from upsilon.cli.simulate.options import league_options, model_options
from upsilon.encoding import dumps

if TYPE_CHECKING:
    from upsilon.analysis.simulation.report import Simulation
    from upsilon.models.common.model import Model

_EVENTS_A_SEND = 20_000

# Each row's heading and format, its field of Simulation, and its field of Theory.
_ROWS = (
    ("error against true strength, RMS", ",.1f", "error", "error"),
    ("  that a player keeps (bias)", ",.1f", "bias", ""),
    ("  that comes and goes (noise)", ",.1f", "noise", ""),
    ("spread of ratings", ",.1f", "spread", "spread"),
    ("spread of true strengths", ",.1f", "true_spread", ""),
    ("rounds to converge", ",.0f", "converged_after", "converged_after"),
    ("rounds for an error to decay", ",.0f", "", "decay_rounds"),
    ("mean change in a match", ",.1f", "move", ""),
    ("forecast less true chance, RMS", ".4f", "forecast_error", ""),
    ("chance given to favourites", ".3f", "favourite_given", ""),
    ("their mean score", ".3f", "favourite_scored", ""),
    ("best K", ".1f", "", "best_k"),
    ("error at that K", ".1f", "", "best_error"),
)


@click.command(short_help="Measure error, convergence, spread and calibration.")
@model_options
@league_options()
@click.option("--write", metavar="FILE", help="Write the matches as JSON lines (.gz packs them). With -, only that.")
@click.option("--publish", is_flag=True, help="Send the matches to be rated.")
@click.option("--ladder", default="simulated", show_default=True, help="Of the matches written or published.")
@plot_option
@json_option
def run(
    models: list["Model"],
    league: League,
    write: str | None,
    publish: bool,
    ladder: str,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Measure error, convergence, spread and calibration, beside the linearised theory."""
    from upsilon.analysis.simulation.events import league_matches
    from upsilon.analysis.simulation.report import simulate

    if write == "-" and (plot or as_json):
        raise click.UsageError("--write - prints the matches and no report; write them to a file instead")
    if write:
        events = league_matches(models[0], league, ladder)
        with gzip.open(write, "wb", 3) if write.endswith(".gz") else click.open_file(write, "wb") as file:
            _send("Writing", league, events, lambda batch: file.write(b"\n".join(map(dumps, batch)) + b"\n"))
    if publish:
        from upsilon.client import Client

        with Client.from_environment() as client:
            sent = _send("Publishing", league, league_matches(models[0], league, ladder), client.publish)
        note(f"Published {sent:,} matches to the ladder {ladder}.")
    if write == "-":
        return
    with progress("Simulating", league.matches * len(models)) as advance:
        results = [simulate(model, league, advance) for model in models]
    if as_json:
        print_json(results)
    else:
        _print_results(league, results)
    if plot:
        from upsilon.analysis.plots.simulations import plot_simulations

        plot_simulations(results).savefig(plot)


def _send(label: str, league: League, events: Iterator[dict[str, Any]], take: Callable[[list[Any]], Any]) -> int:
    total = league.matches // league.runs
    with progress(label, total) as advance:
        while batch := list(islice(events, _EVENTS_A_SEND)):
            take(batch)
            advance(len(batch))
    return total


def _print_results(league: League, results: list["Simulation"]) -> None:
    say(f"{league.describe()}: {league.matches:,} matches")
    say()
    columns: dict[str, list[str]] = {}
    for result in results:
        columns[result.model] = [_cell(result, field, how) for _, how, field, _ in _ROWS]
        if result.theory:
            heading = "theory" if len(results) == 1 else f"theory of {result.model}"
            columns[heading] = [_cell(result.theory, field, how) for _, how, _, field in _ROWS]
    rows = zip([heading for heading, *_ in _ROWS], *columns.values(), strict=True)
    print_table({"": ""} | dict.fromkeys(columns, "s"), [row for row in rows if any(row[1:])])
    for result in results:
        if result.converged_after is None:
            say(f"{result.model}: the error had not settled, so it is no stationary figure. Try a longer --warm-up.")
        if result.flaw:
            say(f"{result.model}: {result.flaw}.")


def _cell(source: object, field: str, how: str) -> str:
    value = getattr(source, field, None)
    return "" if value is None else format(value, how)
