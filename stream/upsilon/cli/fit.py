"""`upsilon fit`."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from upsilon.cli.laboratory import WINS, plot_option, seed_option
from upsilon.cli.output import json_option, note, print_json, print_table, progress
from upsilon.cli.reading import FILE, file_options, load_history, report_lookalikes, report_problems, skip_option
from upsilon.errors import Refusal

if TYPE_CHECKING:
    from upsilon.analysis.fitting.bradley_terry import Strength
    from upsilon.analysis.fitting.goodness import Goodness
    from upsilon.analysis.history import History
    from upsilon.files import ReadOptions

_OF_LISTS = ("method", "separator", "header", "labels")
_OF_MATCHES = ("win", "core", "gap")
_FEW_LISTS = 20


@click.command()
@click.argument("path", metavar="[FILE]", type=FILE, required=False)
@click.option("--win", type=WINS, help="The win function.  [default: logistic]")
@click.option(
    "--prior",
    type=float,
    metavar="POINTS",
    help="The deviation of a normal prior, or inf for none.  [default: none if the fit is finite, else 400]",
)
@click.option("--core", is_flag=True, default=None, help="Fit only the most players whom wins link both ways.")
@click.option("--gap", nargs=2, metavar="A B", help="Also give the gap between two players, with its error.")
@click.option("--lists", is_flag=True, help="FILE has an ordered list on each line, best first; find their consensus.")
@click.option("--method", type=click.Choice(["pairs", "plackett-luce"]), help="For --lists.  [default: pairs]")
@click.option("--separator", metavar="CHAR", help="For --lists: what parts the items, or tab.  [default: ,]")
@click.option("--header/--no-header", default=None, help="For --lists: whether the first row is headings.")
@click.option("--labels/--no-labels", default=None, help="For --lists: whether a row starts with the list's name.")
@click.option("--top", type=click.IntRange(1), metavar="N", help="Show only the first N.")
@click.option("--report", is_flag=True, help="Print JSON of the players together with all that is said of the fit.")
@seed_option
@plot_option
@json_option
@skip_option
@file_options
def fit(
    path: str | None, lists: bool, top: int | None, report: bool, plot: Path | None, as_json: bool, **how: Any
) -> None:
    """Fit Bradley–Terry strengths to a file of matches or, with only --ladder, to a live ladder's history.

    The order of matches plays no part, nor do their weights, scores or venues.
    """
    if stray := [name for name in (_OF_MATCHES if lists else _OF_LISTS) if how.pop(name) not in (None, ())]:
        raise click.UsageError(f"--{stray[0]} is {'not ' * lists}for --lists")
    if not path and (lists or not how["options"].ladder):
        raise click.UsageError("give a FILE" + " or the --ladder of a running Upsilon" * (not lists))
    ranking, summary, lines = _of_lists(str(path), **how) if lists else _of_matches(path, **how)
    if report:
        print_json(summary | {"players": ranking[:top]})
    elif as_json:
        print_json(ranking[:top])
    else:
        _print_ranking(ranking, top)
    for line in lines:
        note(line)
    report_lookalikes([row.player for row in ranking])
    if plot:
        from upsilon.analysis.plots.fields import plot_strengths

        plot_strengths(ranking[:top]).savefig(plot)


Fitted = tuple[list["Strength"], dict[str, Any], list[str]]


def _of_matches(
    path: str | None,
    win: str | None,
    prior: float | None,
    core: bool | None,
    gap: tuple[str, str] | None,
    seed: int,
    skip_bad_rows: bool,
    options: "ReadOptions",
) -> Fitted:
    from upsilon.analysis.fitting.bradley_terry import Fit
    from upsilon.analysis.fitting.connections import core_of
    from upsilon.analysis.fitting.results import Results

    results = Results.of_history(load_history(path, options, skip_bad_rows) if path else _live_history(options))
    lines, everyone = [], len(results.names)
    if core:
        results = core_of(results)
        lines.append(f"The core has {len(results.names):,} of the {everyone:,} players; the rest are left out.")
    with progress("Fitting", 3) as advance:
        fitted = Fit(results, win or "logistic", prior)
        difference = fitted.gap(*gap) if gap else None
        advance(1)
        errors, goodness = fitted.errors(seed, advance), fitted.goodness(seed)
    lines += [*fitted.connections.account(), _on_prior(fitted.prior), *_on_goodness(goodness)]
    if not results.independent:
        lines.append("A match of several teams counts once for each two of them, so the errors are too small.")
    if errors.sampling:
        lines.append(f"With so many players the errors are sampled, and are typically {errors.sampling:.1%} out.")
    summary = {"win": fitted.win, "prior": fitted.prior, "connections": fitted.connections, "goodness": goodness}
    summary["error_sampling"] = errors.sampling
    if gap and difference:
        lines.append(f"{gap[0]} less {gap[1]}: {difference[0]:+.1f} points, with an error of {difference[1]:.1f}.")
        summary["gap"] = {"players": gap, "points": difference[0], "error": difference[1]}
    return fitted.table(errors), summary, lines


def _live_history(options: "ReadOptions") -> "History":
    from upsilon.client import Client
    from upsilon.offline import read_history

    with Client.from_environment() as client, progress("Fetching"):
        history, problems = read_history(client.matches(str(options.ladder)), replace(options, keep_repeats=True))
    report_problems(f"ladder {options.ladder}", problems)
    if not len(history):
        raise Refusal(f"the ladder {options.ladder!r} has no matches")
    return history


def _of_lists(
    path: str,
    method: Any,
    separator: str | None,
    header: bool | None,
    labels: bool | None,
    prior: float | None,
    seed: int,
    options: "ReadOptions",
    **_others: Any,
) -> Fitted:
    from upsilon.analysis.fitting.consensus import RESAMPLES, consensus
    from upsilon.files.lists import read_lists

    lists = read_lists(path, separator, header, labels, options.encoding)
    with progress("Resampling", RESAMPLES) as advance:
        found = consensus(lists, method or "pairs", prior, seed=seed, advance=advance)
    rough = "; with so few they are rough" * (len(lists) < _FEW_LISTS)
    lines = [*found.connections.account(), _on_prior(found.prior)]
    lines.append(f"Errors come from resampling the {len(lists):,} lists{rough}.")
    return found.ranking, {"lists": len(lists), "prior": found.prior, "connections": found.connections}, lines


def _on_prior(prior: float) -> str:
    if prior == math.inf:
        return "This is the plain maximum of the likelihood, with no prior."
    return f"A normal prior with a deviation of {prior:g} points draws every rating towards 1500."


def _on_goodness(goodness: "Goodness") -> Iterator[str]:
    test = f"Deviance {goodness.deviance:,.2f} on {goodness.degrees:,} degrees of freedom"
    if goodness.reliable and goodness.p is not None:
        verdict = "results depart from the model" if goodness.p < 0.05 else "no sign of a poor fit"
        yield f"{test}, p = {goodness.p:.3g}: {verdict}."
        return
    yield f"{test}, which is no test here: that takes pairs who met often, in separate matches."
    if goodness.held_out_log_loss is not None:
        yield f"Log loss on {goodness.held_out:,} held-out matches: {goodness.held_out_log_loss:.4f} (a coin: 0.6931)."


def _print_ranking(ranking: list["Strength"], top: int | None) -> None:
    columns = {"rank": ",", "player": "", "rating": ".1f", "error": ".1f", "wins": ",.10g", "losses": ",.10g"}
    if ranking[-1].group > 1:
        columns["group"] = ","
    rows = ((row.rank, row.player, row.rating, row.error, row.wins, row.losses, row.group) for row in ranking[:top])
    print_table(columns, (row[: len(columns)] for row in rows))
