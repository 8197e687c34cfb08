"""The Gaussian model without luck: the better player is taken always to win.

After Aldous, "Foundational questions about sports rating models", which shows it in order to object to it. Only the
floor on the deviation keeps it from certainty, so that floor is high. It is for study, not for a real ladder.
"""

from typing import ClassVar

import numpy as np

from upsilon.models.belief import Deviation
from upsilon.models.gaussian import Gaussian, gaussian_scale
from upsilon.models.skills import Skills


class GaussianSimple(Skills, frozen=True):
    name: ClassVar[str] = "gaussian-simple"
    rate = staticmethod(Gaussian.rate)
    tunable: ClassVar[dict[str, tuple[float, float]]] = {
        "min_deviation": (10, 390),
        "drift": (0, 30),
        "home": (-300, 300),
    }

    min_deviation: Deviation = 100.0

    @property
    def scale(self) -> float:
        return gaussian_scale(self.sigma / 2)  # as the full model has it by default

    def params(self) -> np.ndarray:
        return np.append(super().params(), [0, 0, 0])  # no τ, β or margin for draws
