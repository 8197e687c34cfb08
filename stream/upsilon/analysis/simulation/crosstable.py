"""Jones's crosstable test, as we read it: how near a system's expectancies come to a table of true chances.

Players stand in a true order. The stronger of two wins with chance s + (1 − s)·U, with U drawn once for the pair,
so no rating can explain all of the table. Only the opening of Jones's chapter "A Test" was available to us.
"""

from collections.abc import Sequence
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta
from scipy.stats import spearmanr

from upsilon.analysis.bounds import checked
from upsilon.analysis.simulation.process import Duels
from upsilon.analysis.simulation.report import Advance
from upsilon.models import parse_model
from upsilon.models.common.compiled import kernel
from upsilon.models.common.table import Table
from upsilon.models.dual_ratio import DualRatio, expectancy
from upsilon.models.scale import LEVEL

MODELS = ("dual-ratio:sample=50", "elo:k=16", "elo:k=12")
_CHECKS = 20


class Crosstable(msgspec.Struct, frozen=True):
    strength: Annotated[float, Meta(ge=0, le=1)] = 0.5  # s, the strength component
    players: Annotated[int, Meta(ge=3, le=2000)] = 800
    rounds: Annotated[int, Meta(ge=1, le=1_000_000)] = 1000  # each pairs all players at random
    seed: Annotated[int, Meta(ge=0)] = 0


class Check(msgspec.Struct):
    rounds: int
    deviation: float  # the root mean square of expectancy less true chance, over ordered pairs
    spearman: float  # of the ratings with the true order


class Standing(msgspec.Struct):
    model: str
    deviation: float
    spearman: float
    floor: float  # the deviation that the random component leaves to any rating
    curve: list[Check]


def crosstable_test(
    table: Crosstable, models: Sequence[str] = MODELS, advance: Advance = lambda _: None
) -> list[Standing]:
    """Every model rates the same matches. `advance` is told of each round played."""
    table = checked(table)
    random, count = np.random.default_rng(table.seed), table.players
    # Players are numbered from the strongest, so the upper triangle has the stronger player's chances.
    truth = table.strength + (1 - table.strength) * random.random((count, count))
    ladders = [Duels(parse_model(model), count) for model in models]
    curves: list[list[Check]] = [[] for _ in models]
    checks = set(np.geomspace(1, table.rounds, _CHECKS).round().astype(int).tolist())
    for played in range(1, table.rounds + 1):
        pairs = np.sort(random.permutation(count)[: count // 2 * 2].reshape(-1, 2))
        upset = random.random(len(pairs)) >= truth[pairs[:, 0], pairs[:, 1]]
        for duels, curve in zip(ladders, curves, strict=True):
            duels.rate(pairs, np.column_stack([1 + upset, 2 - upset]), 1)
            if played in checks:
                curve.append(_check(duels, truth))
        advance(1)
    floor = (1 - table.strength) / 12**0.5
    return [
        Standing(duels.track.model.spec, curve[-1].deviation, curve[-1].spearman, floor, curve)
        for duels, curve in zip(ladders, curves, strict=True)
    ]


def _check(duels: Duels, truth: np.ndarray) -> Check:
    stronger, weaker = np.triu_indices(len(truth), 1)
    chance, (ahead, behind) = truth[stronger, weaker], _expectancies(duels, stronger, weaker)
    deviation = np.sqrt((np.square(ahead - chance) + np.square(behind - (1 - chance))).mean() / 2)
    spearman = spearmanr(duels.ratings, -np.arange(len(truth))).statistic if np.ptp(duels.ratings) else 0
    return Check(duels.round, float(deviation), float(spearman))


def _expectancies(duels: Duels, one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each side. Dual Ratio is judged by Jones's own two, which unlike its forecasts need not sum to 1."""
    if isinstance(duels.track.model, DualRatio):
        levels = duels.track.state(duels.rows)[:, LEVEL]
        return _raw_expectancies(levels[one], levels[other]), _raw_expectancies(levels[other], levels[one])
    table = Table.of_equal_teams(np.column_stack([one, other])[:, :, None])
    idle = np.zeros(len(table.seats))
    forecast = duels.track.forecast(table, duels.rows, idle, idle + duels.round)
    return forecast, 1 - forecast


@kernel
def _raw_expectancies(ratings: np.ndarray, opposition: np.ndarray) -> np.ndarray:
    return np.array([expectancy(ratings[pair], opposition[pair]) for pair in range(len(ratings))])
