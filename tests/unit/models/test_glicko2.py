"""Glickman's worked example and variations on it, computed with mpmath."""

import numpy as np
import pytest
from pytest import approx

from tests.unit.models.arena import DAY, Arena, batch_of, match
from upsilon.models.common.table import Table

SCALE = 173.7178


def rated_at(players, idle_periods=None, spec="glicko2"):
    arena = Arena(spec)
    if idle_periods is not None:
        arena.rate(match("a | other", at=-idle_periods * arena.model.period * DAY))
    for name, (rating, rd, *volatility) in zip("abcd", players, strict=False):
        arena.put(name, (rating - 1500) / SCALE, rd / SCALE, *volatility or [0.06])
    return arena


def assert_is(arena, rating, rd, volatility):
    assert (1500 + arena.points("a"), arena.deviation("a")) == approx((rating, rd), abs=1.5e-6)
    assert arena.state("a")[2] == approx(volatility, abs=1e-8)


def test_glickmans_example():
    arena = rated_at([(1500, 200), (1400, 30), (1550, 100), (1700, 300)], idle_periods=1)
    arena.rate(match("c | d | a | b", at=0))
    assert_is(arena, 1464.050671, 151.516524, 0.05999598)


@pytest.mark.parametrize(
    ("periods", "rating", "rd"),
    [(0, 1563.432048, 175.220235), (0.25, 1563.465100, 175.265880), (10, 1564.746050, 177.025785)],
)
def test_one_game_after_time_away(periods, rating, rd):
    arena = rated_at([(1500, 200), (1400, 30)], periods)
    arena.rate(match("a | b", at=0))
    assert_is(arena, rating, rd, 0.05999866)


def test_forecast_uses_both_deviations():
    assert rated_at([(1500, 200), (1400, 30)]).forecast("a | b").expected[0] == approx(0.618797, abs=5e-7)


def test_fifty_upsets_at_once_meet_the_cap():
    arena = rated_at([(1500, 30)], idle_periods=1)
    giants = [f"giant{i}" for i in range(50)]
    for name in giants:
        arena.put(name, 1000 / SCALE, 30 / SCALE)
    arena.rate(match("|".join(["a", *giants]), at=0))
    assert arena.state("a")[2] == 0.1
    assert 0 < arena.points("a") < 400  # uncapped, 53,590


@pytest.mark.parametrize("days_apart", [0, 1, 7])
def test_winning_in_turn_does_not_explode(days_apart):
    arena, count = Arena("glicko2"), 250_000
    table = Table.of_equal_teams(np.tile([[[0], [1]]], (count, 1, 1)), np.tile([[1, 2], [2, 1]], (count // 2, 1)))
    table.matches["at"] = np.arange(count) * float(days_apart * DAY)
    batch = batch_of([match("a | b")])
    batch.table, batch.names = table, batch.names.take(table.seats["player"])
    arena.rate_batch(batch)
    assert all(abs(arena.points(name)) < 25 and arena.state(name)[2] <= 0.1 for name in "ab")


def test_search_for_a_wild_volatility_ends():
    arena = rated_at([(879.06, 280.05, 1.0902), (1462, 247.7)], idle_periods=1)
    assert 0 < arena.changes(match("a | b", at=0))["a"] < 600e6
    assert arena.state("a")[2] == 0.1
