"""Simulated reference values come from a separate NumPy simulation, and the linearised ones from mpmath."""

import math
from collections import Counter
from itertools import islice

import msgspec
import numpy as np
import pytest
from pytest import approx

from upsilon.analysis.simulation.crosstable import Crosstable, crosstable_test
from upsilon.analysis.simulation.events import league_matches
from upsilon.analysis.simulation.league import demo_matches
from upsilon.analysis.simulation.play import closest_pairs, play_duels, play_race, random_pairs
from upsilon.analysis.simulation.process import Duels
from upsilon.analysis.simulation.report import simulate
from upsilon.analysis.simulation.settings import League
from upsilon.analysis.simulation.strengths import Strengths
from upsilon.analysis.simulation.studies import sweep_k
from upsilon.analysis.simulation.theory import linearised
from upsilon.analysis.simulation.updates import OwnUpdate, uncapped
from upsilon.errors import Refusal
from upsilon.events import Match, flatten
from upsilon.models import MODEL_NAMES, parse_model

SHORT = League(warm_up=500, rounds=3000)


@pytest.mark.parametrize(
    ("k", "error", "decay"), [(4, 18.55, 257), (8, 26.23, 128), (16, 37.09, 64), (32, 52.46, 32), (64, 74.18, 16)]
)
def test_linearised_theory_of_fixed_strengths(k, error, decay):
    theory = linearised(League(), parse_model(f"elo:k={k}"))
    assert (round(theory.error, 2), round(theory.decay_rounds)) == (error, decay)


@pytest.mark.parametrize(
    ("strengths", "tau", "k", "error"),
    [("ou", 100, 58.5, 105.1), ("ou", 400, 31.8, 75.8), ("ou", 1600, 16.6, 54.1), ("jump", 400, 31.8, 75.8)],
)
def test_linearised_best_k(strengths, tau, k, error):
    theory = linearised(League(strengths=strengths, tau=tau), parse_model("elo"))
    assert (round(theory.best_k, 1), round(theory.best_error, 1)) == (k, error)


@pytest.mark.parametrize(
    ("model", "changes"),
    [
        ("elo:k=6,win=normal", {"win": "normal"}),
        ("elo:k=6,update=statistician", {}),
        ("elo:k=6", {"draws": 0.4}),
        ("elo:k=20", {"strengths": "cycle", "tau": 300}),
    ],
)
def test_theory_beyond_plain_elo_matches_simulation(model, changes):
    result = simulate(model, League(warm_up=3000, rounds=10_000, **changes))
    assert result.error == approx(result.theory.error, rel=0.05)


def test_no_theory_is_offered_where_it_does_not_hold():
    for model, league in [("smoothed", League()), ("elo", League(win="cauchy")), ("elo", League(pairing="closest"))]:
        assert linearised(league, parse_model(model)) is None


def test_test_league_at_k_32():
    result = simulate("elo")
    assert result.error == approx(54.8, rel=0.03)
    assert (result.favourite_given, result.favourite_scored) == approx((0.759, 0.738), abs=0.003)
    assert result.calibration.matches == 1_000_000
    assert result.error**2 == approx(result.bias**2 + result.noise**2)


def test_cold_start():
    after = {rounds: simulate("elo", League(warm_up=rounds - 1, rounds=1, runs=200)).error for rounds in (30, 100)}
    assert after == approx({30: 102, 100: 57}, rel=0.03)
    assert 60 < simulate("elo", League(warm_up=300, rounds=300, runs=20)).converged_after < 100


def test_figures_are_those_of_a_plain_loop_over_the_written_matches():
    league = League(players=7, warm_up=3, rounds=40, draws=0.3, seed=5)
    strengths = Strengths(league, None).advance(1)[0]
    ratings, squares, moves = np.zeros(7), [], []
    for number, match in enumerate(league_matches(parse_model("elo"), league), 1):
        one, other = (int(team[0].removeprefix("sim-")) - 1 for team in match["teams"])
        score = (1 + np.sign(match["ranks"][1] - match["ranks"][0])) / 2
        change = 32 * (score - 1 / (1 + 10 ** ((ratings[other] - ratings[one]) / 400)))
        ratings[[one, other]] += change, -change
        moves.append(abs(change))
        if number % 3 == 0:
            squares.append(np.mean((ratings - strengths) ** 2))
    result = simulate("elo", league)
    assert (result.error, result.move) == approx((math.sqrt(np.mean(squares[3:])), np.mean(moves[9:])), abs=1e-4)


@pytest.mark.parametrize("strengths", ["ou", "jump"])
def test_changing_strengths_keep_their_spread_and_forget_in_tau_rounds(strengths):
    path = Strengths(League(strengths=strengths, tau=20), np.random.default_rng(1)).advance(4000)
    assert path.std() == approx(200, rel=0.02)
    assert np.mean(path[20:] * path[:-20]) / path.var() == approx(1 / math.e, abs=0.02)


def test_cycling_strengths_follow_the_sine_across_calls():
    path = Strengths(League(players=4, strengths="cycle", tau=10), None)
    path.advance(7)
    assert path.advance(2)[1] == approx([200 * 2**0.5 * math.sin(math.pi * i / 2 + 0.8) for i in range(1, 5)])


def test_results_follow_the_true_win_function():
    random = np.random.default_rng(0)
    expected, ranks = play_duels(np.full(200_000, 400.0), "cauchy", 0.3, random)
    assert expected[0] == approx(0.8392173416)
    assert np.mean(1 + np.sign(ranks[:, 1].astype(int) - ranks[:, 0])) / 2 == approx(expected[0], abs=0.003)
    assert np.mean(ranks[:, 0] == ranks[:, 1]) == approx(0.3 * 4 * 0.8392 * 0.1608, abs=0.003)
    races = np.array([play_race(np.array([100.0, 0, 300]), random) for _ in range(5000)])
    assert np.mean(races[:, 0] < races[:, 1]) == approx(0.64, abs=0.02)


def test_pairings():
    random, ratings = np.random.default_rng(0), np.array([0, 100, 10, 130, 50])
    counts = Counter(map(tuple, random_pairs(4, 60_000, random).tolist()))
    assert counts == approx({(a, b): 10_000 for b in range(4) for a in range(b)}, rel=0.04)
    for pool in (None, 100):
        assert set(map(tuple, closest_pairs(ratings, 200, random, pool).tolist())) == {(0, 2), (1, 3), (2, 4)}


def test_pairing_the_very_closest_spreads_ratings_out():
    closest, pooled = (simulate("elo", League(pairing="closest", pool=n, warm_up=1000, rounds=500)) for n in (None, 3))
    assert closest.spread > 2 * closest.true_spread
    assert pooled.spread < 1.3 * pooled.true_spread


def test_own_update_rates_as_the_built_in_one():
    own = simulate(OwnUpdate(lambda gap: 32 / (1 + 10 ** (gap / 400))), SHORT)
    assert own.error == approx(simulate("elo", SHORT).error, abs=1e-3)
    assert own.flaw is None


def test_uncapped_update_pays_in_full_and_is_reported_as_too_steep():
    duels = Duels(uncapped(), 2)
    duels.ratings[:] = -400_000_000, 400_000_000
    assert duels.rate(np.array([[0, 1]]), np.array([[1, 2]]), 1).changes["change"][0] == approx(160e6)
    assert "slope" in uncapped().flaw()


def test_an_unbalanced_update_converges_to_the_wrong_ratings():
    result = simulate(OwnUpdate(lambda gap: 16 / (1 + 10 ** (gap / 800))), League(warm_up=3000, rounds=3000))
    assert "balance" in result.flaw
    assert result.spread / result.true_spread == approx(2, rel=0.05)  # its scale is twice the true one
    assert result.converged_after > 100
    assert simulate("constant", SHORT).converged_after is None


@pytest.mark.parametrize(("update", "cause"), [(lambda gap: 1 / gap, "gap of 0"), (lambda gap: math.nan, "finite")])
def test_a_broken_update_is_refused(update, cause):
    with pytest.raises(Refusal, match=cause):
        simulate(OwnUpdate(update), SHORT)


def test_ratings_that_run_away_are_refused_before_they_overflow():
    with pytest.raises(Refusal, match="ran away"):
        simulate(OwnUpdate(lambda gap: 1e9), League(players=2, spread=2000, rounds=1_000_000))


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_every_model_learns_the_league(name):
    assert simulate(name, League(warm_up=100, rounds=100)).favourite_scored > 0.65  # the truth scores 0.75


def test_sweep_finds_the_least_error():
    found = sweep_k("elo", League(strengths="ou", warm_up=1000, rounds=8000), [128, 4, 28])
    assert (found.model, [trial.k for trial in found.trials]) == ("elo:k=28", [4, 28, 128])
    assert found.best.error == approx(76.8, rel=0.04)
    with pytest.raises(Refusal, match="no K"):
        sweep_k("glicko2", SHORT)


def test_a_seed_repeats_and_another_differs():
    first, again, other = (simulate("elo", League(rounds=50, warm_up=0, seed=seed)) for seed in (1, 1, 2))
    assert first == again
    assert first.error != other.error


@pytest.mark.parametrize("changes", [{"players": 1}, {"spread": math.nan}, {"rounds": 10**9}, {"win": "linear"}])
def test_an_unsound_league_is_refused(changes):
    with pytest.raises(Refusal, match=next(iter(changes))):
        simulate("elo", League(**changes))


def test_crosstable_at_half_strength():
    standings = crosstable_test(Crosstable(0.5))
    assert [row.deviation for row in standings] == approx([0.2176, 0.2069, 0.2043], abs=0.003)
    assert [row.spearman for row in standings] == approx([0.944, 0.957, 0.967], abs=0.04)


def test_demo_matches_are_sound_and_repeatable():
    events = list(islice(demo_matches(3, 10, "run"), 3000))
    assert len(set(flatten(msgspec.convert(events, list[Match])).ids)) == 3000
    assert events[:50] == list(islice(demo_matches(3, 10, "run"), 50))
    assert events[0]["id"] == "run-10"
    shapes = {(event["ladder"], len(event["teams"]), len(event["teams"][0])) for event in events}
    assert shapes == {("simulated-duels", 2, 1), ("simulated-teams", 2, 3), ("simulated-races", 6, 1)}
    assert any(event["ranks"] == [1, 1] for event in events)
