"""What `adaptive` learns, and how well it forecasts. tests/unit/models has what it shares with other models."""

import json
import math
import random
from functools import cache
from itertools import combinations
from statistics import fmean

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit

from tests.shared import SETS, data_file, read_set
from tests.unit.models.arena import DAY, Arena, batch_of, match, random_matches
from upsilon.models.common.table import Table


def log_loss(matches, arena=None, scored_from=0.7):
    """The mean over the later matches of the mean over each one's pairs of teams."""
    batch = batch_of(matches)
    chances, ranks = iter((arena or Arena("adaptive")).rate_batch(batch).pairs.tolist()), batch.table.teams["rank"]
    ranks, losses = iter(ranks.tolist()), []
    for fields in matches:
        pairs = []
        for first, second in combinations([next(ranks) for _ in fields["teams"]], 2):
            p, y = min(max(next(chances), 1e-6), 1 - 1e-6), (first < second) + (first == second) / 2
            pairs.append(-y * math.log(p) - (1 - y) * math.log(1 - p))
        losses.append(fmean(pairs))
    return fmean(losses[int(len(losses) * scored_from) :])


@cache
def real_loss(name):
    return log_loss(read_set(name))


def best_peer(name):
    return json.loads(data_file("baselines.json").read_text())[name]["best_tuned"]


def duels(count, players=40, drift=0.0, seed=1):
    """Yields two players and the first one's true lead in logits. Skills keep a deviation of 0.7."""
    rng = random.Random(seed)
    skills = [rng.gauss(0, 0.7) for _ in range(players)]
    for _ in range(count):
        a, b = rng.sample(range(players), 2)
        skills[a] = skills[a] * math.sqrt(1 - drift) + rng.gauss(0, 0.7 * math.sqrt(drift))
        yield f"p{a} | p{b}", skills[a] - skills[b]


def decided(teams, lead, rng, **fields):
    return match(teams, [1, 2] if rng.random() < expit(lead) else [2, 1], **fields)


def scored_league(scores):
    """`scores` turns the first side's performance, which is positive if it wins, into the event's scores."""
    rng = random.Random(2)
    played = [(teams, lead + rng.gauss(0, 1.7)) for teams, lead in duels(8000, 200, drift=0.05)]
    return [match(teams, [1, 2] if gap > 0 else [2, 1], scores=scores(gap)) for teams, gap in played]


def points(gap):
    return [100 + 7 * gap, 100]


@pytest.mark.parametrize("name", SETS)
def test_beats_the_best_tuned_peer(name):
    assert real_loss(name) < best_peer(name)


def test_beats_the_peers_by_one_percent_on_average():
    assert fmean(1 - real_loss(name) / best_peer(name) for name in SETS) >= 0.01


def test_beats_fivethirtyeight():
    assert real_loss("nfl") < 0.6277


def test_beats_the_peers_on_nfl_even_without_dates():
    assert log_loss([fields | {"at": None} for fields in read_set("nfl")]) < best_peer("nfl")


@pytest.mark.parametrize("advantage", [-0.3, 0, 0.6])
def test_learns_the_home_advantage(advantage):
    rng, arena = random.Random(3), Arena("adaptive", {"a": 0, "b": 0}, 500)
    arena.rate(*[decided(teams, lead + advantage, rng, home=0) for teams, lead in duels(6000)])
    assert arena.forecast("a | b", home=0).expected[0] == approx(expit(advantage), abs=0.02)
    assert arena.forecast("a | b").expected[0] == 0.5


@pytest.mark.parametrize("worth", [0, 0.8])
def test_learns_the_worth_of_an_extra_player(worth):
    rng, arena, matches = random.Random(4), Arena("adaptive", dict.fromkeys("abcdefg", 0), 500), []
    skills = {f"p{i}": rng.gauss(0, 0.7) for i in range(40)}
    for _ in range(6000):
        names = rng.sample(list(skills), 8)
        teams = [names[: rng.randint(3, 4)], names[4 : 4 + rng.randint(3, 4)]]
        first, second = (fmean(map(skills.get, team)) + worth * len(team) for team in teams)
        matches.append(decided(teams, first - second, rng))
    arena.rate(*matches)
    assert arena.forecast("a b c d | e f g").expected[0] == approx(expit(worth), abs=0.025)


@pytest.mark.parametrize("rate", [0, 0.1, 0.5])
def test_learns_the_chance_of_a_draw(rate):
    rng, arena = random.Random(5), Arena("adaptive")
    arena.rate(*[match(t, [1, 1]) if rng.random() < rate else decided(t, 0, rng) for t, _ in duels(6000)])
    assert arena.forecast("a | b").draw == approx(rate, abs=0.02)


def worth_of_a_rout(league, narrow, wide):
    """How much more a wide win than a narrow one raises the winner's chance in a rematch."""
    arena = Arena("adaptive")
    arena.rate(*league, match("a | b", scores=narrow), match("c | d", scores=wide))
    return arena.forecast("c | d").expected[0] - arena.forecast("a | b").expected[0]


def test_margins_that_tell_improve_the_forecasts():
    league = scored_league(points)
    assert log_loss(league, scored_from=0) < log_loss(scored_league(lambda gap: None), scored_from=0) - 0.003
    assert worth_of_a_rout(league, [101, 100], [130, 100]) > 0.1


def test_margins_that_tell_nothing_are_ignored():
    rng = random.Random(6)
    league = scored_league(lambda gap: points(math.copysign(rng.expovariate(0.7), gap)))
    assert log_loss(league) == approx(log_loss(scored_league(lambda gap: None)), abs=0.001)
    assert abs(worth_of_a_rout(league, [101, 100], [130, 100])) < 0.03


@pytest.mark.parametrize("unit", [-1, 1e-4, 1e9])
def test_unit_and_direction_of_scores_are_learned(unit):
    rescaled = scored_league(lambda gap: [unit * score for score in points(gap)])
    assert log_loss(rescaled) == approx(log_loss(scored_league(points)), abs=1e-4)


def test_learns_who_suits_a_kind_however_many_kinds_follow():
    rng, arena = random.Random(7), Arena("adaptive")
    rated = arena.rate(*[decided("a | b", lead, rng, kind=kind) for kind, lead in [("clay", 1), ("grass", -1)] * 500])
    assert rated.pairs.reshape(-1, 2)[100:].mean(axis=0) == approx(expit([1, -1]), abs=0.05)
    arena.rate(*[match("c | d", [1 + i % 2, 2 - i % 2], kind=f"map {i}") for i in range(50)])
    on_clay, on_grass = (arena.forecast("a | b", kind=kind).expected[0] for kind in ("clay", "grass"))
    assert on_clay > 0.5 > on_grass
    assert arena.forecast("a | b", kind="map 49") == arena.forecast("a | b")


def test_first_win_places_a_newcomer_fast():
    arena = Arena("adaptive")
    arena.rate(match("a | b"))
    assert 80 < arena.points("a") == -arena.points("b") < 200
    assert 0.6 < arena.forecast("a | b").expected[0] < 0.8


@pytest.mark.parametrize("matches", [0, 200])
def test_imported_ratings_are_forecast_about_as_elo_would(matches):
    forecast = Arena("adaptive", {"a": 400, "b": -200}, matches).forecast("a | b")
    assert forecast.expected[0] == approx(1 / (1 + 10 ** (-600 / 400)), abs=0.025)


def test_imported_veteran_is_settled():
    arena = Arena("adaptive", {"a": 400, "b": 400}, 200)
    assert 4e6 < arena.changes(match("a | b"))["a"] < 16e6


def test_order_of_teams_is_irrelevant():
    """Teams stand in the order of their players' names, so other names give another order."""
    history, arena, renamed = random_matches(random.Random(8), 1500), Arena("adaptive"), Arena("adaptive")
    other = {f"p{i}": f"q{99 - i}" for i in range(24)}
    for fields in history:
        fields.pop("played", None), fields.pop("left", None)
    arena.rate(*history)
    renamed.rate(*[fields | {"teams": [list(map(other.get, team)) for team in fields["teams"]]} for fields in history])
    for a, b in combinations(list(other)[:6], 2):
        mirrored = renamed.forecast([[other[a]], [other[b]]])
        assert arena.forecast([[a], [b]]).expected == approx(mirrored.expected, abs=1e-6)


@pytest.mark.parametrize("position", [0, 4000])
@pytest.mark.parametrize(
    "freak",
    [
        match("p0 | p1", scores=[1e15, -1e15]),
        match("p0 | p1", weight=1000),
        match("p0 | p1", at=-300 * 365 * DAY),
        match("p0 | giant", home=0, kind="cup", scores=[9, 0]),
        match("p0 | p1 | giant | p2", scores=[3, 2, 1, 0]),
        match([["p0"], [f"crowd {i}" for i in range(1999)]]),
    ],
    ids=["score", "weight", "date", "upset", "race", "crowd"],
)
def test_one_freak_match_is_soon_forgotten(freak, position):
    league = [fields | {"at": i * 600, "kind": "cup"} for i, fields in enumerate(scored_league(points)[:5000])]
    losses = []
    for before in (league[:position], [*league[:position], freak]):
        arena = Arena("adaptive", {"giant": 1e6}, 100)
        arena.rate(match("x | y"), *before)
        losses.append(log_loss(league[position : position + 1000], arena, scored_from=0.2))
    assert losses[1] < losses[0] + 0.004


def test_a_million_one_sided_matches_leave_the_ladder_able_to_learn():
    arena, count = Arena("adaptive"), 1_000_000
    players = np.tile(arena.ladder.meet(["a", "b"])[:, None], (count, 1, 1))
    arena.ladder.rate(Table.of_equal_teams(players, np.tile([1, 2], (count, 1))))
    assert 0.999 < arena.forecast("a | b").expected[0] <= 1
    assert 400 < arena.points("a") < 4000
    league = scored_league(points)
    assert log_loss(league, arena) < log_loss(league) + 0.003
