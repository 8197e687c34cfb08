"""The likelihood of results and its maximum, by Newton steps that conjugate gradients solve."""

from copy import copy

import numpy as np

from upsilon.analysis.fitting.links import Link
from upsilon.analysis.fitting.results import Results
from upsilon.analysis.fitting.solver import Solver
from upsilon.errors import Refusal

_MOST_STEPS = 1000
_LONGEST_STEP = 5.0  # natural units; far from the data the likelihood is too flat for Newton to judge
_CLOSE_ENOUGH = 1e-10


class Likelihood:
    """Σ wins·ln W(gap) − α·Σθ², over strengths θ in natural units that sum to 0 in each group."""

    def __init__(self, results: Results, link: Link, alpha: float, groups: np.ndarray) -> None:
        self.wins, self.losses, self.link, self.alpha = results.wins, results.losses, link, alpha
        self.groups, self.group_sizes = groups, np.bincount(groups)
        self.design = results.design()
        self.solver = Solver(self.design, groups)

    def recounted(self, wins: np.ndarray, losses: np.ndarray, alpha: float) -> "Likelihood":
        """The likelihood of other results between the same pairs."""
        other = copy(self)
        other.wins, other.losses, other.alpha = wins, losses, alpha
        return other

    def _at(self, strengths: np.ndarray) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
        gaps = self.design @ strengths
        ahead, behind = self.link.log_chance(gaps), self.link.log_chance(-gaps)
        value = (self.wins * ahead + self.losses * behind).sum() - self.alpha * np.square(strengths).sum()
        return value, gaps, ahead, behind

    def maximum(self, start: np.ndarray | None = None) -> np.ndarray:
        strengths = np.zeros(len(self.groups)) if start is None else start
        value, *point = self._at(strengths)
        for _ in range(_MOST_STEPS):
            pulls, weights = self._derivatives(*point)
            gradient = self.solver.centred(pulls @ self.design - 2 * self.alpha * strengths)
            # A rough solution serves while the maximum is far.
            accuracy = np.clip(np.abs(gradient / self.solver.diagonal(weights, self.alpha)).max(), 1e-4, 0.1)
            step = self.solver.inverse(weights, self.alpha, accuracy)(gradient)
            if (length := np.abs(step).max()) < _CLOSE_ENOUGH:
                return strengths + step
            step *= min(1, _LONGEST_STEP / length)
            # The allowance is for rounding, which near the maximum outweighs the gain.
            while (reached := self._at(strengths + step))[0] < value - 1e-13 * abs(value):
                step /= 2
            strengths, (value, *point) = strengths + step, reached
        raise Refusal(f"the fit did not converge in {_MOST_STEPS} steps; a narrower prior will steady it")

    def _derivatives(self, gaps: np.ndarray, ahead: np.ndarray, behind: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first derivative by each gap, and minus the second."""
        slope, bend = self.link.log_slope(gaps), self.link.bend(gaps)
        up, down = np.exp(slope - ahead), np.exp(slope - behind)
        observed = self.wins * up * (up - bend) + self.losses * down * (down + bend)
        # With Cauchy or Laplace an upset curves the wrong way or not at all, and the step must still lead uphill.
        weights = np.maximum(observed, 0.1 * (self.wins + self.losses) * up * down)
        return self.wins * up - self.losses * down, weights

    def information(self, strengths: np.ndarray) -> np.ndarray:
        """Fisher's information about each pair's gap."""
        _, gaps, ahead, behind = self._at(strengths)
        return (self.wins + self.losses) * np.exp(2 * self.link.log_slope(gaps) - ahead - behind)
