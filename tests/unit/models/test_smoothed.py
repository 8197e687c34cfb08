import random

from pytest import approx

from tests.unit.models.arena import Arena, match, random_matches


def test_reference_values():
    arena = Arena("smoothed")
    arena.rate(match("a | b"), match("a | c"))
    assert [arena.points(name) for name in "abc"] == approx([4.56636932, -1.6, -1.52636932], abs=1e-6)
    assert arena.ladder.head.books == {"model": 1_440_000}


def test_unseen_rating_is_elo_to_the_micro_point():
    matches = random_matches(random.Random(1), 500)
    smoothed, elo = (Arena(f"{name}:k=48,home=50", leavers_lose=False) for name in ("smoothed", "elo"))
    smoothed.rate(*matches)
    elo.rate(*matches)
    unseen = [smoothed.state(name)[0] for name in elo.everyone()]
    assert unseen == [elo.micro(name) for name in elo.everyone()]
    assert sum(unseen) == 0


def test_only_the_hold_keeps_a_win_from_lowering_the_rating():
    gains = []
    for spec in ("smoothed", "smoothed:hold=false"):
        arena = Arena(spec)
        arena.rate(*[match("b | a")] * 5)
        gains.append(arena.changes(match("a | c"))["a"])
    assert gains[0] == 0 > gains[1]
