"""What a game's backend asks through the Python client."""

import asyncio
import inspect
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
from aiohttp import ClientSession, test_utils, web
from pytest import approx

from tests.installation import duel
from upsilon.analysis.tournaments.requests import TournamentRequest
from upsilon.client import AsyncClient, Client
from upsilon.errors import NotFound, Refusal, Unavailable
from upsilon.local import free_port

DAY = 86_400
START = 1_780_000_000


@pytest.fixture
def seeded(live, ladder):
    """p0 has 1000 and has been idle longest; p10 has 2000, as has twin."""
    ratings = [
        {"player": f"p{i}", "rating": 1000 + 100 * i, "matches": 5 * i, "last_played": START - (10 - i) * DAY}
        for i in range(11)
    ]
    live.client.act(ladder, "import", ratings=[*ratings, ratings[-1] | {"player": "twin"}])
    live.client.publish([duel(i, ladder, "x", "y", at=START, ranks=[1, 1]) for i in range(3)], wait=True)
    live.client.act(ladder, "erase", player="x")
    live.client.act(ladder, "erase", player="y")
    return ladder


def names(answer):
    return [player.player for player in answer.players]


def test_lookups(live, seeded):
    client = live.client
    found = client.players(seeded, ["p10", "nobody", "twin", "p9", "p1"])
    assert [(it.rank, it.provisional) for it in found.players] == [(1, False), (1, False), (3, False), (11, True)]
    assert found.unknown == ["nobody"]
    assert [it.percentile for it in found.players] == approx([100, 100, 1000 / 12, 200 / 12])
    assert names(client.leaderboard(seeded, 2, 3)) == ["p8", "p7"]
    assert names(client.leaderboard(seeded, 3, around="p5")) == ["p6", "p5", "p4"]
    assert names(client.leaderboard(seeded, min_matches=45))[2:] == ["p9"]
    assert names(client.leaderboard(seeded, active_days=2.5))[2:] == ["p9", "p8"]
    with pytest.raises(NotFound):
        client.player(seeded, "nobody")


def test_opponents(live, seeded):
    def opponents(*arguments, **filters):
        return [it.player for it in live.client.opponents(seeded, "p5", *arguments, **filters).opponents]

    assert set(opponents(2)) == {"p4", "p6"}
    assert set(opponents(2, exclude=["p4", "p6"])) == {"p3", "p7"}
    assert opponents(1, active_days=2.5) == ["p8"]
    chances = {f"p{i}": live.client.predict(seeded, [["p5"], [f"p{i}"]]).win[0] for i in (1, 2, 3)}
    assert opponents(min_win=chances["p3"] - 1e-9, max_win=chances["p1"] + 1e-9) == ["p3", "p2", "p1"]


@pytest.mark.parametrize("name", ["a/b", "..", "?x=1#", "%41", "Zoë 李", "a+b c", "history"])
def test_any_text_is_an_id(live, ladder, name):
    live.client.publish(duel(name, ladder := ladder + name, name, "b"), wait=True)
    assert live.client.player(ladder, name).rating == 1516
    assert live.client.history(ladder, name).changes[0].match == live.client.match(ladder, name).id == name
    assert names(live.client.leaderboard(ladder, 1, around=name)) == [name]


def test_history_explains_itself_page_by_page(live, ladder):
    live.client.act(ladder, "import", ratings=[{"player": "a", "rating": 1700}])
    live.client.publish([duel(1, ladder, "a", "b"), duel(2, ladder, "c", "a")], wait=True)
    first = live.client.history(ladder, "a", 1)
    rest = live.client.history(ladder, "a", before=first.next)
    (lost,), (won, imported) = first.changes, rest.changes
    assert (won.before, won.result, won.opponents, won.opponents_rating) == (1700, "win", ["b"], 1500)
    assert (won.change, won.expected) == approx((7.688098, 0.759747), abs=1e-6)
    assert won.why == "Beat b, rated 1500. At 1700 the expected score was 76% and the score 100%: +7.7."
    assert (lost.before, lost.result, imported.cause, rest.next) == (won.after, "loss", "import", None)


@pytest.mark.parametrize("forecaster", ["adaptive", "glicko2", "elo:home=60"])
def test_predict_is_the_forecast_that_the_match_is_scored_by(live, ladder, forecaster):
    client, draw, at = live.client, random.Random(1), START
    client.act(ladder, "configure", settings={"forecaster": forecaster, "fixed": {"p0": 1400}}, timeout=200)
    for id in range(60):
        people = iter(draw.sample(range(12 + id // 5), 9))
        teams = [[f"p{next(people)}" for _ in range(draw.choice([1, 1, 2, 3]))] for _ in range(draw.choice([2, 2, 3]))]
        at += draw.choice([0, 60, 20 * DAY, -DAY])
        details = {"home": draw.choice([None, 0, 1]), "kind": draw.choice([None, "clay", "grass"]), "at": at}
        forecast = client.predict(ladder, teams, **details)
        scores = [draw.randrange(4) for _ in teams]
        client.publish({"id": id, "ladder": ladder, "teams": teams, "scores": scores} | details, wait=True)
        assert [side.forecast for side in client.match(ladder, id).teams] == forecast.expected
        assert sum(forecast.win) + forecast.draw == approx(1)


@pytest.mark.parametrize("over", ["http", "kafka"])
def test_both_clients_publish_once(live, ladder, over):
    address = f"127.0.0.1:{live.port}"
    options = {"kafka": live.kafka["bootstrap.servers"], "topic": live.topic} if over == "kafka" else {}
    match = duel(1, ladder, "a", "b")

    async def twice_at_once():
        async with AsyncClient(address, **options) as client:
            results = await asyncio.gather(*(client.publish(match, wait=True) for _ in range(2)))
            return sorted((it.rated, it.duplicates) for it in results), await client.player(ladder, "a")

    counts, winner = asyncio.run(twice_at_once())
    assert (counts, winner.rating) == ([(0, 1), (1, 0)], 1516)
    with Client(address, **options) as client:
        with pytest.raises(Refusal, match="match 1"):
            client.publish([duel(2, ladder, "c", "d"), duel(3, ladder, "c", "d", ranks=[1])])
        assert client.wait(client.publish(match).placed).duplicates == 1
        assert {it.player: it.rating for it in client.everyone(ladder)} == {"a": 1516, "b": 1484}
        assert len(client.history(ladder, "a").changes) == 1


def test_framed_bytes_go_over_http_too(live, ladder):
    frames = enumerate([b"\xef\xbb\xbf", b"\0\0\0\0\x07"])
    events = [frame + json.dumps(duel(id, ladder, "a", "b")).encode() for id, frame in frames]
    assert live.client.publish(events, wait=True).rated == 2


def test_a_retry_after_a_lost_answer_counts_once(live, ladder):
    requests = []

    async def lose_two_answers_in_three(request):
        requests.append(request.path)
        url, headers = f"http://127.0.0.1:{live.port}{request.path_qs}", {"Content-Type": "application/json"}
        async with ClientSession() as session, session.post(url, data=await request.read(), headers=headers) as reply:
            body = await reply.read()
        if len(requests) % 3 == 1:
            request.transport.close()
        return web.Response(body=body, status=reply.status) if len(requests) % 3 == 0 else web.Response(status=502)

    async def through_the_proxy():
        proxy = test_utils.RawTestServer(lose_two_answers_in_three)
        async with proxy, AsyncClient(f"127.0.0.1:{proxy.port}") as client:
            published = await client.publish(duel(1, ladder, "a", "b"), wait=True)
            return published, await client.act(ladder, "adjust", player="a", by=10)

    published, outcome = asyncio.run(through_the_proxy())
    assert len(requests) == 6
    assert {it.player: it.after for it in published.changes} == {"a": 1516, "b": 1484}
    assert (outcome.status, outcome.moves[0].after) == ("duplicate", 1526)
    assert live.ratings(ladder) == {"a": 1526, "b": 1484}


def test_with_no_server_the_client_says_so():
    with Client(f"127.0.0.1:{free_port()}", retries=1) as client, pytest.raises(Unavailable, match="upsilon up"):
        client.ladders()


def test_the_blocking_client_has_every_method():
    public = {name for name, _ in inspect.getmembers(AsyncClient) if not name.startswith("_")}
    with Client() as client:
        assert public <= set(dir(client))


def test_the_example_runs(live):
    example = Path(__file__).parents[3] / "examples" / "game_loop.py"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("UPSILON_")}
    environment["UPSILON_HTTP"] = f"127.0.0.1:{live.port}"
    output = subprocess.check_output([sys.executable, example], env=environment, text=True)
    assert output.startswith("1. player-") and "expected score" in output
    assert live.client.ladder("example-duels").matches > 200


def test_a_final_has_the_odds_of_its_match(live, ladder):
    live.client.act(ladder, "configure", settings={"forecaster": "elo"})
    live.client.publish(duel(1, ladder, "a", "b"), wait=True)
    odds = live.client.tournament(ladder, TournamentRequest(["b", "a"], at=START))
    chance = 1 / (1 + 10 ** (-32 / 400))
    assert [(it.entrant, it.win) for it in odds.entrants] == [("a", approx(chance)), ("b", approx(1 - chance))]


def test_forecasts_asked_for_together_equal_those_asked_for_alone(live, ladder):
    live.client.publish([duel(n, ladder, f"p{n % 7}", f"p{7 + n % 5}") for n in range(50)], wait=True)
    lineups = [[[f"p{n % 13}"], [f"p{n % 4}", f"new{n}"][: 1 + n % 2]] for n in range(40)]  # some seat a player twice

    async def together():
        async with AsyncClient(live.server.address) as client:
            return await asyncio.gather(*(client.predict(ladder, teams) for teams in lineups), return_exceptions=True)

    for teams, answer in zip(lineups, asyncio.run(together()), strict=True):
        if teams[0][0] == teams[1][0]:
            assert isinstance(answer, Refusal)
        else:
            assert answer == live.client.predict(ladder, teams)
