"""A plain confluent-kafka loop that parses a file of JSON lines and produces each, keyed by its ladder."""

import os
import sys

import orjson
from confluent_kafka import Producer

producer = Producer(
    {
        "bootstrap.servers": os.environ["UPSILON_KAFKA"],
        "partitioner": "murmur2_random",
        "enable.idempotence": True,
        "compression.type": "lz4",
        "queue.buffering.max.messages": 0,
    }
)
topic = f"{os.environ['UPSILON_PREFIX']}matches"
with open(sys.argv[1], "rb") as lines:
    for line in lines:
        producer.produce(topic, line, orjson.loads(line)["ladder"])
sys.exit(producer.flush())
