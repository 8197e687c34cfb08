"""Was the winner really the best? Ratings alone cannot say: it takes a distribution of the true strengths.

Here they are independent and normal around given means, in points, and results follow the logistic.
"""

import math
from collections.abc import Callable, Sequence
from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta
from scipy.special import expit

from upsilon.analysis.bounds import checked
from upsilon.analysis.fitting.links import UNIT
from upsilon.analysis.tournaments.knockout import BYE, standard_bracket
from upsilon.analysis.tournaments.requests import MAX_ROUND_ROBIN_ENTRANTS
from upsilon.errors import Refusal, check_limit

Advance = Callable[[float], None]
_BATCH_CELLS = 500_000


class Belief(msgspec.Struct, frozen=True):
    deviation: Annotated[float, Meta(ge=1, le=2000)] = 200.0  # of a true strength around its mean
    trials: Annotated[int, Meta(ge=100, le=100_000_000)] = 100_000
    seed: Annotated[int, Meta(ge=0)] = 0


class Merit(msgspec.Struct):
    winner_best: float
    runner_up_second: float
    both: float
    error: float  # the largest standard error that these chances can have


def format_merit(
    ratings: Sequence[float],
    format: Literal["knockout", "round-robin"] = "knockout",
    seeded: bool = False,
    belief: Belief | None = None,
    advance: Advance = lambda _trials: None,
) -> Merit:
    """For an event yet to be played. A knockout is drawn at random, unless `seeded` by rating."""
    belief, means = checked(belief or Belief()), -np.sort(-np.array(ratings, float)) / UNIT
    check_limit(len(means), MAX_ROUND_ROBIN_ENTRANTS, "entrants")
    if len(means) < 2:
        raise Refusal("a tournament needs two or more entrants")
    random, hits = np.random.default_rng(belief.seed), np.zeros(3)
    for count in batches(belief.trials, len(means)):
        strengths = random.normal(means, belief.deviation / UNIT, (count, len(means)))
        if not seeded:
            strengths = random.permuted(strengths, axis=1)
        podium = _knockouts(strengths, random) if format == "knockout" else top_two(_round_robins(strengths, random))
        right = podium == top_two(strengths)
        hits += [*right.sum(axis=0), right.all(axis=1).sum()]
        advance(count)
    winner, runner_up, both = (hits / belief.trials).tolist()
    return Merit(winner, runner_up, both, 0.5 / math.sqrt(belief.trials))


def batches(trials: int, width: int) -> list[int]:
    size = max(_BATCH_CELLS // width, 1)
    return [min(size, trials - done) for done in range(0, trials, size)]


def top_two(values: np.ndarray) -> np.ndarray:
    return np.argpartition(-values, (0, 1), axis=1)[:, :2]


def _knockouts(strengths: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The winner and the losing finalist of each trial."""
    left = np.tile(standard_bracket(strengths.shape[1]), (len(strengths), 1))
    while left.shape[1] > 1:
        top, bottom = left[:, ::2], left[:, 1::2]
        gaps = np.take_along_axis(strengths, top, 1) - np.take_along_axis(strengths, bottom, 1)
        won = (bottom == BYE) | (random.random(gaps.shape) < expit(gaps))
        left, beaten = np.where(won, top, bottom), np.where(won, bottom, top)
    return np.column_stack([left, beaten])


def _round_robins(strengths: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each player's wins in each trial, with a fraction added that breaks ties."""
    scores = random.random(strengths.shape)
    for player in range(1, strengths.shape[1]):
        won = random.random((len(scores), player)) < expit(strengths[:, player, None] - strengths[:, :player])
        scores[:, player] += won.sum(axis=1)
        scores[:, :player] += ~won
    return scores
