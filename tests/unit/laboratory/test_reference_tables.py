"""The simulated reference tables at full length. Their values come from a separate NumPy simulation."""

import numpy as np
import pytest
from pytest import approx

from upsilon.analysis.simulation.crosstable import Crosstable, crosstable_test
from upsilon.analysis.simulation.report import simulate
from upsilon.analysis.simulation.settings import League
from upsilon.analysis.simulation.studies import smoothing_models, sweep_k
from upsilon.analysis.tournaments.merit import Belief, format_merit

pytestmark = pytest.mark.long
KS = (8, 12, 16, 18, 20, 24, 28, 32, 36, 40, 48, 56, 64, 96, 128)


def changing(strengths, tau):
    return League(strengths=strengths, tau=tau, warm_up=2000, rounds=40_000)


@pytest.mark.parametrize(("k", "error"), [(4, 18.6), (8, 26.4), (16, 37.8), (32, 54.8), (64, 81.0)])
def test_fixed_strengths(k, error):
    result = simulate(f"elo:k={k}", League(runs=8))
    print(k, result.error)
    assert result.error == approx(error, rel=0.03)


@pytest.mark.parametrize(
    ("strengths", "tau", "errors"),
    [
        ("ou", 100, [105.8, 107.3, 117.2]),
        ("ou", 400, [76.8, 77.4, 81.4]),
        ("ou", 1600, [55.0, 55.2, 56.7]),
        ("jump", 400, [75.7, 76.2, 80.2]),
        ("cycle", 100, [77.2, 77.3, 81.1]),
    ],
)
def test_smoothing_never_beats_the_best_plain_elo(strengths, tau, errors):
    sweeps = [sweep_k(model, changing(strengths, tau), KS).best for model in smoothing_models([0.5, 0.9, 0.3])]
    print(strengths, tau, [(best.k, round(best.error, 1)) for best in sweeps])
    assert [best.error for best in sweeps[:3]] == approx(errors, rel=0.03)
    assert min(best.error for best in sweeps[1:]) > 0.998 * sweeps[0].error


def test_capped_statistician_is_no_different():
    assert simulate("elo:k=24,update=statistician", changing("ou", 400)).error == approx(76.6, rel=0.03)


def test_smoothing_helps_at_the_same_k_when_strengths_are_fixed():
    assert simulate("smoothed:smoothing=0.9,hold=false").error == approx(48.4, rel=0.03)


def test_smoothing_calms_the_display():
    plain = simulate("elo:k=28", changing("ou", 400))
    calm = simulate("smoothed:k=32,smoothing=0.8,hold=false", changing("ou", 400))
    print(plain.move, calm.move, calm.error / plain.error)
    assert (plain.move, calm.move) == approx((9.9, 3.6), rel=0.03)
    assert calm.error / plain.error == approx(1.03, abs=0.01)


@pytest.mark.parametrize(
    ("strength", "deviations", "correlations"),
    [(0.5, [0.2176, 0.2069, 0.2043], [0.944, 0.957, 0.967]), (0.3, [0.2288, 0.2302, 0.2273], [0.871, 0.867, 0.896])],
)
def test_crosstable(strength, deviations, correlations):
    runs = [crosstable_test(Crosstable(strength, seed=seed)) for seed in range(4)]
    means = np.mean([[(row.deviation, row.spearman) for row in run] for run in runs], axis=0)
    print(strength, means.round(4).tolist())
    assert means[:, 0] == approx(deviations, abs=0.003)
    assert means[:, 1] == approx(correlations, abs=0.04)


@pytest.mark.parametrize(
    ("format", "players", "chance"),
    [("knockout", 8, 0.485), ("knockout", 16, 0.413), ("round-robin", 8, 0.539), ("round-robin", 16, 0.542)],
)
def test_chance_that_the_winner_is_the_best(format, players, chance):
    merit = format_merit([0] * players, format, belief=Belief(trials=400_000))
    print(format, players, merit)
    assert merit.winner_best == approx(chance, abs=0.003)
