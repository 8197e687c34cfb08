"""How well forecasts came true: the layout of a track's running sums, and the statistics that they give."""

import math
from collections.abc import Sequence
from enum import IntEnum

import msgspec


class Sum(IntEnum):
    MATCHES = 0
    LOG_LOSS = 1
    BRIER = 2
    Z_OBSERVED = 3
    Z_EXPECTED = 4
    Z_VARIANCE = 5
    SURPRISES = 6  # matches at which LATEST_LOSS stood far above RECENT_LOSS
    # These four fade, so they are no counters.
    RECENT_LOSS = 7
    LATEST_LOSS = 8
    DRAWS = 9
    EVENNESS = 10


BINS = len(Sum)  # then for each bin: Σ1, Σp, ΣS and Σp(1 − p)
BIN_COUNT = 10
SUM_COUNT = BINS + 4 * BIN_COUNT


class Bin(msgspec.Struct):
    """The favourites that were given a chance from `low` to `high`. `noise` is the standard error of `observed`."""

    low: float
    high: float
    count: float
    predicted: float | None
    observed: float | None
    noise: float | None


class Calibration(msgspec.Struct):
    """Statistics are null until a match has been scored. `ece_floor` is the ECE that a perfect forecaster would get."""

    matches: int
    log_loss: float | None
    recent_log_loss: float | None
    brier: float | None
    ece: float | None
    ece_floor: float | None
    z: float | None
    bins: list[Bin]


def bin_sums(sums: Sequence[float]) -> list[Sequence[float]]:
    return [sums[cell : cell + 4] for cell in range(BINS, SUM_COUNT, 4)]


def summarise(sums: Sequence[float]) -> Calibration:
    def ratio(total: float, count: float = sums[Sum.MATCHES]) -> float | None:
        return total / count if count else None

    cells = bin_sums(sums)
    return Calibration(
        matches=int(sums[Sum.MATCHES]),
        log_loss=ratio(sums[Sum.LOG_LOSS]),
        recent_log_loss=sums[Sum.RECENT_LOSS] if sums[Sum.MATCHES] else None,
        brier=ratio(sums[Sum.BRIER]),
        ece=ratio(sum(abs(observed - predicted) for _, predicted, observed, _ in cells)),
        ece_floor=ratio(sum(math.sqrt(2 * variance / math.pi) for *_, variance in cells)),
        z=ratio(sums[Sum.Z_EXPECTED] - sums[Sum.Z_OBSERVED], math.sqrt(sums[Sum.Z_VARIANCE])),
        bins=[
            Bin(
                (BIN_COUNT + i) / (2 * BIN_COUNT),
                (BIN_COUNT + i + 1) / (2 * BIN_COUNT),
                n,
                ratio(p, n),
                ratio(s, n),
                ratio(math.sqrt(v), n),
            )
            for i, (n, p, s, v) in enumerate(cells)
        ],
    )
