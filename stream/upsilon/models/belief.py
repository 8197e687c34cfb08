"""Models that hold a normal belief about each player: the level is its mean, and the variance comes next."""

from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from upsilon.models.common.compiled import inline
from upsilon.models.common.game import Game
from upsilon.models.common.win import Q
from upsilon.models.scale import HOME, Scaled, move

LEAST_VARIANCE, FIRST_VARIANCE = HOME + 1, HOME + 2  # params
VARIANCE = 1  # column of state
Deviation = Annotated[float, Meta(ge=1, le=2000)]

_MATCH_INFORMATION = Q**2 / 5  # of a duel with a favourite at about 72%, in 1/points²
_LEAST_SEEDED_DEVIATION = 50.0  # points; a rating from elsewhere was not earned against this ladder's players
_MOST_WEIGHT = 20.0  # about where Elo at K = 32 stops


@inline
def aged(variance: Any, growth: Any, params: np.ndarray) -> Any:
    """A variance, or an array of them, after time away. Time alone takes none above a newcomer's."""
    grown = np.maximum(variance, np.minimum(variance + growth, params[FIRST_VARIANCE]))
    return np.maximum(grown, params[LEAST_VARIANCE])


@inline
def learn(game: Game, seat: int, change: float, shrink: float, weight: float) -> None:
    """Applies a result that at weight 1 moves the mean by `change` and takes the fraction `shrink` off the variance."""
    move(game, seat, weight * change)
    kept = max(1 - shrink, 1e-4)
    if weight != 1:  # the precision gained is what multiplies
        kept /= kept + weight * (1 - kept)
    game.state[seat, VARIANCE] = max(game.state[seat, VARIANCE] * kept, game.params[LEAST_VARIANCE])


class Belief(Scaled, frozen=True):
    min_deviation: Deviation = 25.0  # points; without it, ratings that nothing ages would stop moving

    def growth(self, state: np.ndarray) -> np.ndarray | float:
        """What a day away adds to these players' variances."""
        raise NotImplementedError

    def params(self) -> np.ndarray:
        first = self.newcomer()[VARIANCE]
        return np.append(super().params(), [min((self.min_deviation / self.scale) ** 2, first), first])

    def seed(self, points: np.ndarray, matches: np.ndarray) -> np.ndarray:
        state = super().seed(points, matches)
        first = state[:, VARIANCE]
        learned = 1 / (1 / first + matches * _MATCH_INFORMATION * self.scale**2)
        least = (max(self.min_deviation, _LEAST_SEEDED_DEVIATION) / self.scale) ** 2
        state[:, VARIANCE] = np.minimum(first, np.maximum(learned, least))
        return state

    def deviation(self, state: np.ndarray, idle_days: np.ndarray) -> np.ndarray:
        return self.scale * np.sqrt(aged(state[:, VARIANCE], idle_days * self.growth(state), self.params()))

    def max_weight(self) -> float:
        return _MOST_WEIGHT
