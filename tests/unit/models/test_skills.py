"""The Gaussian and Plackett–Luce models. Values are from trueskill 0.4.5, openskill 6.2.0 and mpmath."""

import random
from itertools import permutations

import numpy as np
import pytest
import trueskill
from openskill.models import PlackettLuce
from pytest import approx

from tests.unit.models.arena import DAY, Arena, match
from upsilon.models import parse_model
from upsilon.models.normal import after_draw, after_win

D = (25, 25 / 3)


def believing(spec, beliefs):
    arena = Arena(spec)
    for name, belief in zip("abcdefghijklmnopqrstuvwxyz", beliefs, strict=False):
        arena.put(name, *belief)
    return arena


def after(spec, beliefs, teams="a | b", ranks=None, **fields):
    arena, played = believing(spec, beliefs), match(teams, ranks, **fields)
    arena.rate(played)
    return np.array([arena.belief(name) for team in played["teams"] for name in team])


def near(beliefs, tolerance):
    return approx(np.array(beliefs), abs=tolerance)


@pytest.mark.parametrize(
    ("beliefs", "teams", "ranks", "gaussian", "plackett_luce"),
    [
        (
            [D, D],
            "a | b",
            [1, 2],
            [(29.395832, 7.171476), (20.604168, 7.171476)],
            [(27.635389, 8.065901), (22.364611, 8.065901)],
        ),
        (
            [(30, 4), (20, 6)],
            "a | b",
            [1, 1],
            [(28.158407, 3.613739), (24.142585, 4.592464)],
            [(29.578381, 3.970649), (20.948414, 5.846261)],
        ),
        (
            [(30, 4), (20, 6), (15, 3)],
            "a | b c",
            [1, 2],
            [(31.778838, 3.785463), (15.998580, 5.245963), (13.999066, 2.911341)],
            [(31.022498, 3.968689), (17.699935, 5.816429), (14.424651, 2.978386)],
        ),
        (
            [D, D, D],
            "a | b | c",
            [1, 2, 3],
            [(31.675352, 6.655986), (25, 6.207897), (18.324648, 6.655986)],
            [(27.869049, 8.205243), (25.717262, 8.058224), (21.413689, 8.058224)],
        ),
        (
            [D, (30, 4), (20, 6)],
            "a | b | c",
            [1, 2, 2],
            [(31.154662, 6.256314), (27.284463, 3.528168), (22.917613, 4.459829)],
            [(28.596067, 8.101789), (29.215338, 3.974674), (19.900690, 5.889720)],
        ),
    ],
)
def test_reference_values(beliefs, teams, ranks, gaussian, plackett_luce):
    assert after("gaussian", beliefs, teams, ranks) == near(gaussian, 1e-5)
    assert after("plackett-luce", beliefs, teams, ranks) == near(plackett_luce, 1e-5)


@pytest.mark.parametrize(
    ("spec", "beliefs", "expected", "tolerance"),
    [
        ("gaussian-simple", [D, D], [(29.7015799, 6.88037726), (20.2984201, 6.88037726)], 5e-8),
        ("gaussian-simple", [(20, 4), (30, 3)], [(27.5942897, 2.63253072), (25.7282120, 2.47593705)], 5e-8),
        ("gaussian", [(0, 1), (300, 1)], [(8.24670423, 0.989623702), (291.753296, 0.989623702)], 5e-7),
        ("gaussian", [(-323.263, 2.965), (-48.441, 2.190)], [(-273.060, 2.683), (-75.848, 2.080)], 5e-4),
        ("gaussian:beta=240,tau=10", [(3453, 74), (38, 180)], [(3453, 74.673), (38, 180.278)], 5e-4),
    ],
)
def test_first_beats_second(spec, beliefs, expected, tolerance):
    assert after(spec, beliefs) == near(expected, tolerance)


def test_tied_teams_stand_in_id_order():
    assert after("gaussian", [D, (20, 6), (30, 4)], "a | c | b", [1, 2, 2])[0, 0] == approx(31.144117, abs=1e-5)


def test_draw_margin():
    assert parse_model("gaussian").params()[-1] * 2**0.5 == approx(0.7404665875, abs=1e-10)


def test_far_tails():
    assert after_win(-5, 0) == approx((5.18650396713, 0.967303565383), abs=1e-11)
    assert after_win(-40, 0) == approx((40.0249688472, 0.999377331621), rel=2e-12)
    assert after_win(-1e4, 0)[1] == approx(1 - 1e-8, abs=1e-14)
    assert after_draw(40, 0.1) == approx((-39.9249645305, 0.999387560141), rel=2e-12)
    assert after_draw(-40, 0.1) == approx((39.9249645305, 0.999387560141), rel=2e-12)


def test_draw_without_a_margin_is_the_limit_of_a_small_one():
    beliefs = [(30, 4), (20, 6)]
    limit = after("gaussian:draw=0", beliefs, ranks=[1, 1])
    assert limit == near(after("gaussian:draw=0.001", beliefs, ranks=[1, 1]), 1e-5)


def test_floor_keeps_a_visible_step():
    (mean, sigma), _ = after("gaussian:tau=0", [(45, 0.16), (45, 0.16)])
    assert mean - 45 > 0.03
    assert sigma * parse_model("gaussian").scale == approx(25)


def test_sure_win_does_not_lower_the_rating():
    assert believing("gaussian", [(50, 0.8), (20, 0.8)]).changes(match("a | b"))["a"] >= 0


def test_plackett_luce_forecasts_with_the_chance_of_its_update():
    forecast = believing("plackett-luce:tau=0", [(30, 4), (20, 6)]).forecast("a | b")
    assert forecast.expected[0] == approx(0.745324, abs=5e-7)


@pytest.mark.parametrize("spec", ["gaussian", "gaussian-simple", "plackett-luce"])
def test_drift_adds_its_square_each_day(spec):
    arena = Arena(f"{spec}:drift=5", {"a": 0, "b": 0}, matches=20)
    arena.rate(match("a | b", at=0))
    deviation = arena.deviation("a")
    assert arena.deviation("a", 100) ** 2 == approx(deviation**2 + 2500)
    arena.rate(match("a | b", at=100 * DAY, weight=0))
    tau = getattr(arena.model, "tau", 0) * arena.model.scale
    assert arena.deviation("a") ** 2 == approx(deviation**2 + 2500 + tau**2)


def random_lineup(rng):
    """Players named in listing order, so that we and the packages order tied teams alike."""
    names = iter("abcdefghijklmnopqrstuvwxyz")
    teams = [[next(names) for _ in range(rng.randint(1, 3))] for _ in range(rng.randint(2, 6))]
    beliefs = {name: (rng.uniform(18, 32), rng.uniform(2, 9)) for team in teams for name in team}
    return teams, beliefs


@pytest.mark.parametrize("substitutes", [False, True])
def test_gaussian_agrees_with_trueskill(substitutes):
    # The package's margin for draws takes no account of shares, so those matches are played without one.
    rng, draw = random.Random(3), 0.0 if substitutes else 0.1
    peer = trueskill.TrueSkill(draw_probability=draw, backend="scipy")
    for _ in range(40):
        teams, beliefs = random_lineup(rng)
        ranks = rng.sample(range(9), len(teams)) if substitutes else [rng.randrange(4) for _ in teams]
        shares = {name: rng.uniform(0.3, 1) if substitutes else 1 for name in beliefs}
        groups = [[peer.create_rating(*beliefs[name]) for name in team] for team in teams]
        rated = peer.rate(groups, ranks, [[shares[name] for name in team] for team in teams], min_delta=1e-9)
        ours = after(f"gaussian:draw={draw}", beliefs.values(), teams, ranks, played=shares)
        assert ours == near([(player.mu, player.sigma) for team in rated for player in team], 1e-6)


def test_the_largest_free_for_all_spreads_as_far_as_in_trueskill():
    """The package needs its mpmath backend for this, at 40 digits. Each of 1,999 gaps must pass the draw margin."""
    rated = after("gaussian", [], [[f"p{place}"] for place in range(2000)])
    assert rated[0] == near((617.85529124, 3.73247493), 1e-7)


def by_openskill(teams, beliefs, ranks):
    peer = PlackettLuce()
    rated = peer.rate([[peer.rating(*beliefs[name]) for name in team] for team in teams], list(ranks))
    return [(player.mu, player.sigma) for team in rated for player in team]


def test_plackett_luce_agrees_with_openskill():
    rng = random.Random(4)
    for _ in range(100):
        teams, beliefs = random_lineup(rng)
        ranks = rng.sample(range(1, 9), len(teams))
        assert after("plackett-luce", beliefs.values(), teams, ranks) == near(by_openskill(teams, beliefs, ranks), 1e-9)


@pytest.mark.parametrize(
    ("beliefs", "ranks", "exact"),
    [([(28, 3), (20, 6), (33, 5), (24, 2), (25, 8)], [1, 2, 3, 3, 5], 4), ([D] * 5, [1, 1, 1, 4, 4], 5)],
)
def test_plackett_luce_pays_tied_teams_their_mean_over_the_orders(beliefs, ranks, exact):
    """Below a tie of unequals, their mean odds stand in for the orders, so only the first teams are `exact`."""
    teams, named = [[name] for name in "abcde"], dict(zip("abcde", beliefs, strict=True))
    orders = [o for o in permutations(range(1, 6)) if all(ranks[o[i] - 1] == ranks[i] for i in range(5))]
    means = np.mean([by_openskill(teams, named, order) for order in orders], axis=0)[:, 0]
    ours = after("plackett-luce", beliefs, teams, ranks)[:, 0]
    assert ours[:exact] == approx(means[:exact], abs=1e-9)
    assert ours == approx(means, abs=0.1)
