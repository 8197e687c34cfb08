"""Solving with a fit's curvature, Xᵀ·diag(weights)·X + 2α, on vectors that are centred in each group."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.linalg import pinvh
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import LinearOperator, cg

Operator = Callable[[np.ndarray], np.ndarray]
_DISTRICTS = 300
_DISTRICTS_FROM = 5000  # players


class Solver:
    """Conjugate gradients. X is `design`, which takes strengths to each pair's gap.

    Where players meet only their like, a correction needs hundreds of iterations to cross the ladder. So a large
    ladder is cut into districts of neighbours, between which each iteration solves the problem exactly.
    """

    def __init__(self, design: sparse.csr_array, groups: np.ndarray) -> None:
        self._design, self._groups, self._sizes = design, groups, np.bincount(groups)
        self._squares = design.power(2)
        self._districts = _districts(design) if len(groups) >= _DISTRICTS_FROM else None
        self._crossings = None if self._districts is None else design @ self._districts

    def centred(self, values: np.ndarray) -> np.ndarray:
        return values - (np.bincount(self._groups, values) / self._sizes)[self._groups]

    def diagonal(self, weights: np.ndarray, alpha: float) -> np.ndarray:
        return np.maximum(weights @ self._squares + 2 * alpha, 1e-12)

    def matrix(self, weights: np.ndarray, alpha: float) -> sparse.csr_array:
        return _curvature(self._design, weights, np.full(len(self._groups), 2 * alpha))

    def inverse(self, weights: np.ndarray, alpha: float, accuracy: float, reused: bool = False) -> Operator:
        """If it is to be `reused`, the matrix is built, which takes time and then halves each iteration."""
        design, gather, shape = self._design, self._design.T, (len(self._groups),) * 2

        def apply(vector: np.ndarray) -> np.ndarray:
            return gather @ (weights * (design @ vector)) + 2 * alpha * vector

        matrix = self.matrix(weights, alpha) if reused else LinearOperator(shape, apply, dtype=float)
        guess = LinearOperator(shape, self._rough_inverse(weights, alpha), dtype=float)
        return lambda target: self.centred(cg(matrix, target, rtol=accuracy, atol=1e-300, M=guess)[0])

    def _rough_inverse(self, weights: np.ndarray, alpha: float) -> Operator:
        scale, districts = 1 / self.diagonal(weights, alpha), self._districts
        if districts is None:
            return lambda vector: scale * vector
        between = _curvature(self._crossings, weights, 2 * alpha * districts.sum(axis=0)).toarray()
        coarse, gather = pinvh(between, rtol=1e-10), districts.T
        return lambda vector: scale * vector + districts @ (coarse @ (gather @ vector))


def _curvature(design: sparse.csr_array, weights: np.ndarray, ridge: np.ndarray) -> sparse.csr_array:
    return (design.T.tocsr() @ (sparse.diags_array(weights) @ design) + sparse.diags_array(ridge)).tocsr()


def _districts(design: sparse.csr_array) -> sparse.csr_array:
    """[player, district]: each player joins the nearest of some evenly picked players, if any can be reached."""
    count = design.shape[1]
    leads = np.repeat(design.indices[np.minimum(design.indptr[:-1], design.nnz - 1)], np.diff(design.indptr))
    met = sparse.csr_array((np.ones(design.nnz), (leads, design.indices)), (count, count))
    centres = np.linspace(0, count - 1, _DISTRICTS).astype(np.int32)
    nearest = dijkstra(met, False, centres, return_predecessors=True, unweighted=True, min_only=True)[2]
    reached = np.flatnonzero(nearest >= 0).astype(np.int32)
    district = np.searchsorted(centres, nearest[reached]).astype(np.int32)
    return sparse.csr_array((np.ones(len(reached)), (reached, district)), (count, _DISTRICTS))
