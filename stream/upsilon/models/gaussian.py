"""Normal beliefs about skill, updated by expectation propagation along the finishing order.

The algorithm and defaults of Herbrich, Minka and Graepel, "TrueSkill: a Bayesian skill rating system".
"""

import math
from statistics import NormalDist
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

from upsilon.models.common.compiled import inline
from upsilon.models.common.driver import kernel_for
from upsilon.models.common.game import Game
from upsilon.models.common.win import Q
from upsilon.models.normal import after_draw, after_win, normal_below
from upsilon.models.skills import (
    BETA_SQUARED,
    MEAN,
    PULL,
    SHRINK,
    SPREAD,
    SQUARED_SHARES,
    NoisySkills,
    placed,
    sort_teams,
    sum_skills,
    teach_players,
)

MARGIN = BETA_SQUARED + 1  # param
# More columns of team_work: the messages from the teams placed next above and below. Each is a precision, and then
# that precision times the distance from the team's own mean.
FROM_ABOVE, FROM_BELOW, _COLUMNS = range(SHRINK + 1, SHRINK + 6, 2)
_MOST_SWEEPS = 50
_SETTLED = 1e-9


def gaussian_scale(beta: float) -> float:
    """Points a unit, such that a point between two known players is worth as much as in Elo."""
    return 2 / (Q * math.sqrt(math.pi) * beta)


@inline
def prepare(game: Game) -> None:
    sum_skills(game)
    for team in range(game.teams):
        game.team_work[team, SPREAD] += game.params[BETA_SQUARED] * game.team_work[team, SQUARED_SHARES]


@inline
def expect(game: Game, a: int, b: int) -> float:
    teams = game.team_work
    return normal_below((teams[a, MEAN] - teams[b, MEAN]) / math.sqrt(teams[a, SPREAD] + teams[b, SPREAD]))


@inline
def _truncate(game: Game, a: int, b: int, gap: float, variance: float) -> tuple[float, float]:
    """The PULL on team a, which did no worse than b, and the SHRINK of both."""
    margin = game.params[MARGIN] * math.sqrt(game.team_work[a, SQUARED_SHARES] + game.team_work[b, SQUARED_SHARES])
    unit = 1 / math.sqrt(variance)
    t, margin = gap * unit, margin * unit
    v, w = after_draw(t, margin) if game.rank[a] == game.rank[b] else after_win(t, margin)
    return v * unit, w / variance


@inline
def _compare(game: Game, a: int, b: int) -> float:
    """Renews the messages between team a and team b, placed next below it. Returns how far they changed."""
    teams = game.team_work
    spread_a = teams[a, SPREAD] / (1 + teams[a, SPREAD] * teams[a, FROM_ABOVE])
    spread_b = teams[b, SPREAD] / (1 + teams[b, SPREAD] * teams[b, FROM_BELOW])
    moved_a, moved_b = spread_a * teams[a, FROM_ABOVE + 1], spread_b * teams[b, FROM_BELOW + 1]
    variance = spread_a + spread_b
    pull, shrink = _truncate(game, a, b, teams[a, MEAN] - teams[b, MEAN] + moved_a - moved_b, variance)
    # 1 − spread·shrink, in a form that stays above 0 when one team has nearly all the variance.
    rest = max(1 - shrink * variance, 0.0)
    kept_a, kept_b = (spread_b + spread_a * rest) / variance, (spread_a + spread_b * rest) / variance
    precision, lift = shrink / kept_a, (shrink * moved_a + pull) / kept_a
    change = abs(precision - teams[a, FROM_BELOW]) * spread_a + abs(lift - teams[a, FROM_BELOW + 1]) * spread_a
    teams[a, FROM_BELOW], teams[a, FROM_BELOW + 1] = precision, lift
    teams[b, FROM_ABOVE], teams[b, FROM_ABOVE + 1] = shrink / kept_b, (shrink * moved_b - pull) / kept_b
    return change


@inline
def _propagate(game: Game) -> None:
    teams, last = game.team_work, game.teams - 2
    for team in range(game.teams):
        for column in range(FROM_ABOVE, _COLUMNS):
            teams[team, column] = 0
    for _ in range(_MOST_SWEEPS):
        change = 0.0
        for step in range(2 * last + 1):  # down the order and back up
            place = last - abs(last - step)
            change = max(change, _compare(game, placed(game, place), placed(game, place + 1)))
        if change < _SETTLED:
            break
    for team in range(game.teams):
        precision = teams[team, FROM_ABOVE] + teams[team, FROM_BELOW]
        kept = 1 / (1 + teams[team, SPREAD] * precision)
        teams[team, PULL] = (teams[team, FROM_ABOVE + 1] + teams[team, FROM_BELOW + 1]) * kept
        teams[team, SHRINK] = precision * kept


@inline
def _alike(game: Game, a: int, b: int) -> bool:
    teams = game.team_work
    return teams[a, MEAN] == teams[b, MEAN] and teams[a, SPREAD] == teams[b, SPREAD]


@inline
def _treat_equals_equally(game: Game) -> None:
    """The chain makes the order of tied teams matter, and a long tie can overtake the place above it."""
    teams = game.team_work
    for place in range(game.teams):
        team = placed(game, place)
        pull = shrink = count = 0.0
        most, done = math.inf, False
        for other in range(game.teams):
            if _alike(game, team, other):
                if game.rank[other] == game.rank[team]:
                    pull, shrink, count = pull + teams[other, PULL], shrink + teams[other, SHRINK], count + 1
                    done |= other < team
                elif game.rank[other] < game.rank[team]:
                    most = min(most, teams[other, PULL])
        for other in range(game.teams):
            if not done and game.rank[other] == game.rank[team] and _alike(game, team, other):
                teams[other, PULL], teams[other, SHRINK] = min(pull / count, most), shrink / count


@inline
def update(game: Game) -> None:
    if game.teams == 2:
        teams, a = game.team_work, int(game.rank[1] < game.rank[0])
        b = 1 - a
        pull, shrink = _truncate(game, a, b, teams[a, MEAN] - teams[b, MEAN], teams[a, SPREAD] + teams[b, SPREAD])
        teams[a, PULL], teams[b, PULL], teams[a, SHRINK], teams[b, SHRINK] = pull, -pull, shrink, shrink
    else:
        sort_teams(game)
        _propagate(game)
        _treat_equals_equally(game)
    teach_players(game)


class Gaussian(NoisySkills, frozen=True):
    name: ClassVar[str] = "gaussian"
    rate = staticmethod(kernel_for(prepare, expect, update, _COLUMNS))

    draw: Annotated[float, Meta(ge=0, le=0.99)] = 0.1  # the chance that equals draw

    @property
    def scale(self) -> float:
        return gaussian_scale(self.beta)

    def params(self) -> np.ndarray:
        return np.append(super().params(), NormalDist().inv_cdf((1 + self.draw) / 2) * self.beta)
