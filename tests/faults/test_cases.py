"""Faults that rating systems and Kafka consumers are known for, tried through the topic."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import aiohttp
import orjson
import psutil
import pytest
from aiokafka import AIOKafkaProducer
from confluent_kafka import ConsumerGroupTopicPartitions
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from tests.faults.waiting import wait_for
from tests.installation import duel, until
from upsilon.settings import Settings


def test_one_match_three_times_at_once_is_rated_once(live, ladder):
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda _: live.client.publish(duel(1, ladder, "a", "b"), wait=True), range(3)))
    assert live.ratings(ladder) == {"a": 1516, "b": 1484}
    assert live.client.ladder(ladder).duplicates == 2 and len(live.client.history(ladder, "a").changes) == 1


def test_a_name_twice_is_a_dead_letter_that_names_it_and_the_next_match_is_rated(live, ladder):
    twice = {"id": 1, "ladder": ladder, "teams": [["ann"], ["bo"], ["ann"]], "ranks": [1, 2, 3]}
    live.produce([twice, duel(2, ladder, "ann", "bo")])
    wait_for(live, ladder, 1)
    (letter,) = live.client.dead_letters(ladder)
    assert "'ann'" in letter.detail
    assert live.ratings(ladder) == {"ann": 1516, "bo": 1484}


def test_a_huge_gap_overflows_nothing(live, ladder):
    live.client.act(ladder, "import", ratings=[{"player": "giant", "rating": 125_000}])
    live.client.publish(duel(1, ladder, "a", "giant"), wait=True)
    assert live.ratings(ladder) == {"a": 1532, "giant": 124_968}
    assert all(0 < track.calibration.log_loss < 1000 for track in live.client.calibration(ladder).tracks)


def test_with_a_key_twice_the_last_counts_and_spelling_makes_no_new_result(live, ladder):
    first = f'\ufeff{{"id":7,"ladder":"{ladder}","teams":[["a"],["b"]],"ranks":[2,1],"ranks":[1,2]}}'.encode()
    live.produce([first], key=ladder)
    wait_for(live, ladder, 1)
    assert live.client.publish(duel("7", ladder, "a", "b"), wait=True).duplicates == 1
    assert live.ratings(ladder) == {"a": 1516, "b": 1484}


def test_a_commit_may_hold_more_values_than_lua_can_unpack(live, ladder):
    teams = [[[f"{id}-{side}-{seat}" for seat in range(1000)] for side in "xy"] for id in range(5)]
    live.client.publish([duel(id, ladder, "", "", teams=it) for id, it in enumerate(teams)], wait=True)
    assert live.client.act(ladder, "season", keep=0.5).moved == 10_000
    everyone = live.client.players(ladder, [name for pair in teams for team in pair for name in team]).players
    assert sorted(it.rating for it in everyone) == [1492] * 5000 + [1508] * 5000


def test_a_worker_listens_at_its_address_alone_and_leaves_no_file_or_topic(live):
    process = psutil.Process(live.worker.process.pid)
    listening = {"{}:{}".format(*it.laddr) for it in process.net_connections() if it.status == psutil.CONN_LISTEN}
    assert listening == {live.worker.address}
    assert not [path for path in live.folder.iterdir() if path.is_dir() and path.name.endswith("-data")]
    assert not [topic for topic in live.admin.list_topics(timeout=30).topics if "assignor" in topic]


def test_the_group_has_a_copy_of_the_offsets_for_lag_tools(live, ladder):
    (placed,) = live.client.publish(duel(1, ladder, "a", "b"), wait=True).placed
    group = ConsumerGroupTopicPartitions(Settings(prefix=live.prefix).consumer_group)

    def copied():
        (asked,) = live.admin.list_consumer_group_offsets([group]).values()
        return {at.partition: at.offset for at in asked.result().topic_partitions}.get(placed.partition, 0)

    until(lambda: copied() > placed.runs[0][0])


def test_a_record_larger_than_a_fetch_is_a_dead_letter_and_its_neighbours_are_rated(live, ladder):
    larger = ConfigEntry("max.message.bytes", "4000000", incremental_operation=AlterConfigOpType.SET)
    (altered,) = live.admin.incremental_alter_configs(
        [ConfigResource("topic", live.topic, incremental_configs=[larger])]
    ).values()
    altered.result()
    producer, failures = live.producer(**{"message.max.bytes": 4_000_000}), []

    def delivered(event):
        producer.produce(live.topic, orjson.dumps(event), ladder, on_delivery=lambda error, _: failures.append(error))
        return producer.flush() == 0 and not failures.pop()

    for id, size in enumerate((0, 3_000_000, 0)):
        until(partial(delivered, duel(id, ladder, "a", "b", note="x" * size)))
    wait_for(live, ladder, 2)
    (letter,) = live.client.dead_letters(ladder)
    assert (letter.reason, letter.truncated) == ("too_large", True)


def test_a_record_without_a_timestamp_is_rated_undated(live, ladder):
    async def send():
        async with AIOKafkaProducer(bootstrap_servers=live.kafka["bootstrap.servers"]) as producer:
            await producer.send_and_wait(live.topic, orjson.dumps(duel(1, ladder, "a", "b")), timestamp_ms=-2)

    asyncio.run(send())
    wait_for(live, ladder, 1)
    assert live.client.match(ladder, 1).at is None


def test_deep_nesting_neither_stops_the_worker_nor_spoils_the_dead_letters(live, ladder):
    start = orjson.dumps(duel(1, ladder, "a", "b"))[:-1]
    deep = [b',"%s":%s}' % (field, b"[" * depth + b"]" * depth) for field, depth in ((b"kind", 500), (b"x", 100_000))]
    live.produce([*(start + it for it in deep), duel(2, ladder, "a", "b")], key=ladder)
    wait_for(live, ladder, 1)
    assert live.ratings(ladder) == {"a": 1516, "b": 1484}
    assert until(lambda: [it for it in live.client.dead_letters(limit=1000) if "[[[[" in (it.payload or "")][1:])


def test_an_integer_id_past_64_bits_is_its_decimal_string(live, ladder):
    huge = 2**127 + 1
    live.client.publish([duel(huge, ladder, huge, "b"), duel(2, ladder, huge, "c")], wait=True)
    assert live.client.act(ladder, "void", id=huge, matches=[huge]).matches == 1
    assert live.ratings(ladder) == {str(huge): 1516, "c": 1484}


@pytest.mark.parametrize("depth", [300, 900, 100_000])
def test_deep_nesting_in_a_request_is_refused(live, ladder, depth):
    body = b'{"settings":{"tiers":%s}}' % (b"[" * depth + b"]" * depth)
    assert live.http.post(f"/v1/ladders/{ladder}/configure", content=body).status_code in (400, 422)


@pytest.mark.parametrize("name", ["", "{}", "a}b", "{a"])
def test_braces_cannot_move_a_ladders_keys_to_another_slot(live, name):
    assert live.http.post("/v1/matches", json=duel(1, name, "a", "b")).status_code == 422


def test_a_burst_of_questions_waits_for_connections(live, ladder):
    live.client.publish(duel(1, ladder, "a", "b"), wait=True)

    async def burst():
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:

            async def ask():
                async with session.get(f"http://{live.server.address}/v1/ladders/{ladder}/players/a") as answer:
                    return answer.status

            return await asyncio.gather(*(ask() for _ in range(300)))

    assert set(asyncio.run(burst())) == {200}


def test_a_busy_redis_is_waited_for(live, ladder):
    """The script ends by itself, so that a failure here leaves the shared Redis usable."""
    store, spin = live.store(), "local stop = redis.call('TIME')[1] + 2 while redis.call('TIME')[1] + 0 < stop do end"
    store.config_set("busy-reply-threshold", 10)
    with ThreadPoolExecutor() as threads:
        spinning = threads.submit(store.eval, spin, 0)
        live.produce([duel(1, ladder, "a", "b")])
        spinning.result()
    store.config_set("busy-reply-threshold", 5000)
    assert "errorstat_BUSY" in store.info("errorstats")
    wait_for(live, ladder, 1)
    assert live.ratings(ladder) == {"a": 1516, "b": 1484}
