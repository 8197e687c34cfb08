"""What a worker gets over by itself, and where it stops and says how to go on."""

import time
from signal import SIGCONT, SIGSTOP

import orjson
import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewTopic

from tests.faults.stores import restart_from
from tests.faults.waiting import counted, wait_for
from tests.faults.workload import duels
from tests.installation import Installation, duel, until
from upsilon.local import free_port
from upsilon.settings import Settings

MATCHES = 30_000


@pytest.fixture
def narrow(kafka, own_redis, tmp_path):
    """With one partition."""
    with Installation(kafka.address, own_redis.url, tmp_path, 1) as installation:
        yield installation


def test_a_killed_worker_and_an_emptied_redis_end_in_the_offline_ratings(own, own_redis, tmp_path):
    events = duels("chess", 0, MATCHES, 500)
    (tmp_path / "chess.jsonl").write_bytes(b"\n".join(events))
    workers = [own.launch_worker()]
    own.start()
    workers.append(own.worker)
    expected = {it["player"]: it["rating"] for it in orjson.loads(own.run("rate", "chess.jsonl", "--json").stdout)}
    workers[0].wait_until_ready()

    own.produce(events[:100], partition=0)
    wait_for(own, "chess", 100)

    def owners(partition):
        return [it for it in workers if it.metric("upsilon_lag_events", partition=str(partition)) is not None]

    until(lambda: len(owners(0)) == 1 and owners(1) not in ([], owners(0)))
    for partition, winner in enumerate("bc"):
        own.produce([duel(winner, "overlap", winner, "a")], partition=partition)
    wait_for(own, "overlap", 2)
    assert own.client.player("overlap", "a").rating == pytest.approx(1468.736, abs=5e-4)
    assert sum(own.ratings("overlap").values()) == pytest.approx(4500, abs=1e-9)

    (owner,) = owners(0)
    producer = own.producer()
    for number, event in enumerate(events[100:]):
        producer.produce(own.topic, event, partition=0)
        if number == MATCHES * 2 // 3:
            until(lambda: counted(own, "chess") > 100)
            owner.kill()
    producer.flush()
    wait_for(own, "chess", MATCHES)
    assert own.ratings("chess") == expected

    # This match is published during the outage.
    own_redis.kill()
    own.produce([duel("m1", "outage", "a", "b")])
    restart_from(own_redis, None)
    wait_for(own, "outage", 1)
    wait_for(own, "chess", MATCHES)
    assert own.ratings("chess") == expected
    assert own.ratings("outage") == {"a": 1516, "b": 1484}
    assert own.client.ladder("chess").duplicates == 0


def delete_records_before(installation, offset):
    (deletion,) = installation.admin.delete_records([TopicPartition(installation.topic, 0, offset)]).values()
    deletion.result()


def create_anew(installation):
    admin, topic = installation.admin, installation.topic
    admin.delete_topics([topic])[topic].result()
    until(lambda: not admin.create_topics([NewTopic(topic, 1, 1)])[topic].exception())


def stops_then_resumes(installation, worker, cause):
    assert worker.process.wait(90) == 1
    said = worker.log.read_text()
    assert cause in said and "upsilon resume" in said and "Traceback" not in said
    assert cause in orjson.loads(installation.run("resume", "--yes", "--json", direct=True).stdout)[0]["fault"]
    return installation.launch_worker()


def stop(worker):
    time.sleep(0.2)  # lets it record the partition's floor
    worker.process.terminate()
    assert worker.process.wait(30) == 0


def test_a_worker_stops_where_going_on_would_be_wrong_and_resume_is_the_way_out(narrow, own_redis):
    narrow.start().produce(duels("chess", 0, 10, 4))
    wait_for(narrow, "chess", 10)

    # Retention passes our offset.
    stop(narrow.worker)
    (group,) = narrow.admin.describe_consumer_groups([Settings(prefix=narrow.prefix).consumer_group]).values()
    assert not group.result().members, "the next worker would have to wait for its session to end"
    narrow.produce(duels("chess", 10, 20, 4))
    delete_records_before(narrow, 15)
    worker = stops_then_resumes(narrow, narrow.launch_worker(), "Kafka has deleted all before 15")
    wait_for(narrow, "chess", 15)

    # The topic is created anew under a running worker, and grows past our offset.
    time.sleep(0.2)
    worker.process.send_signal(SIGSTOP)
    create_anew(narrow)
    narrow.produce(duels("chess", 100, 130, 4))
    time.sleep(2)
    worker.process.send_signal(SIGCONT)
    worker = stops_then_resumes(narrow, worker, "created anew")
    wait_for(narrow, "chess", 45)
    assert narrow.client.audit("chess").ok

    # Redis is empty, and the topic's start is gone.
    delete_records_before(narrow, 23)
    restart_from(own_redis, None)
    stops_then_resumes(narrow, worker, "from offset 0 of")
    wait_for(narrow, "chess", 7)


def test_a_mistyped_topic_is_named_and_not_created(live):
    done = live.run("worker", "--topic", "macthes", "--http", f"127.0.0.1:{free_port()}", check=False, direct=True)
    assert done.returncode == 1 and "macthes" in done.stderr
    assert not [topic for topic in live.admin.list_topics(timeout=30).topics if "macthes" in topic]
