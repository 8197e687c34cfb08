"""A model's best options for a history: found on its earlier matches, and judged on the later ones."""

from collections.abc import Callable
from functools import cache

import msgspec
import numpy as np
from scipy.optimize import minimize

from upsilon.analysis.backtest import SCORED_SHARE, Score, first_scored, try_model
from upsilon.analysis.history import History
from upsilon.errors import Refusal
from upsilon.ladder.policies import Policies, sound
from upsilon.models import parse_model
from upsilon.rules import Rules

TRIALS = 200
_FEWEST_MATCHES = 20
_FIRST_STEP = 0.15  # of each option's range
_UNSOUND = 1e9


class Tuning(msgspec.Struct):
    """Both scores are on matches that the search never saw. The `difference` of `after` is from `before`."""

    model: str
    parameters: dict[str, float]
    trials: int
    before: Score
    after: Score


def tune(
    history: History,
    model: str,
    share: float = SCORED_SHARE,
    trials: int = TRIALS,
    advance: Callable[[int], None] = lambda _trials: None,
) -> Tuning:
    """Options written in `model` are held. The search minimises log loss over the second half of the earlier part."""
    given, stop = parse_model(model), first_scored(history, share)
    held = {option.partition("=")[0] for option in model.replace(" ", "").lower().partition(":")[2].split(",")}
    ranges = {name: bounds for name, bounds in given.tunable.items() if name not in held}
    if not ranges:
        raise Refusal(f"{model} has no option left to tune" if given.tunable else f"{given.name} needs no tuning")
    if stop < _FEWEST_MATCHES:
        raise Refusal(f"tuning needs {_FEWEST_MATCHES} matches before the scored ones, and there are {stop}")

    @cache
    def loss_of(spec: str) -> float:
        try:
            if Policies(sound(Rules(spec, spec))).too_heavy(history.table, parse_model(spec).max_weight()):
                return _UNSOUND
        except Refusal:
            return _UNSOUND
        advance(1)
        return float(try_model(history, spec, stop // 2, stop).losses.mean())

    def spec_of(places: dict[str, float]) -> str:
        return msgspec.structs.replace(given, **{name: _value(at, *ranges[name]) for name, at in places.items()}).spec

    start = {name: _place(getattr(given, name), *bounds) for name, bounds in ranges.items()}
    step = {name: at + _FIRST_STEP if at + _FIRST_STEP <= 1 else at - _FIRST_STEP for name, at in start.items()}
    # An option that these matches say nothing of, such as `home` on neutral ground, keeps its default.
    names = [name for name in ranges if loss_of(spec_of({name: step[name]})) != loss_of(given.spec)]
    best = given.spec
    if names:
        simplex = [[(step if name == moved else start)[name] for name in names] for moved in [None, *names]]
        found = minimize(
            lambda places: loss_of(spec_of(dict(zip(names, places, strict=True)))),
            simplex[0],
            method="Nelder-Mead",
            bounds=[(0, 1)] * len(names),
            options={
                "initial_simplex": simplex,
                "maxfev": trials,
                "xatol": 1e-3,
                "fatol": 1e-6,
                "adaptive": len(names) > 2,
            },
        )
        best = min(best, spec_of(dict(zip(names, found.x, strict=True))), key=loss_of)
    before, after = (try_model(history, spec, stop, len(history)) for spec in (given.spec, best))
    parameters = {name: getattr(parse_model(best), name) for name in names}
    return Tuning(best, parameters, loss_of.cache_info().currsize, before.against(before), after.against(before))


def _place(value: float | None, low: float, high: float) -> float:
    """Where a value lies in its range, from 0 to 1. A range above zero is searched by ratios."""
    if value is None:
        return 0.5
    value = min(max(value, low), high)
    return float(np.log(value / low) / np.log(high / low) if low > 0 else (value - low) / (high - low))


def _value(place: float, low: float, high: float) -> float:
    """To three digits, so that what is printed is exactly what was tried."""
    return float(f"{low * (high / low) ** place if low > 0 else round(low + (high - low) * place, 9):.3g}")
