"""A forecaster that needs no tuning: a bank of Kalman filters, blended by an online logistic regression."""

import math
from typing import ClassVar

import numpy as np

from upsilon.models.common.compiled import inline
from upsilon.models.common.driver import kernel_for
from upsilon.models.common.game import Game, outcome
from upsilon.models.common.model import Model
from upsilon.models.common.table import MICRO
from upsilon.models.common.win import Q

FILTERS, FEATURES = 3, 6
PRIOR, PER_DAY, PER_MATCH = (1.0, 0.4, 0.4), (1e-4, 3e-5, 1e-3), (0.0013, 0.0004, 0.01)
HOME, SIZE, EXPERIENCE, VARIANCE = 3, 4, 5, 6
GRADIENT, CURVATURE, TOTAL, STRENGTH = 9, 12, 15, 16


@inline
def expit(x: float) -> float:
    odds = math.exp(-abs(x))
    return (1 if x >= 0 else odds) / (1 + odds)


@inline
def prepare(game: Game) -> None:
    for team in range(game.teams):
        row = game.team_work[team]
        for i in range(STRENGTH + 1):
            row[i] = 0
        for seat in range(game.first[team], game.first[team + 1]):
            row[TOTAL] += game.share[seat]
        for seat in range(game.first[team], game.first[team + 1]):
            part, state = game.share[seat] / row[TOTAL], game.state[seat]
            row[EXPERIENCE] += part * game.games[seat] / (game.games[seat] + 20)
            for f in range(FILTERS):
                state[FILTERS + f] = min(state[FILTERS + f] + PER_DAY[f] * game.idle[seat], 1.0)
                row[f] += part * state[f]
                row[VARIANCE + f] += part * part * state[FILTERS + f]
        row[HOME], row[SIZE] = game.home == team, math.log(max(row[TOTAL], 0.1))
        for i in range(FEATURES):
            row[STRENGTH] += game.shared[i] * row[i]


@inline
def expect(game: Game, a: int, b: int) -> float:
    return expit(game.team_work[a, STRENGTH] - game.team_work[b, STRENGTH])


@inline
def update(game: Game) -> None:
    for a in range(game.teams):
        for b in range(a + 1, game.teams):
            one, other = game.team_work[a], game.team_work[b]
            edge = game.shared[HOME] * (one[HOME] - other[HOME]) + game.shared[SIZE] * (one[SIZE] - other[SIZE])
            for f in range(FILTERS):
                chance = expit(one[f] - other[f] + edge)
                one[GRADIENT + f] += outcome(game, a, b) - chance
                other[GRADIENT + f] -= outcome(game, a, b) - chance
                one[CURVATURE + f] += chance * (1 - chance)
                other[CURVATURE + f] += chance * (1 - chance)
    if game.teams == 2:
        surprise = min(game.weight, 1.0) * (outcome(game, 0, 1) - expect(game, 0, 1))
        for i in range(FEATURES):
            game.shared[i] += 0.004 * surprise * max(-3.0, min(game.team_work[0, i] - game.team_work[1, i], 3.0))
    for team in range(game.teams):
        row = game.team_work[team]
        for seat in range(game.first[team], game.first[team + 1]):
            part, state = game.share[seat] / row[TOTAL], game.state[seat]
            for f in range(FILTERS):
                gain = state[FILTERS + f] * part / (game.teams - 1 + 2 * row[VARIANCE + f] * row[CURVATURE + f])
                state[f] += max(-3.0, min(game.weight * gain * row[GRADIENT + f], 3.0))
                state[FILTERS + f] += min(game.weight, 1.0) * (
                    PER_MATCH[f] - gain * part * state[FILTERS + f] * row[CURVATURE + f]
                )
            game.rating[seat] = np.rint(state[0] / Q * MICRO)


class Adaptive(Model, frozen=True):
    name: ClassVar[str] = "adaptive"
    rate = staticmethod(kernel_for(prepare, expect, update, STRENGTH + 1))

    def params(self) -> np.ndarray:
        return np.zeros(0)

    def newcomer(self) -> np.ndarray:
        return np.array([0, 0, 0, *PRIOR])

    def shift(self) -> np.ndarray:
        return np.array([Q, Q, Q, 0, 0, 0])

    def shared(self) -> np.ndarray:
        return np.array([1 / 3, 1 / 3, 1 / 3, 0, 0, 0])

    def seed(self, points: np.ndarray, matches: np.ndarray) -> np.ndarray:
        states = super().seed(points, matches)
        states[:, FILTERS:] = np.maximum(1 / (1 / states[:, FILTERS:] + 0.2 * matches[:, None]), 0.08)
        return states

    def deviation(self, state: np.ndarray, idle_days: np.ndarray) -> np.ndarray:
        return np.sqrt(np.minimum(state[:, FILTERS] + PER_DAY[0] * idle_days, 1.0)) / Q
