"""Whether favourites won as often as each model said they would."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from upsilon.analysis.backtest import Score
from upsilon.analysis.plots import GUIDE, literal, new_figure

_FEWEST_MATCHES = 5  # a bin with fewer shows only noise


def reliability(scores: Sequence[Score]) -> Figure:
    figure, axes = new_figure(f"Reliability over {scores[0].matches:,} matches", size=(7, 6.5))
    axes.plot([0.5, 1], [0.5, 1], color=GUIDE, linestyle="--", linewidth=1, label="perfectly calibrated")
    for score in scores:
        bins = [cell for cell in score.bins if cell.count >= _FEWEST_MATCHES]
        axes.errorbar(
            [cell.predicted for cell in bins],
            [cell.observed for cell in bins],
            [2 * (cell.noise or 0) for cell in bins],
            marker="o",
            markersize=4,
            linewidth=1.2,
            elinewidth=0.6,
            label=literal(f"{score.model} (log loss {score.log_loss:.4f})"),
        )
    axes.set(xlabel="The favourite's expected score", ylabel="The favourite's mean score, ± 2 standard errors")
    axes.legend(frameon=False, fontsize="small", loc="upper left")
    return figure
