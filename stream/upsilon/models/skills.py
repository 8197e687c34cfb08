"""What the Gaussian and Plackett–Luce models share: a team's skill is the sum of its players' skills."""

from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

from upsilon.models.belief import FIRST_VARIANCE, VARIANCE, Belief, aged, learn
from upsilon.models.common.compiled import inline
from upsilon.models.common.game import Game
from upsilon.models.scale import HOME, LEVEL, share_of

DRIFT, TAU_SQUARED, BETA_SQUARED = range(FIRST_VARIANCE + 1, FIRST_VARIANCE + 4)  # params
# Columns of team_work. A result moves the team's mean by PULL, and takes SHRINK off its variance, for each unit of
# that variance and of its square.
MEAN, SPREAD, SQUARED_SHARES, PULL, SHRINK = range(5)

Spread = Annotated[float, Meta(ge=1e-3, le=1e4)]
Step = Annotated[float, Meta(ge=0, le=1e4)]


@inline
def sum_skills(game: Game) -> None:
    params = game.params
    for team in range(game.teams):
        edge = params[HOME] if game.home == team else 0.0
        mean = spread = squares = 0.0
        for seat in range(game.first[team], game.first[team + 1]):
            variance = aged(game.state[seat, VARIANCE], game.idle[seat] * params[DRIFT], params) + params[TAU_SQUARED]
            game.state[seat, VARIANCE] = variance
            share = share_of(game, seat)
            mean += share * (game.state[seat, LEVEL] + edge)
            spread += share * share * variance
            squares += share * share
        game.team_work[team, MEAN] = mean
        game.team_work[team, SPREAD] = spread
        game.team_work[team, SQUARED_SHARES] = squares


@inline
def sort_teams(game: Game) -> None:
    """Makes `placed` work. Tied teams stay in the order of their first players' ids."""
    for team in range(game.teams):
        place = team
        while place > 0 and game.rank[placed(game, place - 1)] > game.rank[team]:
            game.tally[place, 0] = placed(game, place - 1)
            place -= 1
        game.tally[place, 0] = team


@inline
def placed(game: Game, place: int) -> int:
    return game.tally[place, 0]


@inline
def teach_players(game: Game) -> None:
    for team in range(game.teams):
        for seat in range(game.first[team], game.first[team + 1]):
            share = share_of(game, seat)
            stake = share * game.state[seat, VARIANCE]
            change, shrink = stake * game.team_work[team, PULL], stake * share * game.team_work[team, SHRINK]
            learn(game, seat, change, shrink, game.weight)


class Skills(Belief, frozen=True):
    mu: Annotated[float, Meta(ge=-1e4, le=1e4)] = 25.0  # a newcomer's mean, and so what an extra player is worth
    sigma: Spread = 25 / 3
    drift: Annotated[float, Meta(ge=0, le=1000)] = 4.0  # points; a day away adds its square to the variance

    def newcomer(self) -> np.ndarray:
        return np.array([self.mu, self.sigma**2])

    def growth(self, state: np.ndarray) -> float:
        return (self.drift / self.scale) ** 2

    def params(self) -> np.ndarray:
        return np.append(super().params(), self.growth(self.newcomer()))


class NoisySkills(Skills, frozen=True):
    tunable: ClassVar[dict[str, tuple[float, float]]] = {
        "sigma": (0.5, 20),
        "tau": (0, 2),
        "drift": (0, 30),
        "home": (-300, 300),
    }

    beta: Spread = 25 / 6  # how far a performance strays from the skill
    tau: Step = 25 / 300  # each match adds its square to the variance

    def params(self) -> np.ndarray:
        return np.append(super().params(), [self.tau**2, self.beta**2])
