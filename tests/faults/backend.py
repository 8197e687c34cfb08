"""The game's backend: a plain producer that keeps the workload flowing while faults are injected."""

import random
import threading
import time
import zlib

import orjson

from tests.faults.workload import LADDERS, ROAMING
from tests.installation import duel

FIRST_PARTITIONS = 6
_TICK_SECONDS = 0.1


class Backend:
    def __init__(self, installation, events, seed):
        self._installation, self._events, self._random = installation, events, random.Random(seed)
        options = {"queue.buffering.max.messages": 0, "linger.ms": 20, "reconnect.backoff.max.ms": 250, "log_level": 0}
        self._producer = installation.producer(**options, **{"compression.type": "lz4"})
        self._homes = {ladder: number % FIRST_PARTITIONS for number, ladder in enumerate(LADDERS)}
        self._lock = threading.Lock()
        self._next = 0
        self.partitions = FIRST_PARTITIONS
        self.sent = 0  # records of every kind, which the checker must find on the topic
        self.stray_share = 0.0  # of the roaming ladders' events, that go to any partition

    def play(self, share, seconds):
        """Sends this share of the workload, evenly over so long."""
        first, began = self._next, time.monotonic()
        last = min(first + int(share * len(self._events)) + 1, len(self._events))
        while self._next < last:
            time.sleep(_TICK_SECONDS)
            due = min(first + int((last - first) * (time.monotonic() - began) / seconds), last)
            self._send(self._events[self._next : due])
            self._next = due

    def finish(self):
        self._send(self._events[self._next :])
        assert self._producer.flush(120) == 0, "Kafka did not take the workload"

    def repeat(self):
        """Sends a stretch again, as a backend does that has lost its acknowledgements."""
        first = self._random.randrange(self._next + 1)
        self._send(self._events[first : min(first + len(self._events) // 50, self._next)])

    def spread(self, partitions):
        """What a keyed producer does on learning of more partitions."""
        while (
            len(self._producer.list_topics(self._installation.topic, 30).topics[self._installation.topic].partitions)
            < partitions
        ):
            time.sleep(0.05)
        self._homes |= {ladder: zlib.crc32(ladder.encode()) % partitions for ladder in ROAMING}
        self.partitions = partitions

    def probe(self):
        """A match for each partition, so that every one has something to rate."""
        with self._lock:
            for partition in range(self.partitions):
                match = duel(f"probe{self.sent}", f"probe-{partition}", "a", "b", at=None)
                self._producer.produce(self._installation.topic, orjson.dumps(match), partition=partition)
                self.sent += 1

    def transact(self):
        """Aborts a transaction that has reached every partition, then commits one."""
        producer = self._installation.producer(**{"transactional.id": self._installation.prefix, "log_level": 0})
        producer.init_transactions(60)
        for commits in (False, True):
            producer.begin_transaction()
            for ladder, partition in self._homes.items():
                match = duel(f"transacted-{self.sent}-{commits}", ladder, "p1", "p2", at=None)
                producer.produce(self._installation.topic, orjson.dumps(match), ladder, partition=partition)
            assert producer.flush(60) == 0
            time.sleep(0.3)
            producer.commit_transaction(60) if commits else producer.abort_transaction(60)
        with self._lock:
            self.sent += len(self._homes)

    def _send(self, events):
        produce, topic, homes, share = self._producer.produce, self._installation.topic, self._homes, self.stray_share
        with self._lock:
            for ladder, value in events:
                if share and ladder in ROAMING and self._random.random() < share:
                    produce(topic, value, "wrong", self._random.randrange(self.partitions))
                else:
                    produce(topic, value, ladder, homes[ladder])
            self.sent += len(events)
        self._producer.poll(0)
