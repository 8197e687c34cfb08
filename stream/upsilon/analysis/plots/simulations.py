"""Pictures of simulated leagues."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from upsilon.analysis.plots import GUIDE, literal, new_figure
from upsilon.analysis.simulation.crosstable import Crosstable, Standing
from upsilon.analysis.simulation.report import Simulation
from upsilon.analysis.simulation.settings import League
from upsilon.analysis.simulation.studies import Sweep

_ERROR = "error against true strength (points)"


def plot_simulations(results: Sequence[Simulation]) -> Figure:
    figure, (errors, honesty) = new_figure(results[0].league.describe(), 1, 2, (10, 4.2))
    honesty.plot([0.5, 1], [0.5, 1], color=GUIDE, linewidth=1)
    for result in results:
        (line,) = errors.plot(*zip(*result.curve, strict=True), label=literal(result.model))
        if result.theory:
            errors.axhline(result.theory.error, color=line.get_color(), linestyle=":", linewidth=1)
        bins = [cell for cell in result.calibration.bins if cell.count]
        honesty.plot([cell.predicted for cell in bins], [cell.observed for cell in bins], marker="o", markersize=3)
    dotted = "; dotted: linearised theory" if any(result.theory for result in results) else ""
    errors.set(xscale="log", xlabel=f"rounds played{dotted}", ylabel=_ERROR, ylim=(0, None))
    errors.legend(frameon=False)
    honesty.set(xlabel="chance given to the favourite", ylabel="the favourite's mean score")
    return figure


def plot_sweeps(sweeps: Sequence[Sweep], league: League) -> Figure:
    figure, axes = new_figure(league.describe(), size=(8.5, 4.5))
    ks = [trial.k for trial in sweeps[0].trials]
    for sweep in sweeps:
        (line,) = axes.plot(ks, [trial.error for trial in sweep.trials], label=literal(sweep.model))
        axes.plot(sweep.best.k, sweep.best.error, "o", color=line.get_color())
        if sweep.best.theory_error:
            axes.plot(ks, [trial.theory_error for trial in sweep.trials], ":", color=line.get_color(), linewidth=1)
    dotted = "; dotted: linearised theory" if any(sweep.best.theory_error for sweep in sweeps) else ""
    axes.set(xscale="log", xlabel=f"K{dotted}", ylabel=_ERROR)
    axes.set_xticks(ks, [f"{k:g}" for k in ks])
    axes.minorticks_off()
    axes.legend(frameon=False, title="each at its best K, the dot", alignment="left")
    return figure


def plot_crosstable(standings: Sequence[Standing], table: Crosstable) -> Figure:
    title = f"Crosstable test: {table.players:,} players, strength component {table.strength:g}"
    figure, (deviation, order) = new_figure(title, 1, 2, (10, 4.2))
    for standing in standings:
        rounds = [check.rounds for check in standing.curve]
        deviation.plot(rounds, [check.deviation for check in standing.curve], label=literal(standing.model))
        order.plot(rounds, [check.spearman for check in standing.curve])
    deviation.axhline(standings[0].floor, color=GUIDE, linewidth=1, label="floor")
    deviation.set(xscale="log", xlabel="rounds played", ylabel="deviation of expectancy from true chance")
    deviation.legend(frameon=False, loc="upper right")
    order.set(xscale="log", xlabel="rounds played", ylabel="Spearman's correlation with the true order")
    return figure
