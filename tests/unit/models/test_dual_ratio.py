"""Exact fractions, worked from Jones's two principles."""

import random

import pytest
from pytest import approx

from tests.unit.models.arena import Arena, match, random_matches
from upsilon.models.dual_ratio import expectancy, performance


def duel(first, second, spec="dual-ratio"):
    arena = Arena(spec)
    arena.put("a", first)
    arena.put("b", second)
    return arena


def test_performance():
    assert [performance(0.6, 1, 3), performance(0.6, 3, 1)] == approx([0.2, 13 / 15])
    assert performance(0.5, 3 + 0.5, 0 + 0.5) == approx(13 / 14)


@pytest.mark.parametrize(
    ("old", "opposition", "scores", "new"),
    [
        (0.5, 0.5, (1, 0), 6 / 11),
        (0.4, 0.6, (1, 0), 9 / 20),
        (0.4, 0.6, (0.5, 0.5), 51 / 125),
        (0.45, 0.5, (5, 0), 7 / 11),
        (0.95, 0.95, (0, 1), 19 / 22),
        (0.95, 0.95, (1, 0), 21 / 22),
        (0.8, 0.6, (1, 0), 35 / 43),
        (0.6, 0.8, (0, 1), 16 / 29),
    ],
)
def test_established_rating(old, opposition, scores, new):
    # Without `series`, scores only say who won.
    for spec, factor in [("dual-ratio:series=true", 1), ("dual-ratio", 7)][: 2 if sum(scores) == 1 else 1]:
        arena = duel(old, opposition, spec)
        arena.rate({"teams": [["a"], ["b"]], "scores": [factor * score for score in scores]})
        assert arena.state("a")[0] == approx(new, abs=1e-14)
        assert arena.points("a") == approx(1000 * (new - 0.5), abs=1e-6)


def test_forecast_averages_the_two_expectancies():
    assert [expectancy(0.8, 0.6), expectancy(0.6, 0.8)] == approx([2 / 3, 3 / 7])
    assert duel(0.8, 0.6).forecast("a | b").expected[0] == approx(13 / 21)


def test_narrow_series_win_costs_the_favourite_nothing():
    assert duel(0.9, 0.2, "dual-ratio:series=true").changes(match("a | b", scores=[3, 2])) == {"a": 0, "b": 0}


def test_ratings_stay_between_zero_and_one():
    arena = Arena("dual-ratio:sample=0.01,series=true,home=900", leavers_lose=False)
    changes = arena.rate(*random_matches(random.Random(2), 2000)).changes
    assert 499e6 < abs(changes["before"] + changes["change"]).max() < 500e6
