"""Whether one strength for each player explains the results."""

import msgspec
import numpy as np
from scipy.special import chdtrc, xlogy

from upsilon.analysis.fitting.likelihood import Likelihood
from upsilon.analysis.fitting.results import Results

_MEETINGS_NEEDED = 5  # of the median pair, for the deviance to follow χ²
_HELD_OUT = 0.1


class Goodness(msgspec.Struct):
    deviance: float
    degrees: int
    p: float | None  # of so large a deviance, if the model were true; null with no degrees of freedom
    reliable: bool  # whether p can be trusted: pairs met often, in independent comparisons
    held_out: int = 0  # comparisons that a second fit did not see; none if they are not independent
    held_out_log_loss: float | None = None  # a coin scores 0.6931


def deviance_test(results: Results, likelihood: Likelihood, strengths: np.ndarray) -> Goodness:
    gaps, deviance = likelihood.design @ strengths, 0.0
    for wins, signed in ((results.wins, gaps), (results.losses, -gaps)):
        deviance += 2 * (xlogy(wins, wins / results.meetings) - wins * likelihood.link.log_chance(signed)).sum()
    degrees = max(len(gaps) - (len(strengths) - len(likelihood.group_sizes)), 0)
    p = float(chdtrc(degrees, max(deviance, 0))) if degrees else None
    reliable = bool(degrees and results.independent and np.median(results.meetings) >= _MEETINGS_NEEDED)
    return Goodness(max(float(deviance), 0.0), degrees, p, reliable)


def held_out_loss(
    results: Results, likelihood: Likelihood, alpha: float, strengths: np.ndarray, random: np.random.Generator
) -> tuple[int, float | None]:
    """Fits nine tenths of the comparisons and scores the rest. Needs a prior, as what is left may be unconnected."""
    whole = (results.wins - results.draws / 2, results.losses - results.draws / 2, results.draws)
    wins, losses, draws = (random.binomial(counts.astype(np.int64), _HELD_OUT) for counts in whole)
    if not (count := int((wins + losses + draws).sum())):
        return 0, None
    won, lost, link = wins + draws / 2, losses + draws / 2, likelihood.link
    rest = likelihood.recounted(results.wins - won, results.losses - lost, alpha)
    gaps = likelihood.design @ rest.maximum(strengths)
    return count, -float((won * link.log_chance(gaps) + lost * link.log_chance(-gaps)).sum()) / count
