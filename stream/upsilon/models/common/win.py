"""The win functions W and the update function Υ, from Aldous, "Foundational questions about sports rating models".

Gaps are in points. Every W has the logistic's slope at 0, so K means the same under each.
"""

import math
from collections.abc import Callable
from typing import Literal, get_args

import numpy as np

from upsilon.errors import Refusal
from upsilon.models.common.compiled import inline

Q = math.log(10) / 400  # natural units a point
WinName = Literal["logistic", "normal", "cauchy", "laplace"]
WIN_NAMES: tuple[WinName, ...] = get_args(WinName)
LOGISTIC, NORMAL, CAUCHY, LAPLACE = range(4)
CAP = 400.0  # the gap beyond which φ stops growing; uncapped, the statistician's Υ is too steep for every K

_NORMAL_SCALE = 4 / (Q * math.sqrt(2 * math.pi))
_CAUCHY_SCALE = 4 / (math.pi * Q)
_LAPLACE_SCALE = 2 / Q


@inline
def chances(win: int, gap: float) -> tuple[float, float]:
    """W(gap) and W(−gap). The smaller is computed directly, because 1 − W is 0 in the far tail."""
    size = abs(gap)
    if win == LOGISTIC:
        odds = math.exp(-size * Q)
        low = odds / (1 + odds)
    elif win == NORMAL:
        low = 0.5 * math.erfc(size / (_NORMAL_SCALE * math.sqrt(2)))
    elif win == CAUCHY:
        low = math.atan2(_CAUCHY_SCALE, size) / math.pi
    else:
        low = 0.5 * math.exp(-size / _LAPLACE_SCALE)
    return (1 - low, low) if gap >= 0 else (low, 1 - low)


@inline
def step(win: int, k: float, alpha: float, cap: float, gap: float, score: float) -> float:
    """Δ(gap, score); a win gives Υ(gap). α = 0 is the physicist's update and α = ½ the statistician's."""
    ahead, behind = chances(win, gap)
    if alpha != 0:
        high, low = chances(win, min(abs(gap), cap))
        k *= (4 * high * low) ** -alpha
    return k * (score * behind - (1 - score) * ahead)


def check_update(win: Callable[[float], float], update: Callable[[float], float]) -> float:
    """Tests W and Υ against the conditions for convergence and balance, on a grid. Returns Υ's steepest slope."""
    gaps = np.arange(-4000, 4001)
    w, y = (np.array([function(float(gap)) for gap in gaps]) for function in (win, update))

    def require(holds: np.ndarray, condition: str) -> None:
        if not holds.all():
            raise Refusal(f"{condition}; this fails at a gap of {gaps[np.argmin(holds)]} points")

    require(np.isfinite(w) & np.isfinite(y) & (y > 0), "Υ must be finite and positive")
    require((w > 0) & (w <= 1) & (abs(w + w[::-1] - 1) <= 1e-12), "W must lie in (0, 1] with W(u) + W(−u) = 1")
    saturated = (np.minimum(w, w[::-1]) <= 1e-9)[1:]
    require((np.diff(w) > 0) | (saturated & (np.diff(w) == 0)), "W must rise with the gap")
    require((np.diff(y) < 0) | (saturated & (np.diff(y) == 0)), "Υ must fall as the gap rises")
    slopes = -np.diff(y)
    require(slopes < 1, f"the slope of Υ must stay below 1, and reaches {slopes.max():.6g}")
    require(np.isclose(y * w, (y * w)[::-1], rtol=1e-9, atol=0), "Υ must balance W: Υ(u)W(u) = Υ(−u)W(−u)")
    require((gaps < 4000) | (y < 0.2 * y[4000]), "Υ must tend to 0")
    return float(slopes.max())
