"""Update functions that no ladder would accept: uncapped, unbalanced, or anybody's own."""

import math
from collections.abc import Callable
from functools import partial
from typing import ClassVar

import msgspec
import numpy as np

from upsilon.errors import Refusal
from upsilon.models import elo, parse_model
from upsilon.models.common.compiled import inline
from upsilon.models.common.driver import kernel_for
from upsilon.models.common.game import Game, outcome
from upsilon.models.common.model import Model
from upsilon.models.common.transfers import WORK_COLUMNS, settle, transfer
from upsilon.models.common.win import WIN_NAMES, WinName, chances, check_update, step

# Υ is read from a table with an entry a point, so any Python function runs at the kernel's speed.
REACH = 4000
_MOST_POINTS = 1e6  # that one match moves, which keeps micro-points within 64 bits
_TABLE = elo.EXTRA + 1


@inline
def _look_up(params: np.ndarray, gap: float) -> float:
    place = min(max(gap + REACH, 0.0), 2 * REACH - 1e-9)
    entry = _TABLE + int(place)
    return params[entry] + (place - int(place)) * (params[entry + 1] - params[entry])


@inline
def tabulated(game: Game) -> None:
    for a in range(game.teams):
        for b in range(a + 1, game.teams):
            gap, score = elo.gap(game, a, b), outcome(game, a, b)
            points = score * _look_up(game.params, gap) - (1 - score) * _look_up(game.params, -gap)
            transfer(game, a, b, game.weight * points)
    settle(game, game.rating)


class OwnUpdate(Model, frozen=True):
    """Elo with any Υ: `update(gap)` is what the winner gains when rated `gap` points above the loser.

    With `k`, the function is scaled so that Υ(0) = k/2. `win` makes the forecasts and plays no part in the update.
    """

    name: ClassVar[str] = "own"
    rate = staticmethod(kernel_for(elo.prepare, elo.expect, tabulated, WORK_COLUMNS))
    zero_sum: ClassVar[bool] = True

    update: Callable[[float], float]
    label: str = "own"
    k: float | None = None
    win: WinName = "logistic"

    def table(self) -> np.ndarray:
        """Υ at each whole gap from −REACH to REACH."""
        values = np.empty(2 * REACH + 1)
        for gap in range(-REACH, REACH + 1):
            try:
                values[gap + REACH] = self.update(float(gap))
            except Exception as error:
                raise Refusal(f"the update function fails at a gap of {gap} points: {error!r}") from error
        if not np.isfinite(values).all():
            raise Refusal(f"the update function is not finite at a gap of {np.argmin(np.isfinite(values)) - REACH}")
        if self.k is None:
            return values
        if not (values[REACH] > 0 and 0 < self.k <= _MOST_POINTS):
            raise Refusal(f"to scale an update function, Υ(0) must be positive and K between 0 and {_MOST_POINTS:,.0f}")
        return values * self.k / (2 * values[REACH])

    def params(self) -> np.ndarray:
        return np.concatenate([elo.Elo(win=self.win).params()[:_TABLE], self.table().clip(-_MOST_POINTS, _MOST_POINTS)])

    def flaw(self) -> str | None:
        """The first condition for convergence and balance that this Υ breaks."""
        values, win = self.table(), WIN_NAMES.index(self.win)
        try:
            check_update(lambda gap: chances(win, gap)[0], lambda gap: values[int(gap) + REACH])
        except Refusal as refusal:
            return str(refusal)
        return None

    @property
    def spec(self) -> str:
        options = ([] if self.k is None else [f"k={self.k:g}"]) + [f"win={self.win}"] * (self.win != "logistic")
        return f"{self.label}:{','.join(options)}".removesuffix(":")


def uncapped(k: float = 32.0, win: WinName = "logistic") -> OwnUpdate:
    """The statistician's Υ as the source gives it, which is too steep after a great upset."""
    return OwnUpdate(partial(step, WIN_NAMES.index(win), 1.0, 0.5, math.inf, score=1.0), "uncapped", k, win)


def constant(k: float = 32.0, win: WinName = "logistic") -> OwnUpdate:
    """The same gain for every win, as in a league table. It balances no win function."""
    return OwnUpdate(lambda _gap: 1.0, "constant", k, win)


def laboratory_model(spec: str) -> Model:
    """As parse_model, with `uncapped` and `constant` besides. Those take k and win."""
    name, _, listed = spec.replace(" ", "").lower().partition(":")
    if name not in _UNSOUND:
        return parse_model(spec)
    options = dict(option.partition("=")[::2] for option in listed.split(",") if option)
    try:
        chosen = msgspec.convert(options, _Options, strict=False)
    except msgspec.ValidationError as error:
        raise Refusal(f"model {spec!r}: {error}. Its options are k and win") from None
    return _UNSOUND[name](chosen.k, chosen.win)


class _Options(msgspec.Struct, forbid_unknown_fields=True):
    k: float = 32.0
    win: WinName = "logistic"


_UNSOUND = {"uncapped": uncapped, "constant": constant}
