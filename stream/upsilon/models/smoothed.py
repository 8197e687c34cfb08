"""A calm rating: Elo runs unseen as Y, and the rating shown, Z, follows it a part of the way after each match.

The "bivariate" rating of Aldous, "Foundational questions about sports rating models". Y sums to zero; Z does not.
"""

from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

from upsilon.models.common.compiled import inline
from upsilon.models.common.driver import kernel_for
from upsilon.models.common.game import Game
from upsilon.models.common.table import MICRO
from upsilon.models.common.transfers import WORK_COLUMNS, settle, sum_teams
from upsilon.models.elo import EXTRA, Elo, exchange, expect, prepare
from upsilon.models.scale import held

SMOOTHING, HOLD = EXTRA + 1, EXTRA + 2  # params


@inline
def update(game: Game) -> None:
    unseen = game.state[:, 0]  # Y in whole micro-points, which a double holds exactly
    for seat in range(game.first[game.teams]):
        unseen[seat] = np.rint(unseen[seat])  # a policy's move comes in points, and can leave a last bit over
    sum_teams(game, unseen)
    exchange(game)
    settle(game, unseen)
    for team in range(game.teams if game.weight else 0):
        for seat in range(game.first[team], game.first[team + 1]):
            change = (1 - game.params[SMOOTHING]) * (unseen[seat] - game.rating[seat])
            game.rating[seat] += np.int64(np.rint(held(game, team, change) if game.params[HOLD] else change))


class Smoothed(Elo, frozen=True):
    name: ClassVar[str] = "smoothed"
    rate = staticmethod(kernel_for(prepare, expect, update, WORK_COLUMNS))
    zero_sum: ClassVar[bool] = False
    tunable: ClassVar[dict[str, tuple[float, float]]] = Elo.tunable | {"smoothing": (0, 0.99)}

    smoothing: Annotated[float, Meta(ge=0, lt=1)] = 0.9  # λ: the part of Z that a match leaves
    hold: bool = True  # whether Z waits rather than fall on a win or rise on a loss

    def params(self) -> np.ndarray:
        return np.append(super().params(), [self.smoothing, self.hold])

    def newcomer(self) -> np.ndarray:
        return np.zeros(1)

    def shift(self) -> np.ndarray:
        return np.full(1, float(MICRO))
