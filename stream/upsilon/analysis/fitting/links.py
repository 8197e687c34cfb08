"""The four win functions as logarithms over arrays, which keeps a likelihood exact far into the tails.

Gaps are in natural units, in which every one of them has slope ¼ at 0.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import log_expit, log_ndtr

UNIT = 400 / math.log(10)  # points in a natural unit
Curve = Callable[[np.ndarray], np.ndarray]


class Link(NamedTuple):
    log_chance: Curve  # ln W
    log_slope: Curve  # ln W′
    bend: Curve  # W″/W′


_NORMAL, _CAUCHY, _LOG_QUARTER = 4 / math.sqrt(2 * math.pi), 4 / math.pi, math.log(0.25)

LINKS = {
    "logistic": Link(log_expit, lambda gap: 2 * log_expit(gap) - gap, lambda gap: -np.tanh(gap / 2)),
    "normal": Link(
        lambda gap: log_ndtr(gap / _NORMAL),
        lambda gap: _LOG_QUARTER - (gap / _NORMAL) ** 2 / 2,
        lambda gap: -gap / _NORMAL**2,
    ),
    "cauchy": Link(
        lambda gap: np.log(np.arctan2(_CAUCHY, -gap) / math.pi),
        lambda gap: _LOG_QUARTER - np.log1p((gap / _CAUCHY) ** 2),
        lambda gap: -2 * gap / (_CAUCHY**2 + gap**2),
    ),
    "laplace": Link(
        lambda gap: np.where(gap < 0, gap / 2 - math.log(2), np.log1p(-np.exp(-abs(gap) / 2) / 2)),
        lambda gap: _LOG_QUARTER - abs(gap) / 2,
        lambda gap: -np.sign(gap) / 2,
    ),
}
