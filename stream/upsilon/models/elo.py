"""Elo, generalised: the winner gains Υ(gap) and the loser loses as much, so ratings sum to zero.

After Aldous, "Foundational questions about sports rating models". K = 32 and the logistic are what players know.
"""

from functools import cache
from typing import Annotated, ClassVar, Literal

import numpy as np
from msgspec import Meta

from upsilon.errors import Refusal
from upsilon.models.common.compiled import inline
from upsilon.models.common.driver import kernel_for
from upsilon.models.common.game import Game, home_sign, outcome
from upsilon.models.common.model import Model
from upsilon.models.common.transfers import SIZE, WORK_COLUMNS, mean_gap, settle, sum_teams, transfer
from upsilon.models.common.win import CAP, WIN_NAMES, WinName, chances, check_update, step

K, WIN, ALPHA, CAP_AT, HOME, EXTRA = range(6)
Handicap = Annotated[float, Meta(ge=-2000, le=2000)]


@inline
def prepare(game: Game) -> None:
    sum_teams(game, game.rating)


@inline
def gap(game: Game, a: int, b: int) -> float:
    extra_players = game.team_work[a, SIZE] - game.team_work[b, SIZE]
    return mean_gap(game, a, b) + game.params[HOME] * home_sign(game, a, b) + game.params[EXTRA] * extra_players


@inline
def expect(game: Game, a: int, b: int) -> float:
    return chances(int(game.params[WIN]), gap(game, a, b))[0]


@inline
def exchange(game: Game) -> None:
    params = game.params
    for a in range(game.teams):
        for b in range(a + 1, game.teams):
            points = step(
                int(params[WIN]), params[K], params[ALPHA], params[CAP_AT], gap(game, a, b), outcome(game, a, b)
            )
            transfer(game, a, b, game.weight * points)


@inline
def update(game: Game) -> None:
    exchange(game)
    settle(game, game.rating)


@cache
def _steepest_slope(win: int, k: float, alpha: float) -> float:
    return check_update(lambda gap: chances(win, gap)[0], lambda gap: step(win, k, alpha, CAP, gap, 1))


class Elo(Model, frozen=True):
    name: ClassVar[str] = "elo"
    rate = staticmethod(kernel_for(prepare, expect, update, WORK_COLUMNS))
    zero_sum: ClassVar[bool] = True
    tunable: ClassVar[dict[str, tuple[float, float]]] = {"k": (1, 200), "home": (-300, 300)}

    k: Annotated[float, Meta(gt=0, le=1e6)] = 32.0
    win: WinName = "logistic"
    update: Literal["physicist", "statistician", "mathematician"] = "physicist"
    alpha: Annotated[float, Meta(ge=-10, le=10)] | None = None
    home: Handicap = 0.0  # points that the home team is taken to be stronger
    extra: Handicap = 0.0  # likewise for each player that a team has more than the other

    def params(self) -> np.ndarray:
        alpha = {"physicist": 0.0, "statistician": 0.5, "mathematician": self.alpha}[self.update]
        return np.array([self.k, WIN_NAMES.index(self.win), alpha, CAP, self.home, self.extra], float)

    def check(self) -> None:
        if (self.update == "mathematician") != (self.alpha is not None):
            raise Refusal("update=mathematician needs alpha, and the other updates take none")
        self.max_weight()

    def max_weight(self) -> float:
        return 1 / _steepest_slope(WIN_NAMES.index(self.win), self.k, float(self.params()[ALPHA]))
