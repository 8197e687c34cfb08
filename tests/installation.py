"""Upsilon as users run it: worker and server processes on a real Kafka and a real Redis."""

import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

import httpx
import orjson
import redis
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from prometheus_client.parser import text_string_to_metric_families

from upsilon.client import Client
from upsilon.local import free_port

UPSILON = [sys.executable, "-m", "upsilon"]


def until(condition, seconds=60, what=None):
    """The first true value that the condition gives."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting for {what or condition} after {seconds} s"
        time.sleep(0.02)
    return value


def duel(id, ladder, winner, loser, **more):
    return {"id": id, "ladder": ladder, "teams": [[winner], [loser]], "ranks": [1, 2]} | more


class Role:
    """A running `upsilon worker` or `upsilon serve`."""

    def __init__(self, command, environment, folder, port=None):
        self.address = f"127.0.0.1:{port or free_port()}"
        self.log = Path(folder, f"{uuid.uuid4().hex[:8]}.log")
        environment = environment | {"UPSILON_HTTP": self.address}
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(command, env=environment, stdout=log, stderr=log, cwd=folder)

    def page(self, path):
        return httpx.get(f"http://{self.address}{path}", timeout=30, verify=False, trust_env=False)

    def ready(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.page("/readyz").is_success
        except httpx.TransportError:
            return False

    def wait_until_ready(self):
        until(self.ready, 180, f"the role that logs to {self.log}")
        return self

    def metric(self, name, **labels):
        """The sum of the samples with these labels, or None if there is none."""
        values = [
            sample.value
            for family in text_string_to_metric_families(self.page("/metrics").text)
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        ]
        return sum(values) if values else None

    def kill(self):
        self.process.kill()
        self.process.wait()


class Installation:
    """One set of topics and keys, under a prefix of its own. It starts no role until asked to."""

    def __init__(self, kafka_address, redis_url, folder, partitions=4, **settings):
        self.prefix, self.folder = f"t{uuid.uuid4().hex[:8]}-", folder
        self.topic, self.kafka = f"{self.prefix}matches", {"bootstrap.servers": kafka_address}
        self.redis_url, self.port = redis_url, free_port()
        settings = {"kafka": kafka_address, "redis": redis_url, "prefix": self.prefix} | settings
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("UPSILON_")}
        self.environment |= {f"UPSILON_{name.upper()}": value for name, value in settings.items()}
        self.roles = []
        self.client = Client(f"127.0.0.1:{self.port}", settings.get("token"))
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{self.port}", timeout=120, trust_env=False)
        if partitions:
            self.admin = AdminClient(self.kafka | {"log_level": 0})
            self.admin.create_topics([NewTopic(self.topic, partitions, 1)], request_timeout=60)[self.topic].result()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()
        self.http.close()
        for role in self.roles:
            role.kill()

    def launch_worker(self, command=(*UPSILON, "worker")):
        self.roles.append(worker := Role(command, self.environment, self.folder))
        return worker

    def launch_server(self):
        self.server = Role([*UPSILON, "serve"], self.environment, self.folder, self.port)
        self.roles.append(self.server)
        return self.server

    def start(self):
        """A server and one worker."""
        self.worker = self.launch_worker()
        self.launch_server().wait_until_ready()
        self.worker.wait_until_ready()
        return self

    def run(self, *arguments, input=None, check=True, direct=False):
        """Runs a command. It knows only the server's address, unless `direct` tells it of Kafka and Redis too."""
        hidden = () if direct else ("UPSILON_KAFKA", "UPSILON_REDIS", "UPSILON_PREFIX")
        environment = {name: value for name, value in self.environment.items() if name not in hidden}
        environment["UPSILON_HTTP"] = f"127.0.0.1:{self.port}"
        command = [*UPSILON, *map(str, arguments)]
        done = subprocess.run(command, env=environment, input=input, capture_output=True, text=True, cwd=self.folder)
        assert not check or done.returncode == 0, done.stderr
        return done

    def store(self):
        return redis.Redis.from_url(self.redis_url)

    def key(self, ladder, name):
        return f"{self.prefix}upsilon:{{{ladder}}}:{name}"

    def producer(self, **options):
        """A plain producer, as a backend in another language would have."""
        return Producer(self.kafka | {"partitioner": "murmur2_random", "enable.idempotence": True} | options)

    def produce(self, events, key=None, **options):
        """Dictionaries go as JSON, keyed by their ladder; bytes go as they are."""
        producer = self.producer()
        for count, event in enumerate(events, 1):
            is_raw = not isinstance(event, dict)
            value = event if is_raw else orjson.dumps(event)
            producer.produce(self.topic, value, key if key or is_raw else event["ladder"], **options)
            if count % 50_000 == 0:
                producer.flush()
        assert producer.flush(60) == 0

    def read_topic(self, name):
        """The messages now on a topic, named without the prefix; in order within each partition."""
        topic = self.prefix + name
        consumer = Consumer(
            self.kafka | {"group.id": "reader", "enable.auto.commit": False, "enable.partition.eof": True}
        )
        try:
            unfinished = set(consumer.list_topics(topic, 30).topics[topic].partitions)
            consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in unfinished])
            messages = []
            while unfinished:
                for message in consumer.consume(10_000, 0.05):
                    if not message.error():
                        messages.append(message)
                    elif message.error().code() == KafkaError._PARTITION_EOF:
                        unfinished.discard(message.partition())
            return messages
        finally:
            consumer.close()

    def ratings(self, ladder):
        """Everyone on the leaderboard."""
        found = {}
        while page := self.client.leaderboard(ladder, 1000, len(found)).players:
            found |= {player.player: player.rating for player in page}
        return found
