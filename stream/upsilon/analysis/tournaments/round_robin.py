"""All play all. Expected scores are exact; places are simulated, since their exact chances are a sum over 2^matches."""

import numpy as np

from upsilon.models.common.compiled import inline, kernel


def expected_scores(beats: np.ndarray, legs: int = 1) -> np.ndarray:
    """beats[i, j] is i's expected score against j."""
    return legs * (beats.sum(axis=1) - beats.diagonal())


def round_robin_places(
    beats: np.ndarray, draws: np.ndarray | None = None, legs: int = 1, trials: int = 100_000, seed: int = 0
) -> np.ndarray:
    """The chance of each place, as [entrant, place]. A draw is half a win, and equal scores are ordered at random."""
    draws = np.zeros(beats.shape) if draws is None else draws
    bounds = np.ascontiguousarray(beats - draws / 2), np.ascontiguousarray(beats + draws / 2)
    return _count_places(*bounds, legs, trials, np.random.default_rng(seed)) / trials


@kernel
def _count_places(
    wins: np.ndarray, unbeaten: np.ndarray, legs: int, trials: int, random: np.random.Generator
) -> np.ndarray:
    places, scores = np.zeros(wins.shape), np.empty(len(wins))
    for _ in range(trials):
        for one in range(len(wins)):
            scores[one] = random.random() / 2  # less than a draw, so it only breaks ties
        for one in range(len(wins)):
            for other in range(one):
                for _leg in range(legs):
                    luck = random.random()
                    score = 0.5 * (luck < wins[one, other]) + 0.5 * (luck < unbeaten[one, other])
                    scores[one] += score
                    scores[other] += 1 - score
        for one in range(len(wins)):
            places[one, _above(scores, scores[one])] += 1
    return places


@inline
def _above(scores: np.ndarray, score: float) -> int:
    count = 0
    for other in range(len(scores)):
        count += scores[other] > score
    return count
