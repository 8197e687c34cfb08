"""Which expected round-robin scores can occur, and two ways to bring them about.

Scores are feasible when the k lowest sum to k(k − 1)/2 or more, with equality for all of them (Landau; Moon).
"""

from collections.abc import Sequence

import msgspec
import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment, linprog

from upsilon.analysis.fitting.bradley_terry import START, Fit
from upsilon.analysis.fitting.links import UNIT
from upsilon.analysis.fitting.results import Results
from upsilon.errors import Refusal, check_limit

MAX_SCORES = 128
_SLACK = 1e-7  # sums that differ by less are equal
_NOTHING = 1e-12


class Order(msgspec.Struct):
    """A round robin without upsets, to be played with the chance `weight`."""

    weight: float
    wins: list[int]  # by player


class Feasibility(msgspec.Struct):
    feasible: bool
    reason: str | None  # why there is no mixture, or why there are no ratings
    mixture: list[Order] | None
    ratings: list[float] | None  # the logistic strengths that give these scores, in points around 1500


def feasibility(scores: Sequence[float]) -> Feasibility:
    wanted, count = np.array(scores, float), len(scores)
    check_limit(count, MAX_SCORES, "scores")
    if count < 2 or not (np.abs(wanted) < 1e9).all():
        raise Refusal("give two or more scores, each a number of wins")
    totals, least = np.cumsum(np.sort(wanted)), np.cumsum(np.arange(count))
    spare = totals - least
    if abs(spare[-1]) > _SLACK:
        return Feasibility(False, f"the scores sum to {totals[-1]:.10g}, but there are {least[-1]} matches", None, None)
    tightest = int(spare[:-1].argmin())
    lowest = f"the lowest {tightest + 1} of the players score {totals[tightest]:.10g}"
    if spare[tightest] < -_SLACK:
        return Feasibility(False, f"{lowest}, but matches among themselves give them {least[tightest]}", None, None)
    mixture = birkhoff(_shares_of_places(wanted))
    if spare[tightest] <= _SLACK:
        return Feasibility(True, f"{lowest}, so they never beat the rest, as no finite strengths allow", mixture, None)
    # Any results with these scores have the same fit, and the mixture supplies some.
    beats = sum(order.weight * np.greater.outer(order.wins, order.wins) for order in mixture)
    strengths = Fit(Results.of_matrix(np.asarray(beats)), prior=np.inf).strengths
    return Feasibility(True, None, mixture, (START + UNIT * strengths).tolist())


def _shares_of_places(scores: np.ndarray) -> np.ndarray:
    """A doubly stochastic P with P·(0, …, n − 1) = scores."""
    count, each = len(scores), sparse.eye_array(len(scores))
    ones, wins = np.ones((1, count)), np.arange(count, dtype=float)[None]
    rules = sparse.vstack([sparse.kron(each, ones), sparse.kron(ones, each), sparse.kron(each, wins)])
    # Scores on the edge may lie just outside it. Drawing them towards their mean takes them in.
    inside = (count - 1) / 2 + (scores - scores.mean()) * _shrinkage(scores)
    distance = np.square(inside[:, None] - wins).ravel() ** 2  # keeping places near scores keeps the mixture short
    found = linprog(
        distance / distance.max(),
        A_eq=rules,
        b_eq=np.concatenate([np.ones(2 * count), inside]),
        options={"primal_feasibility_tolerance": 1e-10},
    )
    if not found.success:
        raise Refusal(f"no mixture was found for these scores: {found.message}")
    return found.x.reshape(count, count)


def _shrinkage(scores: np.ndarray) -> float:
    count = len(scores)
    below, allowed = np.cumsum(scores.mean() - np.sort(scores)), np.cumsum((count - 1) / 2 - np.arange(count))
    return float(1 / max((below[:-1] / allowed[:-1]).max(), 1))


def birkhoff(shares: np.ndarray) -> list[Order]:
    """A doubly stochastic matrix as a mixture of permutations. Each step empties an entry, so the loop ends."""
    left = shares.copy()
    mixture: list[Order] = []
    while True:
        players, places = linear_sum_assignment(np.where(left > _NOTHING, left, -len(left)), maximize=True)
        if (weight := float(left[players, places].min())) <= _NOTHING:
            return sorted(mixture, key=lambda order: -order.weight)
        left[players, places] -= weight
        mixture.append(Order(weight, places.tolist()))
