"""Matches arriving at a steady rate, from a process of their own."""

import multiprocessing
import time
from contextlib import contextmanager

import orjson
from confluent_kafka import Producer

from tests.benchmarks.ground import LADDER
from tests.benchmarks.workload import generate

BACKEND = {"partitioner": "murmur2_random", "enable.idempotence": True, "linger.ms": 1}


@contextmanager
def arriving(site, shape, rate, seconds, seed):
    """For at most so many seconds. Fails if they ran out first, or the rate was not kept."""
    spawn = multiprocessing.get_context("spawn")
    sent, total = spawn.RawValue("q"), int(rate * seconds)
    process = spawn.Process(target=_send, args=(site.kafka, site.topic, shape, rate, total, seed, sent))
    process.start()
    try:
        while sent.value < rate:
            assert process.is_alive()
            time.sleep(0.05)
        began, before = time.monotonic(), sent.value
        yield
        assert sent.value - before >= 0.97 * rate * (time.monotonic() - began - 0.05), "the traffic fell behind"
    finally:
        process.kill()
        process.join()


def _send(kafka, topic, shape, rate, total, seed, sent):
    values = [bytes(memoryview(orjson.dumps(match))) for match in generate(shape, total, seed)]
    producer = Producer(kafka | BACKEND)
    producer.list_topics(topic)
    began = time.monotonic()
    while sent.value < total:
        due = min(int((time.monotonic() - began) * rate), total)
        for value in values[sent.value : due]:
            producer.produce(topic, value, LADDER)
        sent.value = due
        producer.poll(0)
        time.sleep(0.001)
    producer.flush()
