"""Who was best, given the results of an event that has been played."""

import math
from collections.abc import Mapping

import msgspec
import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from upsilon.analysis.bounds import checked
from upsilon.analysis.fitting.links import UNIT
from upsilon.analysis.fitting.results import Results
from upsilon.analysis.tournaments.merit import Advance, Belief, batches, top_two
from upsilon.analysis.tournaments.requests import MAX_ROUND_ROBIN_ENTRANTS
from upsilon.errors import Refusal, check_limit

_TAILS = 30  # degrees of freedom of the proposal, whose tails must be heavier than the posterior's


class Claim(msgspec.Struct):
    player: str
    score: float
    best: float  # the chance of being the strongest
    second_best: float


class Verdict(msgspec.Struct):
    winner: str | None  # null if the results leave a tie
    runner_up: str | None
    winner_best: float | None
    runner_up_second: float | None
    error: float
    players: list[Claim]


def played_merit(
    results: Results,
    means: Mapping[str, float] | None = None,
    belief: Belief | None = None,
    advance: Advance = lambda _trials: None,
) -> Verdict:
    """For an event that has been played. `means` are the ratings before it; without them all start equal."""
    belief, names = checked(belief or Belief()), results.names
    check_limit(len(names), MAX_ROUND_ROBIN_ENTRANTS, "entrants")
    if results.lineups is not None or not results.independent:
        raise Refusal("the event's matches must each be between two single entrants")
    if means is not None and (absent := set(names) - means.keys()):
        raise Refusal(f"{min(absent)!r} played in the event but has no rating")
    centre = np.array([means[name] if means else 0.0 for name in names]) / UNIT
    chances, error = _posterior_places(results, centre, belief, advance)
    scores = results.by_player(results.wins, results.losses)
    claims = list(map(Claim, names, scores.tolist(), *chances.tolist()))
    winner, runner_up = (None if place is None else claims[place] for place in _podium(results, scores))
    return Verdict(
        winner.player if winner else None,
        runner_up.player if runner_up else None,
        winner.best if winner else None,
        runner_up.second_best if runner_up else None,
        error,
        sorted(claims, key=lambda claim: -claim.best),
    )


def _podium(results: Results, scores: np.ndarray) -> list[int | None]:
    """In a knockout, whoever lost no tie, and their rival who won most. Otherwise the two highest scores."""
    first_won = results.wins > results.losses
    winners, losers = np.where(first_won, [results.first, results.second], [results.second, results.first])
    if len(set(losers.tolist())) == len(losers) == len(scores) - 1 and (results.wins != results.losses).all():
        champion = int(np.setdiff1d(winners, losers)[0])
        rivals, ties_won = losers[winners == champion], np.bincount(winners, minlength=len(scores))
        finalist = _highest(ties_won[rivals])
        return [champion, None if finalist is None else int(rivals[finalist])]
    winner = _highest(scores)
    return [winner, None if winner is None else _highest(np.where(scores < scores[winner], scores, -1))]


def _highest(values: np.ndarray) -> int | None:
    return int(values.argmax()) if np.count_nonzero(values == values.max()) == 1 else None


def _posterior_places(
    results: Results, centre: np.ndarray, belief: Belief, advance: Advance
) -> tuple[np.ndarray, float]:
    """The chances of being best and second best, as [place, player], and their largest standard error.

    Strengths are weighted by prior times likelihood. Drawn from the prior, nearly all would weigh nothing in a large
    event, so they are drawn from around the posterior's peak.
    """
    design, precision, count = results.design(), (UNIT / belief.deviation) ** 2, len(centre)

    def cost(strengths: np.ndarray) -> np.ndarray:
        gaps = strengths @ design.T
        fit = (log_expit(gaps) * results.meetings - gaps * results.losses).sum(axis=-1)
        return precision / 2 * np.square(strengths - centre).sum(axis=-1) - fit

    def slope(strengths: np.ndarray) -> np.ndarray:
        return precision * (strengths - centre) - (results.wins - results.meetings * expit(design @ strengths)) @ design

    peak = minimize(cost, centre, jac=slope, method="L-BFGS-B").x
    weights = results.meetings * expit(design @ peak) * expit(-design @ peak)
    root = cholesky((design.T @ (design * weights[:, None])).toarray() + precision * np.eye(count))
    random, chances, squares = np.random.default_rng(belief.seed), np.zeros((2, count)), 0.0
    for size in batches(belief.trials, len(weights) + count):
        steps = random.standard_normal((count, size)) * np.sqrt(_TAILS / random.chisquare(_TAILS, size))
        strengths = peak + solve_triangular(root, steps).T
        rarity = (_TAILS + count) / 2 * np.log((_TAILS + np.square(steps).sum(axis=0)) / (_TAILS + count))
        weight = np.exp(cost(peak) + count / 2 - cost(strengths) + rarity)
        chances += [np.bincount(players, weight, count) for players in top_two(strengths).T]
        squares += np.square(weight).sum()
        advance(size)
    total = chances[0].sum()
    return chances / total, float(0.5 * math.sqrt(squares) / total)
