"""How well models would have forecast a history, each match being forecast before it is rated."""

import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import NamedTuple

import msgspec
import numpy as np

from upsilon.analysis.history import History
from upsilon.analysis.ratings import new_ladder, play
from upsilon.calibration import Bin, summarise
from upsilon.errors import Refusal
from upsilon.models import parse_model
from upsilon.models.common.compiled import kernel
from upsilon.models.common.table import starts

SCORED_SHARE = 0.3
_CLIP = 1e-6
_FEWEST_FOR_INTERVAL = 10


class Score(msgspec.Struct):
    """`difference` is this model's log loss less the best one's, and `interval` holds it with 95% confidence."""

    model: str
    matches: int
    log_loss: float
    brier: float
    accuracy: float
    difference: float
    interval: tuple[float, float] | None
    ece: float | None
    ece_floor: float | None
    bins: list[Bin]


class Trial(NamedTuple):
    """One model's record over the scored matches."""

    model: str
    losses: np.ndarray  # by match
    brier: float
    accuracy: float
    sums: np.ndarray  # as a track's

    def against(self, other: "Trial") -> Score:
        calibration, gaps = summarise(self.sums.tolist()), self.losses - other.losses
        return Score(
            self.model,
            len(self.losses),
            float(self.losses.mean()),
            self.brier,
            self.accuracy,
            float(gaps.mean()),
            None if self is other else interval_of_mean(gaps),
            calibration.ece,
            calibration.ece_floor,
            calibration.bins,
        )


def first_scored(history: History, share: float) -> int:
    if not 0 < share <= 1:
        raise Refusal(f"the share of matches to score must be above 0 and at most 1, and not {share:g}")
    # In whole numbers, since 0.7 * 10 and 7 need not agree in doubles.
    return min(len(history) * round((1 - share) * 10**9) // 10**9, len(history) - 1)


def backtest(history: History, models: Sequence[str], share: float = SCORED_SHARE) -> list[Score]:
    """The models' scores on the last `share` of the matches, best first."""
    specs, start = list(dict.fromkeys(parse_model(model).spec for model in models)), first_scored(history, share)
    if not specs:
        raise Refusal("a backtest needs a model")
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        trials = list(threads.map(lambda spec: try_model(history, spec, start, len(history)), specs))
    trials.sort(key=lambda trial: trial.losses.mean())
    return [trial.against(trials[0]) for trial in trials]


def try_model(history: History, model: str, start: int, stop: int) -> Trial:
    """Rates the matches before `stop`, and scores those from `start`."""
    ladder = new_ladder(history, model)
    earlier, scored = history.table.split([0, start, stop])
    for _ in play(ladder, earlier):
        pass
    before = ladder.published.sums.copy()
    parts = [_measure(part.matches, part.teams, rated.pairs) for part, rated in play(ladder, scored, with_pairs=True)]
    losses, briers, hits = np.concatenate(parts, axis=1)
    return Trial(model, losses.copy(), float(briers.mean()), float(hits.mean()), ladder.published.sums - before)


def interval_of_mean(values: np.ndarray) -> tuple[float, float] | None:
    """At 95%, from the means of runs of matches, since neighbours share players and so are not independent."""
    if len(values) < _FEWEST_FOR_INTERVAL:
        return None
    count = min(len(values), max(30, math.isqrt(len(values))))
    mean, firsts = float(values.mean()), np.arange(count) * len(values) // count
    error = math.sqrt((np.add.reduceat(values - mean, firsts) ** 2).sum() * count / (count - 1)) / len(values)
    # Student's quantile by its series, which is within 0.01 from 9 degrees of freedom on.
    reach = error * (1.96 + 2.372 / (count - 1) + 2.823 / (count - 1) ** 2)
    return mean - reach, mean + reach


def predictions(history: History, model: str) -> Iterator[tuple[str, str, int, int, float]]:
    """For each pair of teams in every match: the id, the model, their indexes as listed, and the first's chance."""
    ladder, done = new_ladder(history, model), 0
    for part, rated in play(ladder, history.table, with_pairs=True):
        counts = part.matches["teams"]
        owners = np.repeat(np.arange(len(counts)), part.pair_counts())
        pairs = np.concatenate(list(map(_pairs_of, counts.tolist())), axis=1) + starts(counts)[owners]
        a, b = part.teams["listed"][pairs]
        columns = np.minimum(a, b), np.maximum(a, b), np.where(a < b, rated.pairs, 1 - rated.pairs)
        order = np.lexsort((columns[1], columns[0], owners))
        ids, spec = history.ids[done : (done := done + len(counts))], ladder.head.rules.model
        for owner, first, second, chance in zip(
            *(column[order].tolist() for column in (owners, *columns)), strict=True
        ):
            yield ids[owner], spec, first, second, chance


@lru_cache(maxsize=128)
def _pairs_of(teams: int) -> np.ndarray:
    return np.array(np.triu_indices(teams, 1))


@kernel
def _measure(matches: np.ndarray, teams: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """The log loss, Brier score and accuracy of each match: their means over its pairs of teams."""
    measures, first, pair = np.zeros((3, len(matches))), 0, 0
    for index in range(len(matches)):
        end = first + matches[index]["teams"]
        weight = 2 / ((end - first) * (end - first - 1))
        for a in range(first, end):
            for b in range(a + 1, end):
                p = min(max(chances[pair], _CLIP), 1 - _CLIP)
                y = 0.5 if teams[a]["rank"] == teams[b]["rank"] else 1.0 * (teams[a]["rank"] < teams[b]["rank"])
                measures[0, index] -= weight * (y * math.log(p) + (1 - y) * math.log(1 - p))
                measures[1, index] += weight * (p - y) ** 2
                measures[2, index] += weight * (y if p > 0.5 else 1 - y if p < 0.5 else 0.5)
                pair += 1
        first = end
    return measures
