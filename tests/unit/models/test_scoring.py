import math

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit, ndtri

from tests.unit.models.arena import Arena, match
from upsilon.calibration import SUM_COUNT, Sum, bin_sums, summarise
from upsilon.models import parse_model
from upsilon.models.common.scoring import score_match, score_pair
from upsilon.models.common.table import Table
from upsilon.models.common.track import Track

EXAMPLE = [(0.55, 1), (0.65, 0), (0.65, 1), (0.75, 0.5), (0.85, 1), (0.95, 0)]


def sums_of(pairs):
    sums = [0.0] * SUM_COUNT
    for chance, score in pairs:
        score_match(sums, score_pair(sums, chance, score, 1.0))
    return sums


@pytest.mark.parametrize("pairs", [EXAMPLE, [(1 - chance, 1 - score) for chance, score in EXAMPLE]])
def test_reference_values_from_either_side(pairs):
    sums = sums_of(pairs)
    found = summarise(sums)
    assert (found.brier, found.log_loss, found.ece, found.z) == approx(
        (0.289166667, 1.01228024, 0.35, 2.10371598), abs=5e-9
    )
    assert [sums[Sum.Z_OBSERVED], sums[Sum.Z_EXPECTED], sums[Sum.Z_VARIANCE]] == approx([1.35, 2.27, 0.19125])
    assert [cell.count for cell in found.bins] == [0, 1, 0, 2, 0, 1, 0, 1, 0, 1]


def test_coin():
    found = summarise(sums_of([(0.5, 1), (0.5, 0)]))
    assert (found.brier, found.log_loss, found.z) == (0.25, approx(0.693147, abs=5e-7), None)


def test_impossible_result_costs_a_finite_loss():
    assert summarise(sums_of([(1.0, 0), (0.0, 1)])).log_loss == approx(-math.log(1e-12))


def test_nothing_scored_gives_no_statistics():
    found = summarise(sums_of([]))
    assert {found.log_loss, found.brier, found.ece, found.ece_floor, found.z} == {None}


def test_perfect_forecaster_scores_the_floor_and_a_standard_z():
    rng = np.random.default_rng(5)
    chances = rng.uniform(0.5, 1, (300, 100))
    scores = (rng.random(chances.shape) < chances) * 1.0
    runs = [summarise(sums_of(zip(*run, strict=True))) for run in zip(chances.tolist(), scores.tolist(), strict=True)]
    assert np.mean([run.ece for run in runs]) == approx(0.098, rel=0.05)
    assert np.mean([run.ece_floor for run in runs]) == approx(0.098, rel=0.05)
    assert (np.mean([run.z for run in runs]), np.std([run.z for run in runs])) == approx((0, 1), abs=0.15)


@pytest.mark.parametrize(("count", "floor"), [(1000, 0.032), (10_000, 0.010)])
def test_floor_falls_with_more_matches(count, floor):
    chances = np.linspace(0.5, 1, count).tolist()
    assert summarise(sums_of((chance, 1) for chance in chances)).ece_floor == approx(floor, rel=0.05)


def league_calibration(k, unscored_rounds, rounds, rng):
    """100 players of fixed strengths, with deviation 200. A round is 50 random matches."""
    strengths, track = 200 * ndtri((np.arange(100) + 0.5) / 100), Track(parse_model(f"elo:k={k}"))
    rows = track.new_rows(100)
    for count in (50 * unscored_rounds, 50 * rounds):
        track.sums[:] = 0
        first = rng.integers(100, size=count)
        second = (first + rng.integers(1, 100, count)) % 100
        won = rng.random(count) < expit((strengths[first] - strengths[second]) * math.log(10) / 400)
        table = Table.of_equal_teams(np.stack([first, second], 1)[..., None], np.stack([2 - won, 1 + won], 1))
        track.rate(table, rows, np.zeros(2 * count), np.zeros(2 * count))
    return track.sums


def given_and_scored(sums):
    cells = np.sum(bin_sums(sums), axis=0)
    return cells[1] / cells[0], cells[2] / cells[0]


@pytest.mark.parametrize(("k", "z"), [(8, 1.6), (16, 3.3), (32, 6.6), (64, 13.2)])
def test_healthy_elo_is_over_confident(k, z):
    sums = league_calibration(k, 5000, 20_000, np.random.default_rng(12))
    assert summarise(sums).z / 10 == approx(z, abs=0.3)  # z is quoted for a hundredth of these matches
    if k == 32:
        assert given_and_scored(sums) == approx((0.759, 0.738), abs=0.003)


def test_cold_start_is_under_confident():
    rng = np.random.default_rng(13)
    sums = sum(league_calibration(32, 0, 20, rng) for _ in range(200))
    assert given_and_scored(sums) == approx((0.595, 0.675), abs=0.004)


def test_listing_the_winner_first_does_not_show_in_the_bins():
    arena = Arena("elo", {"a": 100, "c": 100})
    arena.rate(match("a | b"), match("d | c"), match("e | f"), match("h | g"))
    cells = [cell for cell in arena.calibration().bins if cell.count]
    assert [(cell.low, cell.count, cell.observed) for cell in cells] == [(0.5, 2, 0.5), (0.6, 2, 0.5)]


def test_even_match_is_seen_from_the_smaller_id():
    arena = Arena("elo")
    arena.rate(match("b | a"))
    assert arena.calibration().bins[0].observed == 0


def test_free_for_all_counts_as_one_match_of_weighted_pairs():
    arena = Arena("elo", {"a": 400, "b": 0, "c": 0})
    arena.rate(match("b | a | c"))
    found = arena.calibration()
    assert (found.matches, found.bins[0].count, found.bins[8].count) == approx((1, 1 / 3, 2 / 3))
    assert found.log_loss == approx(-math.log(1 / 11 * 10 / 11 * 1 / 2) / 3)
    assert arena.track.sums[Sum.Z_VARIANCE] == approx(2 / 3 * (9 / 11) ** 2 * 10 / 121)
