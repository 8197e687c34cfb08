"""The normal distribution, cut off by a result, in forms that stay accurate in the far tails.

A standard normal variable with mean t is known to lie above a margin (a win) or within it (a draw). Its mean then
moves by v and its variance falls by the fraction w.
"""

import math

from upsilon.models.common.compiled import inline

_ROOT_HALF = math.sqrt(0.5)
_ROOT_HALF_PI = math.sqrt(math.pi / 2)


@inline
def normal_below(t: float) -> float:
    return 0.5 * math.erfc(-t * _ROOT_HALF)


@inline
def _mills(t: float) -> float:
    """The tail beyond t over the density at t. A kernel that called SciPy's erfcx for it could not be cached."""
    if t < 17:
        return _ROOT_HALF_PI * math.exp(min(t * t / 2, 700.0)) * math.erfc(t * _ROOT_HALF)
    series = 1.0
    for odd in range(19, 0, -2):  # ten terms of the asymptotic series reach the last bit from t = 17
        series = 1 - series * odd / (t * t)
    return series / t


@inline
def after_win(t: float, margin: float) -> tuple[float, float]:
    lead = t - margin
    v = 1 / _mills(-lead)
    if lead < -100:  # v + lead cancels
        return v, 1 - 1 / lead**2 + 6 / lead**4
    return v, v * (v + lead)


@inline
def after_draw(t: float, margin: float) -> tuple[float, float]:
    if margin < 1e-5:  # the limit of what follows, which is 0/0 without a margin
        return -t, 1.0
    size = abs(t)
    far = math.exp(-2 * margin * size)
    mass = _mills(size - margin) - far * _mills(size + margin)
    v = (far - 1) / mass
    w = v * v + (margin - size + (margin + size) * far) / mass if size - margin < 1000 else 1.0
    return (v if t >= 0 else -v), min(max(w, 0.0), 1.0)
