"""Win functions, updates and teams. The values were computed with mpmath at 40 digits."""

import math
from itertools import permutations

import pytest
from pytest import approx
from scipy.optimize import brentq

from tests.unit.models.arena import Arena, match
from upsilon.errors import Refusal
from upsilon.models import parse_model
from upsilon.models.common.win import CAP, LOGISTIC, NORMAL, WIN_NAMES, Q, chances, check_update, step


def win_function(win):
    return lambda gap: chances(win, gap)[0]


def upsilon(k=32, alpha=0, cap=CAP):
    return lambda gap: step(LOGISTIC, k, alpha, cap, gap, 1)


@pytest.mark.parametrize(
    ("name", "values", "chained"),
    [
        ("logistic", (0.6400649998, 0.9090909091, 9.999900001e-6), 0.8),
        ("normal", (0.6408504011, 0.9254800769, 2.703521989e-13), 0.805506),
        ("cauchy", (0.6351570784, 0.8392173416, 0.03506011223), 0.772814),
        ("laplace", (0.6250528953, 0.8418861170, 0.001581138830), 0.777778),
    ],
)
def test_win_function(name, values, chained):
    win = win_function(WIN_NAMES.index(name))
    assert [win(gap) for gap in (100, 400, -2000)] == approx(values, rel=5e-10, abs=0)
    assert win(2 * brentq(lambda gap: win(gap) - 2 / 3, 0, 400)) == approx(chained, abs=5e-7)
    assert (win(1e-4) - win(-1e-4)) / 2e-4 == approx(Q / 4, rel=1e-6)
    arena = Arena(f"elo:win={name}", {"a": 100, "b": 400, "c": -2000})
    assert [arena.forecast(f"{player} | z").expected[0] for player in "abc"] == approx(values, rel=5e-10, abs=0)


def test_far_tail_is_not_rounded_to_zero():
    assert 0 < chances(NORMAL, 2500)[1] == chances(NORMAL, -2500)[0] < 1e-17


@pytest.mark.parametrize(
    ("spec", "alpha", "cap", "gains", "draw"),
    [
        ("elo", 0, CAP, (31.68316832, 24.31190165, 16, 7.688098347, 0.3168316832), -8.311901653),
        (None, 0.5, math.inf, (160, 28.45247056, 16, 8.997461203, 1.6), -9.727504679),
        ("elo:update=statistician", 0.5, CAP, (55.10503645, 28.45247056, 16, 8.997461203, 0.5510503645), -9.727504679),
    ],
)
def test_update_function(spec, alpha, cap, gains, draw):
    gaps = (-800, -200, 0, 200, 800)
    assert list(map(upsilon(32, alpha, cap), gaps)) == approx(gains, rel=5e-10)
    assert step(LOGISTIC, 32, alpha, cap, 200, 0.5) == approx(draw, rel=5e-10)
    for model in (spec, f"elo:update=mathematician,alpha={alpha}") if spec else ():
        assert [Arena(model, {"a": gap}).changes(match("a | b"))["a"] / 1e6 for gap in gaps] == approx(gains, abs=6e-7)
        assert Arena(model, {"a": 200}).changes(match("a | b", [1, 1]))["a"] == round(draw * 1e6)


def test_slopes_and_bounds():
    logistic = win_function(LOGISTIC)
    assert check_update(logistic, upsilon()) == approx(0.04605, abs=5e-6)
    # The grid's step of one point falls just short of the steepest slope, which is at the cap.
    assert check_update(logistic, upsilon(alpha=0.5)) == approx(0.14562827, rel=2e-3)
    capped, uncapped = upsilon(alpha=0.5), upsilon(alpha=0.5, cap=math.inf)
    assert (capped(-400) - capped(-400 + 1e-5)) / 1e-5 == approx(0.14562827, abs=1e-8)
    assert capped(-1e5) == approx(55.65608682, abs=5e-9)
    assert (uncapped(-1069.401) - uncapped(-1069.399)) / 0.002 == approx(1, abs=2e-5)
    assert parse_model("elo:k=1").max_weight() == approx(694.871171, rel=1e-5)


@pytest.mark.parametrize("win", WIN_NAMES)
@pytest.mark.parametrize("update", ["physicist", "statistician"])
def test_check_passes_sound_pairs(win, update):
    assert parse_model(f"elo:win={win},update={update}").max_weight() > 1


@pytest.mark.parametrize(
    ("win", "update", "condition"),
    [
        (LOGISTIC, upsilon(k=700), r"slope.*1\.00738"),
        (LOGISTIC, upsilon(alpha=0.5, cap=math.inf), "slope"),
        (LOGISTIC, lambda gap: chances(LOGISTIC, gap)[1] * 32 * math.exp(-((gap / 400) ** 2)), "must fall"),
        (NORMAL, upsilon(), "balance"),
    ],
)
def test_check_names_the_condition_and_gap_that_fail(win, update, condition):
    with pytest.raises(Refusal, match=rf"{condition}.*gap of -?\d+"):
        check_update(win_function(win), update)


@pytest.mark.parametrize(
    "spec",
    [
        "elo:k=700",
        "elo:update=mathematician",
        "elo:update=mathematician,alpha=-5",
        "elo:alpha=0.2",
        "elo:kay=3",
        "smoothed:smoothing=1",
        "football:k=400",
        "gaussian:beta=0",
        "gaussian:sigma=nan",
        "gaussian-simple:beta=4",
        "glicko2:volatility=0.5",
        "dual-ratio:sample=0",
    ],
)
def test_unsound_options_are_refused(spec):
    with pytest.raises(Refusal, match=spec):
        parse_model(spec)


@pytest.mark.parametrize(
    ("points", "teams", "ranks", "changes"),
    [
        ([200, 0], "a | b", [1, 2], [7688098, -7688098]),
        ([100, -20, 50, 0, -80], "a b | c d e", [1, 2], [16455817, 16455816, -10970545, -10970544, -10970544]),
        ([0, 200, -100, 50], "a | b | c | d", [1, 2, 2, 4], [18038881, -8662959, 7386351, -16762273]),
        ([0, 123_500], "a | b", [1, 2], [32e6, -32e6]),
        ([0] * 5, "a | b | c | d | e", [1, 1, 3, 4, 5], [12e6, 12e6, 0, -8e6, -16e6]),
        ([0] * 5, "a b | c d e", [1, 2], [19.2e6, 19.2e6, -12.8e6, -12.8e6, -12.8e6]),
    ],
)
def test_changes_in_micro_points(points, teams, ranks, changes):
    arena = Arena("elo", dict(zip("abcde", points, strict=False)))
    assert list(arena.changes(match(teams, ranks)).values()) == changes
    assert math.isfinite(arena.calibration().log_loss)


def test_tied_equals_lose_alike_in_every_listing():
    for order in permutations("abcde"):
        changes = Arena("elo").changes(match("|".join(order), [1 if name == "a" else 2 for name in order]))
        assert changes == {"a": 16e6} | dict.fromkeys("bcde", -4e6)


def test_half_points_are_kept():
    assert Arena("elo:k=25").changes(match("a | b")) == {"a": 12.5e6, "b": -12.5e6}


def test_home_acts_on_the_update_and_is_not_stored():
    assert Arena("elo:home=200").changes(match("a | b", home=0)) == {"a": 7688098, "b": -7688098}


def test_total_is_split_by_share():
    # Sizes 1.5 and 1 move 2 · 1.5/2.5 · 16 points.
    assert Arena("elo").changes(match("a b | c", played={"b": 0.5})) == {"a": 12.8e6, "b": 6.4e6, "c": -19.2e6}


def test_loss_through_the_floor_is_booked():
    arena = Arena("elo", {"a": 105 - 1500, "b": 105 - 1500}, floor=100)
    arena.rate(match("a | b"))
    assert (arena.points("a") + 1500, arena.points("b") + 1500) == (121, 100)
    assert arena.ladder.head.books == {"floor": 11e6}


def test_newcomers_larger_k_is_booked():
    arena = Arena("elo", provisional_matches=1, provisional_factor=2)
    arena.rate(match("old | other", [1, 1]))
    assert arena.changes(match("new | old")) == {"new": 32e6, "old": -16e6}
    assert arena.ladder.head.books == {"provisional": 16e6}
