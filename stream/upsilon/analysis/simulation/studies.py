"""Comparisons on the same simulated matches: which K, which Υ, and whether smoothing pays."""

from collections.abc import Sequence

import msgspec

from upsilon.analysis.bounds import checked
from upsilon.analysis.simulation.report import Advance, Simulation, simulate
from upsilon.analysis.simulation.settings import League
from upsilon.analysis.simulation.updates import OwnUpdate, laboratory_model, uncapped
from upsilon.errors import Refusal
from upsilon.models import parse_model
from upsilon.models.common.model import Model
from upsilon.models.common.win import WinName

KS = (4, 8, 12, 16, 20, 24, 32, 40, 48, 64, 96, 128)
SMOOTHINGS = (0.5, 0.9)


class Trial(msgspec.Struct):
    """The main figures of one Simulation."""

    k: float
    error: float
    theory_error: float | None
    converged_after: int | None
    move: float
    forecast_error: float


class Sweep(msgspec.Struct):
    model: str
    best: Trial  # the one with the least error
    theory_k: float | None
    trials: list[Trial]


def with_k(model: Model, k: float) -> Model:
    if "k" not in model.__struct_fields__:
        raise Refusal(f"the model {model.name} has no K to sweep; compare whole models instead")
    if isinstance(model, OwnUpdate):
        return msgspec.structs.replace(model, k=k)
    return parse_model(checked(model, k=float(k)).spec)


def sweep_k(model: Model | str, league: League, ks: Sequence[float] = KS, advance: Advance = lambda _: None) -> Sweep:
    model = laboratory_model(model) if isinstance(model, str) else model
    if not (models := {float(k): with_k(model, k) for k in sorted(ks)}):
        raise Refusal("a sweep needs one K or more")
    results = {k: simulate(variant, league, advance) for k, variant in models.items()}
    trials = [_trial(k, result) for k, result in results.items()]
    best = min(trials, key=lambda trial: trial.error)
    theory = results[best.k].theory
    return Sweep(results[best.k].model, best, theory.best_k if theory else None, trials)


def _trial(k: float, result: Simulation) -> Trial:
    theory = result.theory.error if result.theory else None
    return Trial(k, result.error, theory, result.converged_after, result.move, result.forecast_error)


def update_models(win: WinName = "logistic", alpha: float = 0.25) -> list[Model]:
    """The physicist's, the mathematician's and the statistician's Υ, the last both capped and not."""
    updates = ("physicist", f"mathematician,alpha={alpha}", "statistician")
    return [*(parse_model(f"elo:win={win},update={update}") for update in updates), uncapped(win=win)]


def smoothing_models(smoothings: Sequence[float] = SMOOTHINGS, win: WinName = "logistic") -> list[Model]:
    """Plain Elo, and then Z with each λ, as the source defines it: free to fall on a win."""
    smoothed = (parse_model(f"smoothed:win={win},smoothing={smoothing},hold=false") for smoothing in smoothings)
    return [parse_model(f"elo:win={win}"), *smoothed]
