"""Glicko-2, rating each match as it comes: a player's deviation grows with the time since their last one.

After Glickman, "Example of the Glicko-2 system", whose defaults these are. The caps on volatility and deviation are
ours: without them a run of upsets sends ratings to tens of thousands.
"""

import math
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

from upsilon.errors import Refusal
from upsilon.models.belief import FIRST_VARIANCE, VARIANCE, Belief, Deviation, aged, learn
from upsilon.models.common.compiled import inline
from upsilon.models.common.driver import kernel_for
from upsilon.models.common.game import Game, outcome
from upsilon.models.common.win import LOGISTIC, Q, chances
from upsilon.models.elo import Handicap
from upsilon.models.scale import HOME, LEVEL, share_of, size_of

EXTRA, PERIODS_A_DAY, TAU, MOST_VOLATILITY = range(FIRST_VARIANCE + 1, FIRST_VARIANCE + 5)  # params
VOLATILITY = 2  # column of state
MEAN, SPREAD = range(2)  # columns of team_work
_UNAGED = 0  # column of seat_work
_MOST_STEPS = 100
_LEAST_INFORMATION = 1e-12  # a result thought impossible has none, and v is its inverse
Volatility = Annotated[float, Meta(ge=1e-4, le=2)]


@inline
def _age(game: Game, seat: int, volatility: float) -> float:
    growth = game.idle[seat] * game.params[PERIODS_A_DAY] * volatility**2
    game.state[seat, VARIANCE] = variance = aged(game.seat_work[seat, _UNAGED], growth, game.params)
    return variance


@inline
def prepare(game: Game) -> None:
    for team in range(game.teams):
        mean = spread = 0.0
        for seat in range(game.first[team], game.first[team + 1]):
            game.seat_work[seat, _UNAGED] = game.state[seat, VARIANCE]
            mean += share_of(game, seat) * game.state[seat, LEVEL]
            spread += share_of(game, seat) * _age(game, seat, game.state[seat, VOLATILITY])
        size = size_of(game, team)
        game.team_work[team, MEAN] = mean / size + game.params[HOME] * (game.home == team) + game.params[EXTRA] * size
        game.team_work[team, SPREAD] = spread / size


@inline
def _chances(game: Game, a: int, b: int, variance: float) -> tuple[float, float, float]:
    """Glickman's g for this variance, and with it E and 1 − E."""
    trust = 1 / math.sqrt(1 + variance * (3 / math.pi**2))
    ahead, behind = chances(LOGISTIC, trust * (game.team_work[a, MEAN] - game.team_work[b, MEAN]) * (1 / Q))
    return trust, ahead, behind


@inline
def expect(game: Game, a: int, b: int) -> float:
    return _chances(game, a, b, game.team_work[a, SPREAD] + game.team_work[b, SPREAD])[1]


@inline
def _slope(x: float, square: float, noise: float, excess: float, tau: float) -> float:
    """Glickman's f, where the new σ² is `square` and x is its logarithm less the old one's."""
    return square * (excess - square) / (2 * (noise + square) ** 2) - x / (tau * tau)


@inline
def _new_volatility(volatility: float, noise: float, delta: float, tau: float) -> float:
    """By the Illinois method. `noise` is φ² + v."""
    square, excess = volatility**2, delta**2 - noise
    a, at_a = 0.0, _slope(0.0, square, noise, excess, tau)
    b = math.log(excess / square) if excess > 0 else -tau
    at_b = _slope(b, square * math.exp(b), noise, excess, tau)  # for τ ≤ 2 the paper's first k always does
    for _ in range(_MOST_STEPS):
        if not abs(b - a) > 1e-6:
            break
        c = a + (a - b) * at_a / (at_b - at_a)
        at_c = _slope(c, square * math.exp(c), noise, excess, tau)
        a, at_a = (b, at_b) if at_c * at_b <= 0 else (a, at_a / 2)
        b, at_b = c, at_c
    return volatility * math.exp(a / 2)


@inline
def update(game: Game) -> None:
    params = game.params
    for team in range(game.teams):
        information = surprise = 0.0
        for other in range(game.teams):
            if other != team:
                trust, ahead, behind = _chances(game, team, other, game.team_work[other, SPREAD])
                score = outcome(game, team, other)
                information += trust * trust * ahead * behind
                surprise += trust * (score * behind - (1 - score) * ahead)
        v = 1 / max(information, _LEAST_INFORMATION)
        for seat in range(game.first[team], game.first[team + 1]):
            weight, old = game.weight * game.share[seat], game.state[seat, VOLATILITY]
            new = _new_volatility(old, game.seat_work[seat, _UNAGED] + v, v * surprise, params[TAU])
            game.state[seat, VOLATILITY] = new = min(old + min(weight, 1.0) * (new - old), params[MOST_VOLATILITY])
            variance = _age(game, seat, new)
            shrink = variance / (variance + v)
            learn(game, seat, shrink * v * surprise, shrink, weight)


class Glicko2(Belief, frozen=True):
    name: ClassVar[str] = "glicko2"
    rate = staticmethod(kernel_for(prepare, expect, update, 2))
    tunable: ClassVar[dict[str, tuple[float, float]]] = {
        "rd": (30, 600),
        "min_deviation": (10, 150),
        "period": (0.1, 365),
        "home": (-300, 300),
    }

    min_deviation: Deviation = 30.0
    extra: Handicap = 0.0
    rd: Deviation = 350.0  # a newcomer's, and the most that anyone's grows to
    volatility: Volatility = 0.06
    max_volatility: Volatility = 0.1
    tau: Annotated[float, Meta(ge=0.01, le=2)] = 0.5
    period: Annotated[float, Meta(ge=1e-3, le=36_500)] = 7.0  # days

    @property
    def scale(self) -> float:
        return 173.7178  # 1/Q, as Glickman rounds it

    def check(self) -> None:
        if self.volatility > self.max_volatility:
            raise Refusal(f"volatility may not exceed max_volatility, which is {self.max_volatility:g}")

    def newcomer(self) -> np.ndarray:
        return np.array([0, (self.rd / self.scale) ** 2, self.volatility])

    def growth(self, state: np.ndarray) -> np.ndarray:
        return state[:, VOLATILITY] ** 2 / self.period

    def params(self) -> np.ndarray:
        return np.append(super().params(), [self.extra / self.scale, 1 / self.period, self.tau, self.max_volatility])
