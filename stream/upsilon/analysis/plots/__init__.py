"""Figures, in one style. Each plot returns a matplotlib Figure, and the caller saves it."""

from typing import Any

from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart, and two more for the nine models.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#882255", "#999933")
GUIDE = "#888888"  # for reference lines


def new_figure(title: str, rows: int = 1, columns: int = 1, size: tuple[float, float] = (7, 5)) -> tuple[Figure, Any]:
    """A figure and its axes, as from `subplots`. It needs no display, and changes no global setting."""
    figure = Figure(figsize=size, dpi=150, layout="constrained")
    figure.suptitle(literal(title), fontweight="bold")
    axes = figure.subplots(rows, columns)
    for panel in figure.axes:
        panel.set_prop_cycle(color=COLOURS)
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.25)
        panel.set_axisbelow(True)
    return figure, axes


def literal(text: str) -> str:
    """Users' text as a label: matplotlib reads what stands between dollar signs as mathematics."""
    return text.replace("$", r"\$")
