"""Normal beliefs about skill, with places filled from the top, each by a draw among the teams that remain.

The algorithm of Weng and Lin, "A Bayesian approximation method for online ranking", with OpenSkill's defaults.
Their rule for ties can pay joint winners less than third place, so we average over the orders of the tied teams.
"""

import math
from typing import ClassVar

from upsilon.models.common.compiled import inline
from upsilon.models.common.driver import kernel_for
from upsilon.models.common.game import Game, outcome
from upsilon.models.common.win import LOGISTIC, Q, chances
from upsilon.models.skills import (
    BETA_SQUARED,
    MEAN,
    PULL,
    SHRINK,
    SPREAD,
    NoisySkills,
    placed,
    sort_teams,
    sum_skills,
    teach_players,
)

ODDS = SHRINK + 1  # column of team_work
UNIT = 0  # in work: 1/c, where c² is the variance of all the teams' performances together


@inline
def prepare(game: Game) -> None:
    sum_skills(game)
    variance = 0.0
    for team in range(game.teams):
        variance += game.team_work[team, SPREAD] + game.params[BETA_SQUARED]
        game.team_work[team, PULL] = game.team_work[team, SHRINK] = 0
    game.work[UNIT] = 1 / math.sqrt(variance)


@inline
def _odds(game: Game, a: int, b: int) -> tuple[float, float]:
    return chances(LOGISTIC, (game.team_work[a, MEAN] - game.team_work[b, MEAN]) * game.work[UNIT] * (1 / Q))


@inline
def expect(game: Game, a: int, b: int) -> float:
    return _odds(game, a, b)[0]


@inline
def _fill_places(game: Game, start: int, end: int) -> None:
    """Adds to Ω and Λ the draws for the places from `start` to `end`, which tied teams, or one team, took."""
    teams, count = game.team_work, end - start
    best = -math.inf
    for place in range(start, game.teams):
        best = max(best, teams[placed(game, place), MEAN])
    tied = below = 0.0
    for place in range(start, game.teams):
        team = placed(game, place)
        teams[team, ODDS] = odds = math.exp(max((teams[team, MEAN] - best) * game.work[UNIT], -700.0))
        tied, below = (tied + odds, below) if place < end else (tied, below + odds)
    for place in range(start, game.teams):
        team = placed(game, place)
        odds = teams[team, ODDS]
        teams[team, PULL] += place < end
        for left in range(1, count + 1):  # tied teams not yet drawn, each taken at the mean of their odds
            if place < end:
                present, field = left / count, odds + below + (tied - odds) * (left - 1) / max(count - 1, 1)
            else:
                present, field = 1.0, below + tied * left / count
            chance = odds / field
            teams[team, PULL] -= present * chance
            teams[team, SHRINK] += present * chance * (1 - chance)


@inline
def update(game: Game) -> None:
    teams, unit = game.team_work, game.work[UNIT]
    if game.teams == 2:
        ahead, behind = _odds(game, 0, 1)
        score = outcome(game, 0, 1)
        teams[0, PULL] = score * behind - (1 - score) * ahead
        teams[1, PULL], teams[0, SHRINK], teams[1, SHRINK] = -teams[0, PULL], ahead * behind, ahead * behind
    else:
        sort_teams(game)
        start = 0
        for end in range(1, game.teams + 1):
            if end == game.teams or game.rank[placed(game, end)] != game.rank[placed(game, start)]:
                _fill_places(game, start, end)
                start = end
    for team in range(game.teams):
        teams[team, PULL] *= unit
        teams[team, SHRINK] *= math.sqrt(teams[team, SPREAD]) * unit**3
    teach_players(game)


class PlackettLuce(NoisySkills, frozen=True):
    name: ClassVar[str] = "plackett-luce"
    rate = staticmethod(kernel_for(prepare, expect, update, ODDS + 1, work_size=1))

    @property
    def scale(self) -> float:
        return 1 / (Q * math.sqrt(2) * self.beta)
