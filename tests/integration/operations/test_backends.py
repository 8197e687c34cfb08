"""Backends that publish with a plain Kafka producer."""

import base64
import json

import pytest

from tests.installation import duel, until

AT, SECONDS = "2026-05-01T12:00:00Z", 1777636800


def encoded(event):
    return json.dumps(event).encode()


def settled(live, ladder):
    """Waits for all that was sent before."""
    live.client.act(ladder, "configure", settings={})
    return live.client.ladder(ladder)


@pytest.mark.parametrize("codec", ["none", "gzip", "snappy", "lz4", "zstd"])
def test_every_codec(live, ladder, codec):
    producer = live.producer(**{"compression.type": codec})
    for number in range(200):  # enough to be worth compressing
        producer.produce(live.topic, encoded(duel(number, ladder, f"w{number}", f"l{number}")), ladder)
    assert producer.flush(30) == 0
    assert settled(live, ladder).matches == 200
    assert set(live.ratings(ladder).values()) == {1516, 1484}


def test_only_committed_transactions_count(live, ladder):
    producer = live.producer(**{"transactional.id": ladder})
    producer.init_transactions(60)
    for id, end in enumerate([producer.abort_transaction, producer.commit_transaction, producer.abort_transaction]):
        producer.begin_transaction()
        producer.produce(live.topic, encoded(duel(id, ladder, f"w{id}", f"l{id}")), ladder)
        assert producer.flush(30) == 0
        end(30)
    assert settled(live, ladder).matches == 1
    assert live.ratings(ladder) == {"w1": 1516, "l1": 1484}


@pytest.mark.parametrize("form", ["structured", "structured in base64", "binary", "binary with an id", "registry"])
def test_wrapped_matches(live, ladder, form):
    data = {"ladder": ladder, "teams": [["a"], ["b"]], "ranks": [1, 2]}
    envelope = {"specversion": "1.0", "id": "m1", "source": "/game", "type": "com.example.match", "time": AT}
    attributes = {f"ce_{name}": value for name, value in envelope.items()} | {"content-type": "application/json"}
    value, headers = {
        "structured": (encoded(envelope | {"data": data}), {"content-type": "application/cloudevents+json"}),
        "structured in base64": (encoded(envelope | {"data_base64": base64.b64encode(encoded(data)).decode()}), {}),
        "binary": (encoded(data), attributes),
        "binary with an id": (encoded(data | {"id": "m1"}), attributes | {"ce_id": "another"}),
        "registry": (b"\0\0\0\0\x07" + encoded(data | {"id": "m1", "at": AT}), {}),
    }[form]
    live.produce([value], key=ladder, headers=headers)
    assert settled(live, ladder).rejected == 0
    assert live.client.match(ladder, "m1").at == SECONDS
    assert live.ratings(ladder) == {"a": 1516, "b": 1484}


def test_each_bad_event_is_a_dead_letter_and_the_stream_goes_on(live, ladder):
    def bad(**fields):
        return encoded(duel("bad", ladder, "x", "y") | fields)

    refused = [
        ("not_json", "not JSON", b"a beats b"),
        ("not_json", "not JSON", b"\xff\xfe\x00"),
        ("not_json", "not JSON", bad()[:-1]),
        ("empty", "empty", None),
        ("invalid", "object", b"[1]"),
        ("invalid", "teams", bad(teams="x,y")),
        ("invalid", "ranks", bad(ranks=[True, 2])),
        ("invalid", "3 ranks", bad(ranks=[1, 2, 3])),
        ("invalid", "neither", bad(ranks=None)),
        ("invalid", "$.at", bad(at="yesterday")),
        ("invalid", "home", bad(home=2)),
        ("invalid", "control", bad(teams=[["x\0"], ["y"]])),
        ("invalid", "braces", bad(ladder="{x}")),
        ("invalid", "rematch", bad(type="rematch")),
        ("repeated_player", "'a'", bad(teams=[["a"], ["b"], ["a"]], ranks=[1, 2, 3])),
        ("weight", "limit", bad(weight=50)),
        ("too_large", "262,144", bad(padding="x" * 262_144)),
        ("too_large", "2000", bad(teams=[list(range(2000)), ["y"]])),
        ("too_large", "256", bad(id="x" * 257)),
        ("conflict", "m1", encoded(duel("m1", ladder, "b", "a"))),
    ]
    places, producer = [], live.producer()
    for value in [
        encoded(duel("m1", ladder, "a", "b")),
        *(it[2] for it in refused),
        encoded(duel(2, ladder, "c", "d")),
    ]:
        producer.produce(
            live.topic, value, ladder, on_delivery=lambda _, it: places.append((it.partition(), it.offset()))
        )
    assert producer.flush(30) == 0
    assert settled(live, ladder).matches == 2
    assert live.ratings(ladder) == {"a": 1516, "b": 1484, "c": 1516, "d": 1484}

    def on_the_topic():
        letters = (json.loads(message.value()) for message in live.read_topic("dead-letters"))
        found = {(it["partition"], it["offset"]): it for it in letters}
        return all(place in found for place in places[1:-1]) and found

    letters = until(on_the_topic)
    for place, (reason, words, _) in zip(places[1:-1], refused, strict=True):
        assert (letters[place]["reason"], letters[place]["topic"]) == (reason, live.topic), words
        assert words in letters[place]["detail"]
    assert set(places[1:-1]) <= {(it.partition, it.offset) for it in live.client.dead_letters(limit=5000)}
