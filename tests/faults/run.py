"""One seeded run: a workload through three workers, faults on a schedule, then healing and the verdict."""

import logging
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from random import Random

import httpx
from confluent_kafka import TopicPartition
from confluent_kafka.admin import OffsetSpec
from prometheus_client.parser import text_string_to_metric_families

from tests.background import repeating
from tests.faults.backend import FIRST_PARTITIONS, Backend
from tests.faults.checker import check
from tests.faults.stores import TOPOLOGIES
from tests.faults.workload import LADDERS, Workload
from tests.installation import UPSILON, Installation, until

log = logging.getLogger(__name__)

WORKERS = 3


@dataclass
class Verdict:
    faults: Counter
    findings: list[tuple[str, str]]  # each a promise, and how it was broken
    compared: int  # matches
    audits: int
    resumed_after: list[float]  # seconds, for each worker's death


def run_seed(kafka, folder, seed, matches, topology, rounds, worker=(*UPSILON, "worker"), patience=60):
    """`patience` is for how many seconds rating may stand still after the last fault."""
    with (
        TOPOLOGIES[topology](folder) as stores,
        Installation(kafka.address, stores.url, folder, FIRST_PARTITIONS) as installation,
    ):
        run = Run(kafka, stores, installation, worker)
        run.start(seed, matches)
        with run.watched():
            for number, round in enumerate(rounds):
                run.play(round, round.seconds / sum(it.seconds for it in rounds), f"{seed}/{number}")
        run.backend.finish()
        run.heal(patience)
        log.info("healed")
        findings, compared = check(installation, stores, run.backend.sent)
        log.info("checked")
    topics = [installation.prefix + name for name in ("matches", "rating-changes", "dead-letters")]
    for deletion in installation.admin.delete_topics(topics).values():
        deletion.result()
    return Verdict(run.faults, run.findings + findings, compared, run.audits, run.resumed_after)


class Run:
    def __init__(self, kafka, stores, installation, worker_command):
        self.kafka, self.stores, self.installation, self._command = kafka, stores, installation, worker_command
        self.workers, self.findings, self.resumed_after = [], [], []
        self.faults, self.audits = Counter(), 0
        self._http, self._choosing = httpx.Client(timeout=5, trust_env=False), threading.Lock()

    def start(self, seed, matches):
        server, first = self.installation.launch_server(), self.launch_worker()
        self.backend = Backend(self.installation, Workload(seed, matches).events, seed)
        first.wait_until_ready()  # it fills Numba's cache for the others
        roles = [server, *(self.launch_worker() for _ in range(WORKERS - 1))]
        for role in roles:
            role.wait_until_ready()
        log.info("started")

    def launch_worker(self):
        self.workers.append(worker := self.installation.launch_worker(self._command))
        return worker

    def partitions_of(self, worker):
        time.sleep(0.05)
        with suppress(httpx.TransportError):
            families = text_string_to_metric_families(self._http.get(f"http://{worker.address}/metrics").text)
            (lag,) = (family for family in families if family.name == "upsilon_lag_events")
            return {int(sample.labels["partition"]) for sample in lag.samples}
        return set()

    def take_busy_worker(self, random):
        """A worker that has partitions, and those. No other fault can then choose it."""

        def busy():
            worker = random.choice(self.workers)
            return (partitions := self.partitions_of(worker)) and (worker, partitions)

        with self._choosing:
            worker, partitions = until(busy, 90, "a worker with partitions")
            self.workers.remove(worker)
        return worker, partitions

    def floor(self, partition):
        key = f"{self.installation.prefix}upsilon:partition:{{{partition}}}"
        with self.stores.client_for(key) as client:
            return int(client.hget(key, "floor") or 0)

    def wait_for_rating(self, partitions):
        """Until each of these partitions has got further."""
        lowest = {partition: self.floor(partition) for partition in partitions}

        def all_moved():
            time.sleep(0.1)
            for partition, before in list(lowest.items()):
                lowest[partition] = now = self.floor(partition)
                if now > before:
                    del lowest[partition]
            return not lowest

        until(all_moved, 90, f"rating on partitions {sorted(lowest)}")

    def play(self, round, share, seed):
        def follow(number, track):
            random = Random(f"{seed}/{number}")
            for fault in track:
                time.sleep(random.uniform(0.1, 1))
                log.info("%s begins", fault.__name__)
                fault(self, random)
                log.info("%s ends", fault.__name__)
            return [fault.__name__ for fault in track]

        with ThreadPoolExecutor(len(round.tracks)) as threads:
            injected = threads.map(follow, range(len(round.tracks)), round.tracks)
            self.backend.play(share, round.seconds)
            self.faults.update(name for names in injected for name in names)

    @contextmanager
    def watched(self):
        """Keeps a trickle of matches on every partition, and audits one ladder after another."""
        random = Random(0)
        with repeating(self.backend.probe, 0.25), repeating(lambda: self._audit(random.choice(LADDERS)), 0.2):
            yield

    def _audit(self, ladder):
        answer = self.installation.http.get(f"/v1/ladders/{ladder}/audit")
        self.audits += answer.is_success
        if answer.status_code not in (404, 503) and not (answer.is_success and answer.json()["ok"]):
            self.findings.append(("Balanced", f"{ladder}: an audit along the way said {answer.text[:400]}"))

    def heal(self, patience):
        """Waits until the topic is rated and the outboxes are empty."""
        installation = self.installation
        wanted = {TopicPartition(installation.topic, it): OffsetSpec.latest() for it in range(self.backend.partitions)}
        ends = {at.partition: end.result().offset for at, end in installation.admin.list_offsets(wanted).items()}
        log.info("all sent")
        least, since, clean = None, time.monotonic(), 0
        # A loss on an idle ladder takes a second or two to be noticed, but shows at once in `_undone`.
        while clean < 2 and time.monotonic() - since < patience:
            time.sleep(0.25)
            undone = self._undone(ends)
            clean = 0 if undone else clean + 1
            if least is None or sum(undone.values()) < least:
                least, since = sum(undone.values()), time.monotonic()
        if undone:
            self.findings.append(("Nothing lost", f"rating stands still, with this much to do: {undone}"))
        for role in [*self.workers, installation.server]:
            if role.process.poll() is not None:
                self.findings.append(("Nothing lost", f"a process ended by itself: {role.log.read_text()[-1500:]}"))
        for role in installation.roles:
            if "Traceback" in (said := role.log.read_text()):
                self.findings.append(("Clean logs", said[said.index("Traceback") :][:3000]))

    def _undone(self, ends):
        undone, root = Counter(), f"{self.installation.prefix}upsilon"
        heads = {}
        for partition, end in ends.items():
            record = self._hash(f"{root}:partition:{{{partition}}}")
            undone[f"partition {partition}"] = end - int(record.get("floor", 0))
            for name, copy in ((field[7:], at) for field, at in record.items() if field.startswith("ladder:")):
                key = f"{root}:strays:{{{partition}}}:head" if name.startswith("\0") else f"{root}:{{{name}}}:head"
                heads[name] = head = heads.get(name) or self._hash(key)
                undone[name] += max(int(copy) - int(head.get(f"next:{partition}", 0)), 0)
        for name, head in heads.items():
            undone[f"{name} in arrears"] = "owed_position" in head
            for written, relayed in (("position", "relayed"), ("letters", "letters_relayed")):
                undone[f"{name} {relayed}"] = int(head.get(written, 0)) - int(head.get(relayed, 0))
        return dict(+undone)

    def _hash(self, key):
        with self.stores.client_for(key) as client:
            return {field.decode(): value for field, value in client.hgetall(key).items()}
