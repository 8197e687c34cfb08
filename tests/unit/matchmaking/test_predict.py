import random

import pytest

from upsilon.errors import Refusal
from upsilon.events import Match
from upsilon.ladder.ladder import Ladder
from upsilon.ladder.outlook import Outlook
from upsilon.matchmaking.opponents import opponents
from upsilon.matchmaking.predict import predict
from upsilon.matchmaking.requests import PredictRequest
from upsilon.rules import Rules


def ask(ladder, request):
    return predict(Outlook(ladder, request.players(), request.seconds(), request.kind), request)


@pytest.mark.parametrize("forecaster", ["elo:home=40", "adaptive"])
def test_the_prediction_is_to_the_last_bit_what_the_match_is_scored_by(forecaster, play, history):
    ladder, rng = Ladder.of_rules(Rules(forecaster=forecaster)), random.Random(2)
    play(ladder, history)
    for number in range(150):
        players = iter(rng.sample(range(300), 36))
        teams = tuple(tuple(next(players) for _ in range(rng.randint(1, 3))) for _ in range(rng.choice([2, 2, 3, 12])))
        given = {"home": rng.choice([None, 0, 1]), "kind": rng.choice([None, "cup"]), "at": 1.5e7 + number * 1e5}
        answer = ask(ladder, PredictRequest(teams, **given))
        table, rated = play(ladder, [Match(number, "l", teams, tuple(range(len(teams))), **given)])
        assert [answer.expected[listed] for listed in table.teams["listed"]] == rated.expected.tolist()
        assert sum(answer.win) + answer.draw == pytest.approx(1)
        assert (answer.draw > 0) == (len(teams) == 2)


def test_chances_of_coming_first_are_bradley_terry_shares_under_elo():
    outlook = Outlook.of_ratings({"c": 1900, "a": 1500, "b": 1100})
    answer = predict(outlook, PredictRequest((("c",), ("a",), ("b",))))
    assert answer.win == pytest.approx([100 / 111, 10 / 111, 1 / 111])


def test_unknown_players_are_named_as_newcomers(ladder):
    assert ask(ladder, PredictRequest(((1, "new"), ("2", 999)))).newcomers == ["new", "999"]


def test_only_a_bot_may_play_twice():
    ladder = Ladder.of_rules(Rules(fixed={"bot": 1900}, forecaster="elo"))
    assert ask(ladder, PredictRequest((("bot", "bot"), ("a", "b")))).win[0] == pytest.approx(10 / 11)
    with pytest.raises(Refusal, match="'7' appears twice"):
        ask(ladder, PredictRequest(((7,), ("7",))))


def test_opponents_come_closest_first_within_the_range():
    outlook = Outlook.of_ratings({"me": 1500, "far": 1900, "above": 1530, "below": 1490, "weak": 1100})
    found = opponents(outlook, "me", outlook.names, 0, 1, 3).opponents
    assert [(each.player, each.rating) for each in found[:2]] == [("below", 1490), ("above", 1530)]
    assert len(found) == 3
    harder = opponents(outlook, "me", outlook.names, 0.05, 0.5, 10).opponents
    assert [each.player for each in harder] == ["above", "far"]
    assert harder[1].win == pytest.approx(1 / 11)
    assert opponents(outlook, "me", [], 0, 1, 10).opponents == []
    with pytest.raises(Refusal, match="range"):
        opponents(outlook, "me", outlook.names, 0.6, 0.4, 10)
