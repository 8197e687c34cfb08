"""The race as a picture."""

import numpy as np
from matplotlib.figure import Figure

_COLOURS = {"upsilon": "#4338ca", "tuned_consumer": "#64748b", "kafka_streams": "#cbd5e1"}


def draw(backlog, path):
    figure = Figure((8, 4), dpi=120, layout="constrained")
    axes, places = figure.subplots(), np.arange(len(backlog))
    for shift, (who, colour) in enumerate(_COLOURS.items(), -1):
        rates = [(shape[who].get("published_rate") or shape[who]["rate"]) / 1000 for shape in backlog.values()]
        axes.bar_label(axes.barh(places + 0.28 * shift, rates, 0.26, color=colour, label=who), fmt="%.0f", padding=3)
    axes.set_yticks(places, list(backlog))
    axes.set(xlabel="thousands of matches a second", ylabel="ladders × players")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(_COLOURS), frameon=False)
    figure.savefig(path)
