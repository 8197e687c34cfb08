"""What a result says about each team: the gradient and curvature of its likelihood, by each filter and the blend."""

import math

from upsilon.models.adaptive import layout as at
from upsilon.models.adaptive.layout import BLEND, FILTERS, clip
from upsilon.models.common.compiled import inline
from upsilon.models.common.game import Game, outcome

_MOST_LOG_ODDS = 300.0
_RACE_WORTH = 2.8  # a place among very many teams says as much as this many duels


@inline
def pair_weight(game: Game, race_worth: float = _RACE_WORTH) -> float:
    return race_worth / (game.teams - 2 + race_worth)


@inline
def weigh_places(game: Game) -> None:
    """Each team's odds are taken once, so that a pair costs a division and no exponential."""
    rows, anchor, weight = game.team_work, 0, pair_weight(game)
    for team in range(1, game.teams):
        if abs(rows[team, at.STRENGTH + at.MAIN]) < abs(rows[anchor, at.STRENGTH + at.MAIN]):
            anchor = team
    for team in range(game.teams):
        for f in range(FILTERS + 1):
            gap = rows[team, at.STRENGTH + f] - rows[anchor, at.STRENGTH + f]
            flatten = 1.0 if f == BLEND else game.work[at.FLATTEN + f]
            rows[team, at.ODDS + f] = 1.0 if team == anchor else math.exp(clip(flatten * gap, _MOST_LOG_ODDS))
    for a in range(game.teams):
        one = rows[a]
        for b in range(a + 1, game.teams):
            other, score = rows[b], outcome(game, a, b)
            for f in range(FILTERS + 1):
                whole = 1 / (one[at.ODDS + f] + other[at.ODDS + f])
                wins, loses = one[at.ODDS + f] * whole, other[at.ODDS + f] * whole
                surprise = score * loses - (1 - score) * wins
                one[at.GRADIENT + f] += surprise
                other[at.GRADIENT + f] -= surprise
                one[at.CURVATURE + f] += wins * loses
                other[at.CURVATURE + f] += wins * loses
        for f in range(FILTERS + 1):
            flatten = 1.0 if f == BLEND else game.work[at.FLATTEN + f]
            one[at.GRADIENT + f] *= weight * flatten
            one[at.CURVATURE + f] *= weight * flatten * flatten


@inline
def centre(game: Game, column: int, forecast: int) -> float:
    """The teams' mean of a column, in which a team whose place was certain has no say."""
    total = weight = 0.0
    for team in range(game.teams):
        total += game.team_work[team, at.CURVATURE + forecast] * game.team_work[team, column]
        weight += game.team_work[team, at.CURVATURE + forecast]
    return total / weight


@inline
def evidence_on(game: Game, column: int, forecast: int) -> tuple[float, float]:
    """The gradient and curvature for a coefficient of a column, in a filter's forecast or the blend's."""
    middle, gradient, curvature = centre(game, column, forecast), 0.0, 0.0
    for team in range(game.teams):
        apart = game.team_work[team, column] - middle
        gradient += apart * game.team_work[team, at.GRADIENT + forecast]
        curvature += apart * apart * game.team_work[team, at.CURVATURE + forecast]
    return gradient, curvature * game.teams / (game.teams - 1)
