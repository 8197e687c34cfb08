"""The likelihood of results and its maximum, by Newton steps that conjugate gradients solve."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from upsilon.analysis.fitting.links import Link
from upsilon.analysis.fitting.results import Results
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
        self._gather = self.design.T.tocsr()

    def centred(self, values: np.ndarray) -> np.ndarray:
        return values - (np.bincount(self.groups, values) / self.group_sizes)[self.groups]

    def _at(self, strengths: np.ndarray) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
        gaps = self.design @ strengths
        ahead, behind = self.link.log_chance(gaps), self.link.log_chance(-gaps)
        value = (self.wins * ahead + self.losses * behind).sum() - self.alpha * np.square(strengths).sum()
        return value, gaps, ahead, behind

    def maximum(self, start: np.ndarray | None = None) -> np.ndarray:
        strengths = np.zeros(len(self.groups)) if start is None else start
        value, *point = self._at(strengths)
        squares = self._gather.power(2)
        for _ in range(_MOST_STEPS):
            pulls, weights = self._derivatives(*point)
            gradient = self.centred(self._gather @ pulls - 2 * self.alpha * strengths)
            diagonal = squares @ weights + 2 * self.alpha
            # A rough solution serves while the maximum is far.
            accuracy = np.clip(np.abs(gradient / np.maximum(diagonal, 1e-300)).max(), 1e-4, 0.1)
            step = self.solve(self._curvature(weights), diagonal, gradient, accuracy)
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

    def _curvature(self, weights: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        return lambda vector: self._gather @ (weights * (self.design @ vector)) + 2 * self.alpha * vector

    def solve(
        self, apply: Callable[[np.ndarray], np.ndarray], diagonal: np.ndarray, target: np.ndarray, accuracy: float
    ) -> np.ndarray:
        """The centred vector that `apply` takes to the centred `target`."""
        shape, scale = (len(target), len(target)), 1 / np.maximum(diagonal, 1e-12)
        matrix, scaling = (LinearOperator(shape, how, dtype=float) for how in (apply, lambda vector: scale * vector))
        return self.centred(cg(matrix, target, rtol=accuracy, atol=1e-300, M=scaling)[0])

    def pair_information(self, strengths: np.ndarray) -> np.ndarray:
        """Fisher's information about each pair's gap."""
        _, gaps, ahead, behind = self._at(strengths)
        return (self.wins + self.losses) * np.exp(2 * self.link.log_slope(gaps) - ahead - behind)

    def information(self, strengths: np.ndarray) -> sparse.csr_array:
        """The matrix whose inverse, on centred vectors, is the covariance of the strengths."""
        weighted = sparse.diags_array(self.pair_information(strengths)) @ self.design
        return (self._gather @ weighted + 2 * self.alpha * sparse.eye_array(len(strengths))).tocsr()
