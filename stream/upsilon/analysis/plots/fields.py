"""Pictures of a field of players: fitted strengths, and tournament odds."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from upsilon.analysis.plots import COLOURS, literal, new_figure
from upsilon.analysis.tournaments.requests import TournamentOdds

if TYPE_CHECKING:
    from upsilon.analysis.fitting.bradley_terry import Strength

MOST_SHOWN = 32


def _field(title: str, names: Sequence[str]) -> Figure:
    figure, axes = new_figure(title, size=(7, 1.5 + 0.24 * len(names)))
    axes.set_yticks(range(len(names)), [literal(name[:40]) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    return figure


def plot_strengths(ranking: Sequence["Strength"]) -> Figure:
    """The top of the largest group."""
    shown = [row for row in ranking if row.group == 1][:MOST_SHOWN]
    figure = _field("Fitted strengths, with 95% intervals", [row.player for row in shown])
    ratings, reach = [row.rating for row in shown], [1.96 * row.error for row in shown]
    figure.axes[0].errorbar(ratings, range(len(shown)), xerr=reach, fmt="o", markersize=4)
    figure.axes[0].set_xlabel("rating")
    return figure


def plot_odds(odds: TournamentOdds) -> Figure:
    shown = odds.entrants[:MOST_SHOWN]
    figure = _field(f"Odds in the {odds.format}", [entrant.entrant for entrant in shown])
    axes = figure.axes[0]
    if odds.format == "knockout":
        labels, chances = ["wins", "reaches the final", "the semi-finals"], [(row.reach or [])[::-1] for row in shown]
    else:
        labels = ["first", "in the first two", "in the first three"]
        chances = [[sum(row.places[:top]) for top in range(1, len(row.places))] for row in shown if row.places]
    for depth in reversed(range(min(len(labels), len(chances[0])))):
        widths = [own[depth] for own in chances]
        axes.barh(range(len(shown)), widths, label=labels[depth], color=COLOURS[0], alpha=(1, 0.4, 0.18)[depth])
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(frameon=False, reverse=True, loc="outside lower center", ncols=3)
    return figure
