"""Standard errors of centred strengths: exact while a dense inverse is affordable, and sampled beyond that."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from upsilon.analysis.fitting.likelihood import Likelihood
from upsilon.errors import Refusal

EXACT_UP_TO = 6000  # players; the dense matrix then takes 288 MB
SAMPLES = 64


def exact_variances(likelihood: Likelihood, strengths: np.ndarray) -> np.ndarray:
    """The diagonal of the covariance.

    Without a prior, one player in each group is tied down, which makes the matrix invertible and keeps it sparse.
    Centring then takes the tie's effect out exactly.
    """
    information = likelihood.solver.matrix(likelihood.information(strengths), likelihood.alpha)
    groups, sizes, diagonal = likelihood.groups, likelihood.group_sizes, information.diagonal()
    anchors, ties = np.zeros(len(sizes), np.int64), np.zeros(len(groups))
    busiest_last = np.argsort(diagonal)
    anchors[groups[busiest_last]] = busiest_last
    if not likelihood.alpha:
        ties[anchors] = np.maximum(diagonal[anchors], 1)
    inverse_diagonal, row_sums = _inverse_parts((information + sparse.diags_array(ties)).tocsr())
    total = np.bincount(groups, row_sums)
    return inverse_diagonal - 2 * row_sums / sizes[groups] + (total / sizes**2)[groups]


def _inverse_parts(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The diagonal and the row sums of the inverse.

    Most players have few matches. Those of them who never met each other are eliminated first, at almost no cost.
    """
    apart = _strangers(matrix)
    scale = 1 / matrix.diagonal()[apart]
    links = matrix[apart][:, ~apart]
    reach = sparse.diags_array(scale) @ links
    factor, failed = lapack.dpotrf((matrix[~apart][:, ~apart] - links.T @ reach).toarray("F"), overwrite_a=True)
    if failed:
        raise Refusal("the results leave some strengths too vague for standard errors; use a narrower prior")
    root = lapack.dtrtri(factor, overwrite_c=True)[0]  # root·rootᵀ is the inverse for those who remain
    diagonal, sums = np.empty((2, len(apart)))
    diagonal[~apart], diagonal[apart] = np.einsum("ij,ij->i", root, root), scale
    for start in range(0, len(root), 256):
        diagonal[apart] += np.square(reach @ root[:, start : start + 256]).sum(axis=1)
    sums[~apart] = root @ (root.T @ (1 - reach.sum(axis=0)))
    sums[apart] = scale - reach @ sums[~apart]
    return diagonal, sums


def _strangers(matrix: sparse.csr_array) -> np.ndarray:
    """Players no two of whom met, chosen greedily from those with the fewest opponents. One is always left out."""
    chosen, barred = np.zeros((2, matrix.shape[0]), bool)
    for player in np.argsort(np.diff(matrix.indptr), kind="stable")[:-1].tolist():
        if not barred[player]:
            chosen[player] = True
            barred[matrix.indices[matrix.indptr[player] : matrix.indptr[player + 1]]] = True
    return chosen


def sampled_variances(
    likelihood: Likelihood, strengths: np.ndarray, random: np.random.Generator, advance: Callable[[float], None]
) -> tuple[np.ndarray, float]:
    """The diagonal of the covariance, and the typical relative error of its square roots.

    Each sample is a draw from the estimates' own distribution. A player's variance given everyone else's strength
    is known exactly, so only what the opponents' uncertainty adds to it is sampled.
    """
    solver, weights, prior = likelihood.solver, likelihood.information(strengths), 2 * likelihood.alpha
    diagonal, solve = solver.diagonal(weights, likelihood.alpha), solver.inverse(weights, likelihood.alpha, 1e-3, True)
    spread, inherited = np.sqrt(weights), np.zeros(len(strengths))
    for _ in range(SAMPLES):
        noise = (spread * random.standard_normal(len(spread))) @ likelihood.design
        noise = solver.centred(noise + prior**0.5 * random.standard_normal(len(strengths)))
        inherited += np.square(solve(noise) - noise / diagonal) / SAMPLES
        advance(1 / SAMPLES)
    share = 1 / likelihood.group_sizes[likelihood.groups]
    own = (1 - 2 * share) / diagonal + prior * share / diagonal**2
    return own + inherited, float(np.sqrt(np.square(inherited / (own + inherited)).mean() / (2 * SAMPLES)))
