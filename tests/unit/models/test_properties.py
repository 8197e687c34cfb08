"""What holds for every model."""

import math
import random
from functools import cache
from itertools import pairwise

import msgspec
import numpy as np
import pytest
from pytest import approx

from tests.shared import SETS, read_set
from tests.unit.models.arena import DAY, Arena, batch_of, match, random_matches
from upsilon.errors import Refusal
from upsilon.models import MODEL_NAMES, model_class, parse_model
from upsilon.models.common.table import starts

pytestmark = pytest.mark.parametrize("name", MODEL_NAMES)
HISTORY = random_matches(random.Random(6), 600)


def with_options(name, **options):
    """The spec with those of these options that the model has."""
    fields = model_class(name).__struct_fields__
    return f"{name}:" + ",".join(f"{key}={value}" for key, value in options.items() if key in fields)


def seasoned(name, **rules):
    arena = Arena(with_options(name, home=40), **rules)
    arena.rate(*HISTORY)
    return arena


def solo(count):
    return [[f"n{i:04}"] for i in range(count)]


def relisted(fields, rng):
    order = rng.sample(range(len(fields["teams"])), len(fields["teams"]))
    shuffled = fields | {key: [fields[key][i] for i in order] for key in ("teams", "ranks", "scores") if key in fields}
    shuffled["teams"] = [rng.sample(team, len(team)) for team in shuffled["teams"]]
    return shuffled | ({"home": order.index(fields["home"])} if "home" in fields else {})


def test_listing_order_is_irrelevant(name):
    rng, arena = random.Random(7), Arena(with_options(name, home=40))
    arena.rate(*[relisted(fields, rng) for fields in HISTORY])
    assert arena.everyone() == seasoned(name).everyone()


@pytest.mark.parametrize("size", [1, 7, 250])
def test_any_batch_size_gives_the_same_bits(name, size):
    whole, parts = (Arena(with_options(name, home=40), floor=1450) for _ in range(2))
    pairs = whole.rate(*HISTORY).pairs
    in_parts = [parts.rate(*HISTORY[start : start + size]).pairs for start in range(0, len(HISTORY), size)]
    assert np.concatenate(in_parts).tobytes() == pairs.tobytes()
    assert parts.everyone() == whole.everyone()
    assert parts.track.sums.tobytes() == whole.track.sums.tobytes()
    assert parts.track.shared.tobytes() == whole.track.shared.tobytes()


@pytest.mark.parametrize("rules", [{"leavers_lose": False}, {"floor": 1480, "provisional_factor": 2}])
def test_ratings_sum_to_the_books(name, rules):
    arena = seasoned(name, **rules)
    assert arena.ladder.ratings.any()
    assert arena.ladder.ratings.sum() == sum(arena.ladder.head.books.values())
    assert "model" not in arena.ladder.head.books or not arena.model.zero_sum


def test_from_equal_starts_a_better_place_never_earns_less_and_a_tie_the_same(name):
    rng = random.Random(8)
    fields = [[1, 1], [1, 1, 3, 4, 5], [1, 2, 2, 2, 2], [*range(10), *[10] * 90], [*[0] * 90, *range(1, 11)]]
    fields += [[rng.randrange(places) for _ in range(count)] for count in (3, 4, 8, 40) for places in (2, 3, 9, 50)]
    for ranks in fields:
        for matches in (0, 200):
            rng.shuffle(ranks)
            teams = solo(len(ranks))
            arena = Arena(name, {team[0]: 70 for team in teams}, matches)
            changes = arena.changes(match(teams, ranks))
            for (rank, gain), (next_rank, next_gain) in pairwise(sorted(zip(ranks, changes.values(), strict=True))):
                assert gain == next_gain if rank == next_rank else gain >= next_gain, ranks


def test_win_never_lowers_the_rating_shown_nor_a_loss_raises_it(name):
    batch = batch_of(HISTORY)
    _, teams, _ = batch.table
    arena = Arena(with_options(name, home=40, series=True), {"p0": 3000, "p1": -3000}, leavers_lose=False)
    changes = arena.rate_batch(batch).changes["change"]
    by_match = np.split(teams["rank"], starts(batch.table.matches["teams"])[1:-1])
    for best, sign in ((np.min, 1), (np.max, -1)):
        alone = np.concatenate([(ranks == best(ranks)) & ((ranks == best(ranks)).sum() == 1) for ranks in by_match])
        moves = sign * changes[np.repeat(alone, teams["size"])]
        assert moves.min() >= 0 < np.median(moves)


@pytest.mark.parametrize("lead", [-300, 0, 300])
def test_wider_win_never_earns_less(name, lead):
    gains = []
    for margin in (1, 2, 3, 10, 100, 1e15):
        arena = Arena(with_options(name, series=True), {"a": lead, "b": 0}, matches=30)
        arena.rate(*HISTORY[:200])
        gains.append(arena.changes(match("a | b", scores=[margin, 0]))["a"])
    assert gains == sorted(gains)
    assert gains[0] > 0


def test_weight_scales_the_change(name):
    gains = [Arena(name, {"a": 0, "b": 0}, 100).changes(match("a | b", weight=w))["a"] for w in (0, 0.5, 1, 2)]
    assert gains == approx([0, gains[2] / 2, gains[2], gains[2] * 2], rel=0.1)
    assert gains[2] > 0


def test_substitute_moves_less_than_a_team_mate(name):
    changes = Arena(name).changes(match("a b | c d", played={"b": 0.25, "d": 0.25}))
    assert changes["a"] > changes["b"] > 0 > changes["d"] > changes["c"]
    assert changes["b"] == approx(changes["a"] / 4, rel=0.1)


def test_home_team_is_favoured_and_earns_less(name):
    arena = Arena(with_options(name, home=80))
    # A model without the option learns it.
    arena.rate(*[match(f"h{i} | v{i}", [1, 2 * (i % 4 > 0)], home=0) for i in range(400)])
    assert arena.forecast("a | b", 0).expected[0] > 0.53 > 0.47 > arena.forecast("a | b", 1).expected[0]
    assert arena.changes(match("a | b", home=0))["a"] < arena.changes(match("c | d", home=1))["c"]


def test_forecast_is_the_chance_then_scored_and_chances_sum_to_one(name):
    arena = seasoned(name)
    for fields in random_matches(random.Random(9), 60, players=30):
        at, kind, home = arena.ladder.head.now + 40 * DAY, fields.get("kind"), fields.get("home")
        before = arena.everyone()
        forecast = arena.forecast(fields["teams"], home, at=at, kind=kind)
        assert arena.everyone() == before
        assert sum(forecast.win) + forecast.draw == approx(1, abs=1e-12)
        assert all(0 <= chance <= 1 for chance in (*forecast.win, forecast.draw))
        batch = batch_of([fields | {"at": at, "played": None}])
        scored = arena.rate_batch(batch).expected
        assert np.array(forecast.expected)[batch.table.teams["listed"]] == approx(scored, abs=1e-14)


def test_well_known_equals_have_equal_chances(name):
    arena = Arena(with_options(name, min_deviation=1, sigma=0.001), dict.fromkeys("abcd", 0), 10**9)
    arena.rate(*[match("y | z", [1, 1])] * 100)
    forecast = arena.forecast("a b | c d")
    assert 0 <= forecast.win[0] == forecast.win[1] == approx((1 - forecast.draw) / 2)
    assert 0 < forecast.draw <= 1


def test_points_mean_about_what_they_do_in_elo(name):
    arena = Arena(name, {"a": 100, "b": 0}, 200)
    assert arena.micro("newcomer") == 0
    assert 0.55 < arena.forecast("a | b").expected[0] < 0.8


def test_moving_a_rating_moves_the_state_with_it(name):
    moved, seeded = Arena(name), Arena(name, {"a": 120})
    slots = moved.ladder.meet(["a"])
    moved.track.move(moved.ladder.roster.rows, slots, np.array([120_000_000]))
    assert moved.changes(match("a | b", weight=1e-9))["a"] == approx(0, abs=2)
    assert moved.changes(match("a | b"))["a"] == approx(seeded.changes(match("a | b"))["a"], rel=1e-3)


def test_deviation_falls_with_play_and_grows_with_time(name):
    arena = Arena(name, {"veteran": 0}, 200)
    if (first := arena.deviation("new")) is None:
        assert name in ("elo", "football", "smoothed", "dual-ratio")
        return
    assert 10 < arena.deviation("veteran") < first < 500
    gains = []
    for days in (0, 3000):
        arena = Arena(name)
        arena.rate(*[match("a | b", [1 + i % 2, 2 - i % 2], at=0) for i in range(40)])
        assert arena.deviation("a") < arena.deviation("a", 100) <= arena.deviation("a", 1e7) <= first * (1 + 1e-12)
        gains.append(arena.changes(match("a | b", at=days * DAY))["a"])
    assert gains[1] > gains[0]


def extreme_matches(rng, count):
    matches = random_matches(rng, count, players=12)
    for fields in matches:
        names = [name for team in fields["teams"] for name in team]
        fields["weight"] = rng.choice([0, 5e-324, 1e-9, 1, 1, 19, 1000])
        fields["scores"] = [rng.choice([-1e15, -1, 0, 5e-324, 1, 1e15]) for _ in fields["teams"]]
        fields["played"] = {name: rng.choice([5e-324, 1e-160, 1e-9, 0.5]) for name in names if rng.random() < 0.3}
        fields["at"] = rng.choice([None, -6.2e13, 0, 1.6e9, 1.7e9, 2.5e14])
    return matches


def assert_sound(arena, rated):
    rows = arena.ladder.roster.rows[: len(arena.ladder.roster)]
    for numbers in (arena.track.state(rows), arena.track.shared, arena.track.sums):
        assert np.isfinite(numbers).all(), arena.model
    assert ((rated.pairs >= 0) & (rated.pairs <= 1)).all(), arena.model
    # A NaN turned into an integer would be about 9e18.
    assert (np.abs(arena.ladder.ratings.astype(float)) < 1e15).all(), arena.model
    deviations = arena.model.deviation(arena.track.state(rows), np.full(len(rows), 1e7))
    assert deviations is None or (np.isfinite(deviations) & (deviations > 0)).all(), arena.model


def bounds(field):
    """The least and greatest value that an option declares, or all its choices."""
    kinds = msgspec.inspect
    kind = field.type.types[0] if isinstance(field.type, kinds.UnionType) else field.type
    if isinstance(kind, kinds.LiteralType):
        return kind.values
    if isinstance(kind, kinds.BoolType):
        return True, False
    low = kind.ge if kind.gt is None else math.nextafter(kind.gt, math.inf)
    return low, kind.le if kind.lt is None else math.nextafter(kind.lt, -math.inf)


def test_extreme_matches_under_extreme_options_leave_all_finite(name):
    rng, fields = random.Random(10), msgspec.inspect.type_info(model_class(name)).fields
    batch, tried = batch_of(extreme_matches(rng, 1000)), 0
    specs = [
        with_options(name, **{f.name: rng.choice(bounds(f)) for f in fields if rng.random() < 0.5}) for _ in range(40)
    ]
    for spec in {name, *specs}:
        try:
            arenas = [Arena(spec), Arena(spec, {f"p{i}": (-1) ** i * 1e6 for i in range(8)}, 500)]
        except Refusal:
            continue
        tried += 1
        for arena in arenas:
            assert_sound(arena, arena.rate_batch(batch))
            assert sum(arena.ladder.ratings.tolist()) == sum(arena.ladder.head.books.values()), arena.model
    assert tried >= min(len(fields), 3)


def test_overshooting_provisional_ratings_stay_bounded(name):
    spec = with_options(name, min_deviation=2000)
    arena = Arena(spec, {"p0": 1e6, "p1": -1e6}, provisional_matches=10**9, provisional_factor=10)
    wild = [fields | {"weight": 1000} for fields in HISTORY]
    assert_sound(arena, arena.rate(*wild))


def test_two_thousand_players_leave_all_finite(name):
    teams = solo(2000)
    names = [team[0] for team in teams]
    arena = Arena(name, {player: (-1) ** i * 1e6 for i, player in enumerate(names[::3])})
    ranks = [max(i, 1000) for i in range(2000)]
    matches = [
        match(teams, ranks, weight=1000, scores=[1e15 * (i % 3 - 1) for i in range(2000)]),
        match([names[:1], names[1:]], weight=1000),
        match([names[:1000], names[1000:]], [1, 1], played=dict.fromkeys(names[::2], 1e-300)),
    ]
    assert_sound(arena, arena.rate(*matches))


def test_tunable_ranges_are_allowed(name):
    for option, limits in model_class(name).tunable.items():
        assert [getattr(parse_model(f"{name}:{option}={limit}"), option) for limit in limits] == list(limits)
    assert parse_model(name).spec == name


@cache
def with_results_shuffled(data_set):
    batch = batch_of(read_set(data_set))
    matches, teams, _ = batch.table
    order = np.lexsort(
        (np.random.default_rng(11).random(len(teams)), np.repeat(np.arange(len(matches)), matches["teams"]))
    )
    teams["rank"], teams["score"] = teams["rank"][order], teams["score"][order]
    return batch


@pytest.mark.parametrize("data_set", SETS)
def test_no_better_than_a_coin_on_shuffled_results(name, data_set):
    arena = Arena(name)
    arena.rate_batch(with_results_shuffled(data_set))
    assert arena.calibration().log_loss > math.log(2) - 0.0005  # luck alone gives a near-coin about that much
