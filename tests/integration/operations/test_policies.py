"""A ladder's policies, through the topic."""

import pytest
from pytest import approx

from tests.installation import duel
from tests.integration.operations.conftest import everyone

DAY = 86_400
START = 20_600 * DAY


@pytest.fixture
def under(live, ladder):
    """Plays matches under these settings. Gives the ratings and the books, which must explain them."""

    def play(*matches, **settings):
        live.client.act(ladder, "configure", settings=settings)
        assert live.client.publish(matches, wait=True).rated == len(matches)
        audit = live.client.audit(ladder)
        assert audit.ok
        return everyone(live, ladder), audit.books

    return play


def test_a_loss_through_the_floor_is_booked(live, ladder, under):
    live.client.act(ladder, "import", ratings=[{"player": name, "rating": 105} for name in "ab"])
    assert under(duel(1, ladder, "a", "b"), floor=100) == ({"a": 121, "b": 100}, {"import": -2790, "floor": 11})
    assert "+11.0 for the floor" in live.client.history(ladder, "b").changes[0].why


def test_k_is_larger_at_first_and_by_kind(live, ladder, under):
    live.client.act(ladder, "import", ratings=[{"player": name, "rating": 1500} for name in "bcd"])
    matches = duel(1, ladder, "new", "b"), duel(2, ladder, "c", "d", kind="cup")
    ratings, books = under(*matches, provisional_factor=2, kind_factors={"cup": 1.5})
    assert (ratings, books) == ({"new": 1532, "b": 1484, "c": 1524, "d": 1476}, {"provisional": 16})


def test_leavers_lose_in_full_and_their_mates_are_relieved(ladder, under):
    won = duel(1, ladder, "", "", teams=[["a", "b"], ["c", "d"]], left=["a"])
    lost = duel(2, ladder, "", "", teams=[["e", "f"], ["g", "h"]], left=["g"])
    ratings, books = under(won, lost, leaver_relief=0.5)
    assert [ratings[name] - 1500 for name in "abcdefgh"] == [-16, 16, -16, -16, 16, 16, -16, -8]
    assert books == {"leaver": -24}


def test_bots_keep_their_rating_and_stay_off_the_board(live, ladder, under):
    match = duel(1, ladder, "", "", teams=[["a", "b"], ["bot-1", "bot-1"]])
    ratings, books = under(match, fixed={"bot-*": 1300})
    assert ratings == live.ratings(ladder) == approx({"a": 1507.688098, "b": 1507.688098}, abs=2e-6, rel=0)
    assert books == approx({"fixed": 2 * 7.688098 - 200})


def test_the_board_has_conditions_and_tiers(live, ladder, under):
    matches = duel(1, ladder, "a", "b"), duel(2, ladder, "a", "c")
    under(*matches, board_min_matches=2, tiers={"Gold": 1520, "Silver": 1400})
    players = live.client.players(ladder, "ab").players
    assert [(it.rank, it.tier) for it in players] == [(1, "Gold"), (None, "Silver")]


def test_the_idle_decay_by_the_dates_of_matches_and_no_absurd_one(live, ladder, under):
    def others(*days):
        return [duel(f"{day}-{i}", ladder, "x", "y", ranks=[1, 1], at=START + day * DAY) for i, day in enumerate(days)]

    first = duel(1, ladder, "a", "b", at=START)
    ratings, books = under(first, *others(0, 1, 36_500, 2, 3), decay_after_days=10, board_idle_days=20)
    assert (ratings["a"], books) == (1516, {})
    ratings, books = under(*others(9, 9, 15, 15))
    assert (ratings["a"], ratings["b"], books) == (1511, 1484, {"decay": -5})
    assert under(*others(22, 22, 30, 30))[0]["a"] == 1500
    assert set(live.ratings(ladder)) == {"x", "y"}
