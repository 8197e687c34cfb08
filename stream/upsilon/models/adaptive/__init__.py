"""A forecaster that needs no tuning: a bank of Kalman filters, blended by a regression that each ladder learns.

The rating is the mean of the one filter that reads nothing but places, at Elo's 400 / ln 10 points a logit.
"""

from typing import ClassVar

import numpy as np

from upsilon.models.adaptive import layout as at
from upsilon.models.adaptive.blend import start_blend
from upsilon.models.adaptive.filters import FORM_PRIOR, MOST_VARIANCE, PER_DAY, PER_MATCH, PRIOR
from upsilon.models.adaptive.steps import expect, prepare, update
from upsilon.models.common.driver import kernel_for
from upsilon.models.common.model import Model
from upsilon.models.common.win import Q

_HOME_VARIANCE, _SIZE_VARIANCE = 0.03, 1.0
_MATCH_PRECISION = 0.2  # what a typical result adds
_VARIANCES = slice(at.VARIANCE, at.VARIANCE + at.FILTERS)


class Adaptive(Model, frozen=True):
    name: ClassVar[str] = "adaptive"
    rate = staticmethod(kernel_for(prepare, expect, update, at.TEAM_COLUMNS, at.WORK_SIZE))

    def params(self) -> np.ndarray:
        return np.zeros(0)

    def newcomer(self) -> np.ndarray:
        state = np.zeros(at.STATE_SIZE)
        state[_VARIANCES], state[at.FORM_VARIANCE] = PRIOR, FORM_PRIOR
        return state

    def shift(self) -> np.ndarray:
        shift = np.zeros(at.STATE_SIZE)
        shift[: at.FILTERS] = shift[at.FIELD] = Q
        return shift

    def shared(self) -> np.ndarray:
        shared = np.zeros(at.SHARED_SIZE)
        shared[at.HOME_WORTH + 1], shared[at.SIZE_WORTH + 1] = _HOME_VARIANCE, _SIZE_VARIANCE
        start_blend(shared)
        return shared

    def seed(self, points: np.ndarray, matches: np.ndarray) -> np.ndarray:
        # Forecasts trust a rating far from the start, even if the import does not say how many matches earned it.
        played = np.outer(np.maximum(matches, np.minimum(np.abs(points) / 10, 20)), np.ones(at.FILTERS))
        played[:, at.PUBLISHED] = matches
        variances = 1 / (1 / np.array(PRIOR) + _MATCH_PRECISION * played)
        states = super().seed(points, matches)
        states[:, _VARIANCES] = np.clip(variances, np.sqrt(np.array(PER_MATCH) / _MATCH_PRECISION), PRIOR)
        return states

    def deviation(self, state: np.ndarray, idle_days: np.ndarray) -> np.ndarray:
        variance = state[:, at.VARIANCE + at.PUBLISHED] + PER_DAY[at.PUBLISHED] * idle_days
        return np.sqrt(np.minimum(variance, MOST_VARIANCE)) / Q
