"""Bradley–Terry: the strengths under which a set of results is likeliest, whatever their order."""

import math
from collections.abc import Callable
from typing import NamedTuple

import msgspec
import numpy as np

from upsilon.analysis.fitting.connections import Connections, connections_of, groups_of
from upsilon.analysis.fitting.errors import EXACT_UP_TO, exact_variances, sampled_variances
from upsilon.analysis.fitting.goodness import Goodness, deviance_test, held_out_loss
from upsilon.analysis.fitting.likelihood import Likelihood
from upsilon.analysis.fitting.links import LINKS, UNIT
from upsilon.analysis.fitting.results import Results
from upsilon.errors import Refusal
from upsilon.rules import Rules

# Twice the spread of a usual league: it keeps an unbeaten player finite and hardly moves a regular.
FALLBACK_PRIOR = 400.0
START = Rules().start
_TIED = 1e-4  # points


class Strength(msgspec.Struct):
    player: str
    rating: float
    error: float
    rank: int  # within the group; equal ratings share one
    wins: float  # a draw is half of each
    losses: float
    group: int  # 1 is the largest


class Errors(NamedTuple):
    points: np.ndarray  # by player
    sampling: float  # their typical relative error; 0 if they are exact


def alpha_of(prior: float) -> float:
    """The penalty on θ² that amounts to a normal prior with this standard deviation in points."""
    if not (1 <= prior <= 1e5 or prior == math.inf):
        raise Refusal(f"a prior is a standard deviation of 1 to 100,000 points, or inf for none, not {prior}")
    return (UNIT / prior) ** 2 / 2


def _chosen_prior(prior: float | None, connections: Connections) -> float:
    if prior == math.inf and not connections.finite:
        raise Refusal(" ".join([*connections.account(), "So the fit needs a prior, or must keep to the core."]))
    return prior if prior is not None else math.inf if connections.finite else FALLBACK_PRIOR


class Fit:
    """`prior` is the standard deviation in points of a normal prior on strengths, or inf for plain maximum likelihood.

    By default there is none where the maximum is finite, and FALLBACK_PRIOR where it is not.
    """

    def __init__(self, results: Results, win: str = "logistic", prior: float | None = None) -> None:
        if win not in LINKS:
            raise Refusal(f"there is no win function {win[:40]!r}; choose from {', '.join(LINKS)}")
        if not len(results.first):
            raise Refusal("a fit needs one result or more")
        self.results, self.win, self.groups = results, win, groups_of(results)
        self.connections = connections_of(results, self.groups)
        self.prior = _chosen_prior(prior, self.connections)
        self.likelihood = Likelihood(results, LINKS[win], alpha_of(self.prior), self.groups)
        self.strengths = self.likelihood.maximum()  # θ, in natural units

    def errors(self, seed: int = 0, advance: Callable[[float], None] = lambda _share: None) -> Errors:
        """Standard errors of each rating's distance from its group's mean."""
        likelihood, sampling = self.likelihood, 0.0
        if len(self.strengths) <= EXACT_UP_TO:
            variances = exact_variances(likelihood, self.strengths)
        else:
            variances, sampling = sampled_variances(likelihood, self.strengths, np.random.default_rng(seed), advance)
        return Errors(UNIT * np.sqrt(np.maximum(variances, 0)), sampling)

    def gap(self, one: str, other: str) -> tuple[float, float]:
        """The first player's rating less the second's, and its standard error."""
        names = list(self.results.names)
        if absent := [name for name in (one, other) if name not in names]:
            raise Refusal(f"{absent[0]!r} is not among the fitted players")
        first, second, contrast = names.index(one), names.index(other), np.zeros(len(names))
        if self.groups[first] != self.groups[second]:
            raise Refusal(f"no chain of matches links {one!r} with {other!r}, so they cannot be compared")
        contrast[first] += 1
        contrast[second] -= 1
        weights = self.likelihood.information(self.strengths)
        variance = contrast @ self.likelihood.solver.inverse(weights, self.likelihood.alpha, 1e-8)(contrast)
        return UNIT * float(contrast @ self.strengths), UNIT * math.sqrt(variance)

    def goodness(self, seed: int = 0) -> Goodness:
        goodness = deviance_test(self.results, self.likelihood, self.strengths)
        if self.results.independent:
            alpha, random = self.likelihood.alpha or alpha_of(FALLBACK_PRIOR), np.random.default_rng(seed)
            scored = held_out_loss(self.results, self.likelihood, alpha, self.strengths, random)
            goodness.held_out, goodness.held_out_log_loss = scored
        return goodness

    def table(self, errors: Errors | None = None) -> list[Strength]:
        return ranking(self.results, self.groups, self.strengths, (errors or self.errors()).points)


def ranking(results: Results, groups: np.ndarray, strengths: np.ndarray, errors: np.ndarray) -> list[Strength]:
    """Group by group, the strongest first, in points around 1500."""
    ratings = START + UNIT * strengths
    order = np.lexsort((-ratings, groups))
    places = np.arange(len(order))
    new_group = np.diff(groups[order], prepend=-1) != 0
    new_rating = new_group | (-np.diff(ratings[order], prepend=0) > _TIED)
    ranks = np.empty_like(places)
    ranks[order] = 1 + np.maximum.accumulate(places * new_rating) - np.maximum.accumulate(places * new_group)
    scores = results.by_player(results.wins, results.losses), results.by_player(results.losses, results.wins)
    rows = map(Strength, results.names, *(column.tolist() for column in (ratings, errors, ranks, *scores, groups + 1)))
    return sorted(rows, key=lambda row: (row.group, row.rank, row.player))
