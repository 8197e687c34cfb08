"""Ratings between 0 and 1, whose ratios, and those of their distances from 1, are ratios of wins to losses.

After Royal C. Jones, "A Dual Ratio System". He picks the ratio by the old ratings, which can lead out of (0, 1);
we pick it by the wins and losses.
"""

from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

from upsilon.models.common.compiled import inline
from upsilon.models.common.driver import kernel_for
from upsilon.models.common.game import Game, outcome
from upsilon.models.elo import Handicap
from upsilon.models.scale import HOME, LEVEL, Scaled, held, move, share_of, size_of

EXTRA, SAMPLE, SERIES = range(HOME + 1, HOME + 4)  # params
MEAN, STRENGTH = range(2)  # columns of team_work; the second includes handicaps
_EDGE = 1e-9


@inline
def performance(opposition: float, won: float, lost: float) -> float:
    return opposition * won / lost if won <= lost else 1 - (1 - opposition) * lost / won


@inline
def expectancy(rating: float, opposition: float) -> float:
    return rating / (rating + opposition) if rating <= opposition else (1 - opposition) / (2 - rating - opposition)


@inline
def _within(rating: float) -> float:
    return min(max(rating, _EDGE), 1 - _EDGE)


@inline
def prepare(game: Game) -> None:
    usual_size = 0.0
    for team in range(game.teams):
        usual_size += size_of(game, team) / game.teams
    for team in range(game.teams):
        total, size = 0.0, size_of(game, team)
        for seat in range(game.first[team], game.first[team + 1]):
            total += share_of(game, seat) * _within(game.state[seat, LEVEL])
        handicap = game.params[HOME] * (game.home == team) + game.params[EXTRA] * (size - usual_size)
        game.team_work[team, MEAN] = _within(total / size)
        game.team_work[team, STRENGTH] = _within(total / size + handicap)


@inline
def expect(game: Game, a: int, b: int) -> float:
    """The two sides' expectancies do not sum to 1, so each has half a say."""
    first, second = game.team_work[a, STRENGTH], game.team_work[b, STRENGTH]
    return (expectancy(first, second) + 1 - expectancy(second, first)) / 2


@inline
def _games(game: Game, a: int, b: int) -> tuple[float, float]:
    """Those that team a won and lost against b. Scores that are absent, negative or against the ranks count as one."""
    score, won, lost = outcome(game, a, b), game.score[a], game.score[b]
    if game.params[SERIES] and won >= 0 and lost >= 0 and won + lost > 0 and np.sign(won - lost) == 2 * score - 1:
        return won, lost
    return score, 1 - score


@inline
def update(game: Game) -> None:
    sample, part = game.params[SAMPLE], game.weight / (game.teams - 1)
    for team in range(game.teams if game.weight else 0):
        opposition = won = lost = 0.0
        for other in range(game.teams):
            if other != team:
                games = _games(game, team, other)
                opposition, won, lost = opposition + game.team_work[other, STRENGTH], won + games[0], lost + games[1]
        opposition = _within(opposition / (game.teams - 1))
        mean, strength = game.team_work[team, MEAN], game.team_work[team, STRENGTH]
        expected = expectancy(strength, opposition)
        reached = performance(opposition, sample * expected + part * won, sample * (1 - expected) + part * lost)
        change = held(game, team, reached - strength)
        for seat in range(game.first[team], game.first[team + 1]):
            # Each player goes the same part of the way to 1, or to 0, as the team does.
            rating = _within(game.state[seat, LEVEL])
            room = (1 - rating) / (1 - mean) if change > 0 else rating / mean
            move(game, seat, _within(rating + change * room * game.share[seat]) - rating)


class DualRatio(Scaled, frozen=True):
    name: ClassVar[str] = "dual-ratio"
    rate = staticmethod(kernel_for(prepare, expect, update, 2))
    tunable: ClassVar[dict[str, tuple[float, float]]] = {"sample": (2, 500), "home": (-300, 300)}

    extra: Handicap = 0.0
    sample: Annotated[float, Meta(ge=0.01, le=1e6)] = 20.0  # Jones's No: the past counts as this many games
    series: bool = False  # whether scores are games won

    @property
    def scale(self) -> float:
        return 1000.0

    def newcomer(self) -> np.ndarray:
        return np.array([0.5])

    def params(self) -> np.ndarray:
        return np.append(super().params(), [self.extra / self.scale, self.sample, self.series])
