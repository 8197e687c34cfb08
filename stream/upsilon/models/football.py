"""World Football Elo: K goes by the class of competition and grows with the margin, and home is worth 100 points."""

from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

from upsilon.models.common.compiled import inline
from upsilon.models.common.driver import kernel_for
from upsilon.models.common.game import Game, outcome
from upsilon.models.common.model import Model
from upsilon.models.common.table import kind_code
from upsilon.models.common.transfers import WORK_COLUMNS, settle, transfer
from upsilon.models.common.win import CAP, LOGISTIC, Q, step
from upsilon.models.elo import Elo, Handicap, K, expect, gap, prepare

_CLASSES = {"world_cup": 60.0, "continental": 50.0, "qualifier": 40.0, "tournament": 30.0, "friendly": 20.0}
_CODES, _CLASS_KS = tuple(map(kind_code, _CLASSES)), tuple(_CLASSES.values())
_USUAL_K, _LARGEST_K = _CLASSES["tournament"], max(_CLASS_KS)
_STEEPEST_K = 4 / Q  # beyond it a higher rating could end lower than a lower one


@inline
def _margin_factor(game: Game, a: int, b: int) -> float:
    """G: 1 up to one goal, 1.5 for two, (11 + goals)/8 from three, and straight lines between."""
    goals = (game.score[a] - game.score[b]) * (2 * outcome(game, a, b) - 1)
    return min((1 + goals) / 2, (4 + goals) / 4, (11 + goals) / 8) if goals > 1 else 1.0


@inline
def update(game: Game) -> None:
    k = _USUAL_K
    for i in range(len(_CODES)):
        if game.kind == _CODES[i]:
            k = _CLASS_KS[i]
    k *= game.weight * game.params[K] / _USUAL_K
    for a in range(game.teams):
        for b in range(a + 1, game.teams):
            widened = min(k * _margin_factor(game, a, b), _STEEPEST_K)
            transfer(game, a, b, step(LOGISTIC, widened, 0.0, CAP, gap(game, a, b), outcome(game, a, b)))
    settle(game, game.rating)


class Football(Model, frozen=True):
    name: ClassVar[str] = "football"
    rate = staticmethod(kernel_for(prepare, expect, update, WORK_COLUMNS))
    zero_sum: ClassVar[bool] = True
    tunable: ClassVar[dict[str, tuple[float, float]]] = {"k": (1, 150), "home": (-300, 300)}

    k: Annotated[float, Meta(gt=0, le=340)] = _USUAL_K  # for `tournament` and unknown kinds; the rest keep in step
    home: Handicap = 100.0
    extra: Handicap = 0.0

    def params(self) -> np.ndarray:
        return Elo(k=self.k, home=self.home, extra=self.extra).params()

    def max_weight(self) -> float:
        return _STEEPEST_K / (self.k * _LARGEST_K / _USUAL_K)
