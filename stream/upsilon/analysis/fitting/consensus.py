"""One ranking from many ordered lists, each of which may name only some of the items."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np
from scipy.optimize import minimize

from upsilon.analysis.fitting.bradley_terry import Fit, Strength, ranking
from upsilon.analysis.fitting.connections import Connections
from upsilon.analysis.fitting.likelihood import Likelihood
from upsilon.analysis.fitting.links import UNIT
from upsilon.analysis.fitting.results import Results, numbered, pairs_within
from upsilon.errors import Refusal

Method = Literal["pairs", "plackett-luce"]
RESAMPLES = 200


class Consensus(NamedTuple):
    ranking: list[Strength]
    connections: Connections
    prior: float


def consensus(
    lists: Sequence[Sequence[str]],
    method: Method = "pairs",
    prior: float | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
    advance: Callable[[float], None] = lambda _count: None,
) -> Consensus:
    """Lists run from best to worst. `pairs` counts a win for each two items of a list; `prior` is as in Fit.

    Pairs from one list are not independent, so the errors come from resampling whole lists.
    """
    if resamples < 2 or method not in ("pairs", "plackett-luce"):
        raise Refusal("a consensus needs two resamples or more, and the method pairs or plackett-luce")
    orders = _Orders([order for order in lists if len(order) > 1])
    plain = Fit(orders.results, prior=prior)
    refit = orders.by_pairs if method == "pairs" else orders.by_choices
    strengths = refit(np.ones(len(orders.sizes)), plain.likelihood, plain.strengths)
    random, (sums, squares) = np.random.default_rng(seed), np.zeros((2, len(strengths)))
    for _ in range(resamples):
        # Exponential weights (Rubin's bootstrap) drop no list, so an item that one list names is still fitted.
        shift = refit(random.exponential(size=len(orders.sizes)), plain.likelihood, strengths) - strengths
        sums, squares = sums + shift, squares + shift**2
        advance(1)
    errors = UNIT * np.sqrt(np.maximum(squares - sums**2 / resamples, 0) / (resamples - 1))
    # Resampling cannot see the doubt about an item that few lists name, so the pairs' own errors are a floor.
    errors = np.maximum(errors, plain.errors(seed).points)
    return Consensus(ranking(orders.results, plain.groups, strengths, errors), plain.connections, plain.prior)


class _Orders:
    """The lists as numbers, to be fitted with any weight on each."""

    def __init__(self, lists: list[Sequence[str]]) -> None:
        if not lists:
            raise Refusal("a consensus needs a list with two items or more")
        for order in lists:
            if len(set(order)) < len(order):
                raise Refusal(f"a list names {Counter(order).most_common(1)[0][0]!r} twice")
        names, self.items = numbered(chain.from_iterable(lists))
        self.sizes = np.array(list(map(len, lists)))
        better, worse = (self.items[places] for places in pairs_within(self.sizes))
        self.results = replace(Results.of_scores(names, better, worse, np.ones(len(better))), independent=False)
        codes = self.results.first << 32 | self.results.second
        self._pair = np.searchsorted(codes, np.minimum(better, worse) << 32 | np.maximum(better, worse))
        self._first_won = better < worse

    def by_pairs(self, weights: np.ndarray, plain: Likelihood, start: np.ndarray) -> np.ndarray:
        counts = np.repeat(weights, self.sizes * (self.sizes - 1) // 2)
        wins, losses = (np.bincount(self._pair, counts * won) for won in (self._first_won, ~self._first_won))
        return plain.recounted(wins, losses, plain.alpha).maximum(start)

    def by_choices(self, weights: np.ndarray, plain: Likelihood, start: np.ndarray) -> np.ndarray:
        """Plackett–Luce: each place goes to one of the items left, with a chance in proportion to e^θ."""
        blocks = [
            (self.items[np.repeat(self.sizes == size, self.sizes)].reshape(-1, size), weights[self.sizes == size, None])
            for size in np.unique(self.sizes)
        ]
        # An item that many lists name moves in smaller steps, which evens out the curvature.
        scale = 1 / np.sqrt(np.bincount(self.items, np.repeat(weights, self.sizes)) + 2 * plain.alpha)

        def cost(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            strengths = scaled * scale
            value, gradient = plain.alpha * np.square(strengths).sum(), 2 * plain.alpha * strengths
            for items, weight in blocks:
                own = strengths[items]
                left = np.logaddexp.accumulate(own[:, ::-1], axis=1)[:, ::-1]
                value += (weight * (left - own)).sum()
                chosen = np.exp(own + np.logaddexp.accumulate(-left, axis=1))
                gradient += np.bincount(items.ravel(), (weight * (chosen - 1)).ravel(), len(strengths))
            return value, gradient * scale

        found = minimize(cost, start / scale, jac=True, method="L-BFGS-B", options={"ftol": 0, "gtol": 1e-9})
        if np.abs(found.jac * scale).max() > 1e-4:
            raise Refusal("the fit did not converge; a narrower prior will steady it")
        return plain.solver.centred(found.x * scale)
