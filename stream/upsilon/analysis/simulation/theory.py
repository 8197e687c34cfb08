"""What linearising the update process predicts, for a balanced Υ and random pairing.

Near the true strengths a rating's error shrinks by a share `pull` in each match and gains noise of variance `jolt`.
For Elo with the logistic, pull = K·q·w and jolt = K²·w, where w is the mean of p(1 − p) over pairs.
"""

import math
from functools import lru_cache

import msgspec
import numpy as np
from scipy.optimize import minimize_scalar

from upsilon.analysis.simulation.settings import League
from upsilon.analysis.simulation.strengths import first_strengths
from upsilon.models.common.model import Model
from upsilon.models.common.scoring import evenness
from upsilon.models.common.win import CAP, WIN_NAMES, chances, step
from upsilon.models.elo import ALPHA, Elo

CONVERGED = 1.1  # ratings have converged once their error is within this factor of its stationary level
_SAMPLED_PLAYERS = 100


class Theory(msgspec.Struct):
    error: float
    spread: float | None  # of the ratings; only with fixed strengths
    decay_rounds: float  # in which an error shrinks by the factor e
    converged_after: float
    best_k: float | None  # none with fixed strengths, where a smaller K is always better in the end
    best_error: float | None


def linearised(league: League, model: Model) -> Theory | None:
    """None where the theory does not hold: other models, an Υ that does not balance the true W, closest pairing."""
    if type(model) is not Elo or model.win != league.win or league.pairing != "random":
        return None
    pull, jolt = _rates(league, float(model.params()[ALPHA]))

    def variance(k: float) -> float:
        noise, follows = k * jolt / (2 * pull), k * pull * league.tau
        if league.strengths == "fixed":
            return noise * (1 - 1 / league.players)
        return noise + league.spread**2 / (1 + (follows**2 if league.strengths == "cycle" else follows))

    settled, decay = variance(model.k), 1 / (model.k * pull)
    excess = (league.spread**2 - settled) / ((CONVERGED**2 - 1) * settled)
    theory = Theory(math.sqrt(settled), None, decay, decay / 2 * math.log(max(excess, 1)), None, None)
    if league.strengths == "fixed":
        theory.spread = math.sqrt(first_strengths(league, league.players).var() + settled)
    else:
        grid = np.geomspace(1e-3, 1e3, 61)
        near = min(grid, key=variance)
        best = minimize_scalar(variance, bounds=(near / 1.3, near * 1.3))
        theory.best_k, theory.best_error = float(best.x), math.sqrt(best.fun)
    return theory


@lru_cache(maxsize=16)
def _rates(league: League, alpha: float) -> tuple[float, float]:
    """Pull and jolt at K = 1."""
    win, strengths = WIN_NAMES.index(league.win), first_strengths(league, min(league.players, _SAMPLED_PLAYERS))
    gaps = np.subtract.outer(strengths, strengths)[np.tril_indices(len(strengths), -1)].tolist()
    pull = jolt = 0.0
    for gap in gaps:
        ahead, behind = chances(win, gap)
        stake = step(win, 1, alpha, CAP, gap, 1) - step(win, 1, alpha, CAP, gap, 0)
        pull += stake * (chances(win, gap - 0.005)[1] - chances(win, gap + 0.005)[1]) / 0.01
        jolt += stake**2 * (ahead * behind - league.draws * evenness(ahead) / 4)
    return pull / len(gaps), jolt / len(gaps)
