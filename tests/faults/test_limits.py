"""Each stated limit, at it and one past it, under a cap on memory and time."""

import time
from concurrent.futures import ThreadPoolExecutor

import orjson
import pytest

from tests.installation import duel, until

SECONDS_TO_ANSWER, SECONDS_TO_REFUSE = 60, 5


def names(count):
    return [f"p{number}" for number in range(count)]


def text_of(size):
    return "é" * (size // 2) + "x" * (size % 2)


def padded(event, size):
    return event | {"note": "x" * (size - len(orjson.dumps(event | {"note": ""})))}


def match(**fields):
    return duel(fields.pop("id", repr(sorted(fields.items()))[-200:]), "limits", "a", "b") | fields


MATCH_LIMITS = {
    "bytes in an event": (256 * 1024, lambda size: padded(match(id=size), size)),
    "players in two teams": (2000, lambda count: match(id=count, teams=[names(count)[:1000], names(count)[1000:]])),
    "players each alone": (2000, lambda n: match(id=-n, teams=[[it] for it in names(n)], ranks=list(range(n)))),
    "bytes in a match id": (256, lambda size: match(id=text_of(size))),
    "bytes in a player id": (256, lambda size: match(id=f"player{size}", teams=[[text_of(size)], ["b"]])),
    "bytes in a ladder's name": (256, lambda size: match(id=0, ladder=text_of(size))),
    "bytes in a kind": (256, lambda size: match(id=f"kind{size}", kind=text_of(size))),
    "rank": (10**9, lambda rank: match(ranks=[1, rank])),
    "score": (10**15, lambda score: match(scores=[score, -score])),
}


def post(installation, path, body):
    """Raises unless the answer comes in time."""
    began = time.monotonic()
    answer = installation.http.post(path, content=body if isinstance(body, bytes) else orjson.dumps(body))
    assert time.monotonic() - began < (SECONDS_TO_ANSWER if answer.is_success else SECONDS_TO_REFUSE)
    return answer


def assert_names_limit(detail, limit):
    assert str(limit) in detail.replace(",", ""), detail


@pytest.mark.parametrize("what", MATCH_LIMITS)
def test_a_match_at_the_limit_is_rated_and_one_past_it_is_refused_by_both_ways_in(capped, what):
    limit, make = MATCH_LIMITS[what]
    assert post(capped, "/v1/matches?wait=true&timeout=60", make(limit)).json()["rated"] == 1
    refused = post(capped, "/v1/matches", make(limit + 1))
    assert refused.status_code in (413, 422)
    assert_names_limit(refused.json()["detail"], limit)

    before = capped.client.dead_letters(limit=1000)
    capped.produce([make(limit + 1)])
    (letter,) = until(lambda: [it for it in capped.client.dead_letters(limit=1000) if it not in before])
    assert_names_limit(letter.detail, limit)


def tickets(count, size=1):
    return [{"id": i, "players": [f"p{i}-{seat}" for seat in range(size)]} for i in range(count)]


def settings(**given):
    return {"settings": given, "dry_run": True}


LADDER = "/v1/ladders/asked"
REQUEST_LIMITS = {
    "bytes in a body": (8 << 20, "/v1/matches", lambda size: b"[]".ljust(size)),
    "matches in a body": (50_000, "/v1/matches", lambda count: [duel(0, "asked", "a", "b")] * count),
    "players asked for": (10_000, f"{LADDER}/players", lambda count: {"players": names(count)}),
    "players in a forecast": (2000, f"{LADDER}/predict", lambda n: {"teams": [names(n)[:1000], names(n)[1000:]]}),
    "players in a lobby": (200, f"{LADDER}/balance", lambda count: {"parties": [[it] for it in names(count)]}),
    "tickets": (10_000, f"{LADDER}/pairings", lambda count: {"tickets": tickets(count)}),
    "team size": (64, f"{LADDER}/pairings", lambda size: {"tickets": tickets(2, size), "team_size": size}),
    "regions": (64, f"{LADDER}/pairings", lambda count: {"tickets": [tickets(1)[0] | {"regions": names(count)}]}),
    "queued players": (
        50_000,
        f"{LADDER}/pairings",
        lambda count: {
            "tickets": tickets(1000, 50) + [{"id": "odd", "players": ["odd"]}] * (count % 2),
            "team_size": 50,
        },
    ),
    "exclusions": (
        200_000,
        f"{LADDER}/pairings",
        lambda count: {"tickets": [it | {"exclude": list(range((count + it["id"]) // 1000))} for it in tickets(1000)]},
    ),
    "players in a match to be paired": (
        200,
        f"{LADDER}/pairings",
        lambda count: (
            {"tickets": tickets(count)}
            | {200: {"teams": 50, "team_size": 4}, 201: {"teams": 67, "team_size": 3}}[count]
        ),
    ),
    "entrants in a knockout": (1024, f"{LADDER}/tournament", lambda count: {"entrants": names(count)}),
    "entrants in a round robin": (
        256,
        f"{LADDER}/tournament",
        lambda count: {"entrants": names(count), "format": "round-robin"},
    ),
    "entrants to seed best": (128, f"{LADDER}/tournament", lambda count: {"entrants": names(count), "seeding": "best"}),
    "simulated matches": (
        100_000_000,
        f"{LADDER}/tournament",
        lambda count: {"entrants": names(5), "format": "round-robin", "legs": 100, "trials": -(-count // 1000)},
    ),
    "pairs kept apart": (
        2000,
        f"{LADDER}/balance",
        lambda count: {"parties": [["a"], ["b"]], "apart": [["a", "b"]] * count},
    ),
    "tiers": (
        100,
        f"{LADDER}/configure",
        lambda count: settings(tiers=dict(zip(names(count), range(count), strict=True))),
    ),
    "fixed players": (100, f"{LADDER}/configure", lambda count: settings(fixed=dict.fromkeys(names(count), 0))),
    "kind factors": (100, f"{LADDER}/configure", lambda count: settings(kind_factors=dict.fromkeys(names(count), 1))),
    "tracks": (10, f"{LADDER}/configure", lambda count: settings(shadows=[f"elo:k={k}" for k in range(2, count)])),
    "length of a reason": (1000, f"{LADDER}/configure", lambda size: settings() | {"reason": "x" * size}),
    "points": (10**6, f"{LADDER}/adjust", lambda points: {"player": "a", "by": points, "dry_run": True}),
}
_SLOW = ("/balance", "/pairings", "/tournament")


@pytest.mark.parametrize(
    "what",
    [
        pytest.param(what, marks=[pytest.mark.long] * path.endswith(_SLOW))
        for what, (_, path, _) in REQUEST_LIMITS.items()
    ],
)
def test_a_request_at_the_limit_is_answered_and_one_past_it_is_refused(capped, what):
    limit, path, make = REQUEST_LIMITS[what]
    capped.client.publish(duel(0, "asked", "a", "b"), wait=True)
    answer, refused = post(capped, path, make(limit)), post(capped, path, make(limit + 1))
    assert answer.is_success, answer.text
    assert refused.status_code in (413, 422)
    assert_names_limit(refused.json()["detail"], limit)


@pytest.mark.parametrize(
    ("path", "limit"),
    [
        (f"{LADDER}/leaderboard", 1000),
        (f"{LADDER}/players/a/history", 1000),
        (f"{LADDER}/players/a/opponents", 100),
        ("/v1/dead-letters", 5000),
    ],
)
def test_a_page_at_the_limit_is_answered_and_one_past_it_is_refused(capped, path, limit):
    capped.client.publish(duel(0, "asked", "a", "b"), wait=True)
    answer, refused = (capped.http.get(path, params={"limit": size}) for size in (limit, limit + 1))
    assert (answer.status_code, refused.status_code) == (200, 422)
    assert_names_limit(refused.json()["detail"], limit)


def test_waiting_gives_the_changes_of_2000_players_and_no_more(capped, ladder):
    def changes(first, sizes):
        matches = [duel(first + i, ladder, "a", "b", teams=[["a"], names(size - 1)]) for i, size in enumerate(sizes)]
        answer = post(capped, "/v1/matches?wait=true", matches).json()
        assert answer["rated"] == len(sizes)
        return answer.get("changes") or []

    assert len(changes(0, [2] * 1000)) == 2000
    assert not changes(1000, [2] * 999 + [3])


def test_a_dead_letter_keeps_32_kib_of_its_event(capped, ladder):
    capped.produce([padded(duel(0, ladder, "a", "a"), size) for size in (32_768, 32_769)])
    letters = until(lambda: len(found := capped.client.dead_letters(ladder)) == 2 and found)
    letters.sort(key=lambda letter: letter.offset)
    assert [(len(it.payload), it.truncated) for it in letters] == [(32_768, False), (32_768, True)]


def test_redis_keeps_the_latest_5000_dead_letters_of_a_ladder(capped, ladder):
    capped.produce([duel(id, ladder, "a", "a") for id in range(5001)])
    until(lambda: [it for it in capped.client.dead_letters(ladder, 1) if '"id":5000' in it.payload])
    kept = {orjson.loads(it.payload)["id"] for it in capped.client.dead_letters(ladder, 5000)}
    assert kept == set(range(1, 5001))


def import_players(installation, ladder, numbers):
    for first in range(0, len(numbers), 4000):
        ratings = [{"player": f"p{it}", "rating": -it, "matches": 1} for it in numbers[first : first + 4000]]
        installation.client.act(ladder, "import", ratings=ratings)


@pytest.mark.long
def test_a_search_sees_all_of_500000_ids_and_an_exact_one_among_more(capped, ladder):
    def found(text):
        answer = capped.http.get(f"/v1/ladders/{ladder}/leaderboard", params={"search": text, "limit": 1000})
        return {it["player"] for it in answer.json()["players"]}

    import_players(capped, ladder, range(500_000))
    assert found("1234") == {name for name in names(500_000) if "1234" in name}
    import_players(capped, ladder, range(500_000, 600_000))
    assert all(found(name) == {name} for name in names(600_000)[-30:])


@pytest.mark.long
def test_32_large_requests_may_wait_and_the_next_is_told_to_try_again(capped):
    def ask(_):
        body = {"entrants": names(256), "format": "round-robin"}
        return capped.http.post(f"{LADDER}/tournament", json=body)

    capped.client.publish(duel(0, "asked", "a", "b"), wait=True)
    assert ask(0).is_success  # by now the server's own warming up has left the queue
    with ThreadPoolExecutor(33) as threads:
        answers = sorted(threads.map(ask, range(33)), key=lambda answer: answer.status_code)
    assert [it.status_code for it in answers] == [200] * 32 + [503]
    assert_names_limit(answers[-1].json()["detail"], 32)


@pytest.mark.long
def test_a_filter_reaches_the_top_200000_and_no_further(capped, ladder):
    import_players(capped, ladder, range(200_002))
    last, refused = (
        capped.http.get(f"/v1/ladders/{ladder}/leaderboard", params={"min_matches": 1, "limit": 1, "offset": offset})
        for offset in (199_999, 200_000)
    )
    assert [it["rank"] for it in last.json()["players"]] == [200_000]
    assert refused.status_code == 413
    assert_names_limit(refused.json()["detail"], 200_000)


@pytest.mark.long
def test_the_ladder_after_the_ten_thousandth_is_a_dead_letter_and_the_others_go_on(own):
    own.start()
    assert own.client.publish([duel(0, name, "a", "b") for name in names(10_000)], True, 240).rated == 10_000
    result = own.client.publish([duel(0, "one more", "a", "b"), duel(1, "p0", "a", "b")], wait=True)
    assert (result.rated, result.rejected) == (1, 1)
    assert_names_limit(result.dead_letters[0].detail, 10_000)
