"""Models with a scale of their own: a player's level on it is a double, shown in points by a linear map."""

import numpy as np

from upsilon.models.common.compiled import inline
from upsilon.models.common.game import Game
from upsilon.models.common.model import Model
from upsilon.models.common.table import MICRO
from upsilon.models.elo import Handicap

SCALE, ORIGIN, HOME = range(3)  # the first params
LEVEL = 0  # the first column of state
# Twice the widest rating that a ladder can be given. Heavy weights and wild options would otherwise overflow.
_MOST_POINTS = 4e6
_LEAST_SHARE = 1e-6  # keeps its square, and so a team's variance, above 0


@inline
def share_of(game: Game, seat: int) -> float:
    return max(game.share[seat], _LEAST_SHARE)


@inline
def size_of(game: Game, team: int) -> float:
    size = 0.0
    for seat in range(game.first[team], game.first[team + 1]):
        size += share_of(game, seat)
    return size


@inline
def held(game: Game, team: int, change: float) -> float:
    """The change, or 0 if it would lower a team that beat all others or raise one that lost to all."""
    for other in range(game.teams):
        if other != team and (game.rank[other] - game.rank[team]) * change >= 0:
            return change
    return 0.0


@inline
def move(game: Game, seat: int, change: float) -> None:
    """Changes a player's level and the rating shown, which rounding never takes the other way."""
    scale, origin, level = game.params[SCALE], game.params[ORIGIN], game.state[seat, LEVEL]
    reach = _MOST_POINTS / scale
    # The step is bounded as well, or a policy that multiplies it would overshoot further each time.
    lowest, highest = min(level, max(level, origin) - reach), max(level, min(level, origin) + reach)
    moved = min(max(level + change, lowest), highest)
    game.state[seat, LEVEL] = moved
    shown = np.int64(np.rint((moved - origin) * scale * MICRO))
    game.rating[seat] = shown if (shown - game.rating[seat]) * (moved - level) > 0 else game.rating[seat]


class Scaled(Model, frozen=True):
    home: Handicap = 0.0  # points that each player of the home team is taken to be stronger

    @property
    def scale(self) -> float:
        """Points a unit of level."""
        raise NotImplementedError

    def params(self) -> np.ndarray:
        return np.array([self.scale, self.newcomer()[LEVEL], self.home / self.scale])

    def shift(self) -> np.ndarray:
        shift = np.zeros_like(self.newcomer())
        shift[LEVEL] = 1 / self.scale
        return shift
