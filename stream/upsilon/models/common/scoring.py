"""Scoring forecasts as they are made, into sums that `upsilon.calibration` reads."""

import math

import numpy as np

from upsilon.calibration import BIN_COUNT, BINS, Sum
from upsilon.models.common.compiled import inline

_SMALLEST_CHANCE = 1e-12  # keeps the log loss finite
_RECENT_MATCHES = 2000
_LATEST_MATCHES = 200
# Chance moves the loss over the latest matches by about 0.03; a feed with its results swapped moves it by 0.3.
_SURPRISE = 0.15
_WARM_UP_MATCHES = 1000


@inline
def score_pair(sums: np.ndarray, chance: float, score: float, weight: float) -> float:
    """Adds one pair of teams, seen from the favourite's side, and returns its weighted log loss."""
    if chance < 0.5:
        chance, score = 1 - chance, 1 - score
    variance = chance * (1 - chance)
    # The nudge puts a chance of exactly 0.55 or 0.65 in the bin that starts there.
    cell = BINS + 4 * min(int((chance - 0.5) * 2 * BIN_COUNT + 1e-9), BIN_COUNT - 1)
    sums[cell] += weight
    sums[cell + 1] += weight * chance
    sums[cell + 2] += weight * score
    sums[cell + 3] += weight * variance
    loss = 0.0
    if score > 0:
        loss -= score * math.log(chance)
    if score < 1:
        loss -= (1 - score) * math.log(max(1 - chance, _SMALLEST_CHANCE))
    lean = 2 * chance - 1
    sums[Sum.LOG_LOSS.value] += weight * loss
    sums[Sum.BRIER.value] += weight * (score - chance) ** 2
    sums[Sum.Z_OBSERVED.value] += weight * score * lean
    sums[Sum.Z_EXPECTED.value] += weight * chance * lean
    sums[Sum.Z_VARIANCE.value] += weight * lean * lean * variance
    return weight * loss


@inline
def score_match(sums: np.ndarray, loss: float) -> None:
    sums[Sum.MATCHES.value] += 1
    count = sums[Sum.MATCHES.value]
    sums[Sum.RECENT_LOSS.value] += (loss - sums[Sum.RECENT_LOSS.value]) / min(count, _RECENT_MATCHES)
    sums[Sum.LATEST_LOSS.value] += (loss - sums[Sum.LATEST_LOSS.value]) / min(count, _LATEST_MATCHES)
    if count > _WARM_UP_MATCHES and sums[Sum.LATEST_LOSS.value] > sums[Sum.RECENT_LOSS.value] + _SURPRISE:
        sums[Sum.SURPRISES.value] += 1


@inline
def evenness(chance: float) -> float:
    """How a draw's chance scales with the expected score: 1 between equals, 0 for a certain result."""
    return 4 * chance * (1 - chance)


@inline
def learn_draws(sums: np.ndarray, chance: float, score: float) -> None:
    keep = 1 - 1 / _RECENT_MATCHES
    sums[Sum.DRAWS.value] = keep * sums[Sum.DRAWS.value] + (score == 0.5)
    sums[Sum.EVENNESS.value] = keep * sums[Sum.EVENNESS.value] + evenness(chance)


def draw_chance(sums: np.ndarray, chance: float) -> float:
    """The chance of a draw between two teams, one with this expected score, on a ladder with these sums."""
    # The 5 stands for a few decided matches, so that one early draw does not make all matches draws.
    rate = sums[Sum.DRAWS] / (sums[Sum.EVENNESS] + 5)
    return float(min(rate * evenness(chance), 2 * chance, 2 * (1 - chance)))
