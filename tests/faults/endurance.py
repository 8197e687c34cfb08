"""Streams matches through one worker, and shows whether its memory stays flat and its speed holds."""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil

from tests.faults.workload import duels
from tests.installation import Installation, until
from upsilon.local import KafkaServer, RedisServer

STRETCHES = 20
MOST_GROWTH, MOST_SLOWING = 0.10, 0.10  # from the second quarter of the run to the last


def fill(installation, matches, players, ladders):
    """The topic is filled first, so that the producer takes no core from the worker."""
    producer, size = installation.producer(**{"compression.type": "lz4", "linger.ms": 50}), 10_000
    for number, first in enumerate(range(0, matches, size)):
        ladder = f"ladder-{number % ladders}"
        for event in duels(ladder, first, min(first + size, matches), players // ladders):
            producer.produce(installation.topic, event, ladder)
        while len(producer) > 5 * size:
            producer.poll(0.01)
    assert producer.flush(120) == 0


def measure(installation, matches):
    """Each stretch's matches a second, and the largest resident size of the worker and its assistant in it."""
    worker, store = installation.launch_worker().wait_until_ready(), installation.store()
    process, sizes = psutil.Process(worker.process.pid), []

    def passed(goal):
        time.sleep(0.2)
        sizes.append(sum(it.memory_info().rss for it in [process, *process.children()]) / 1e6)
        rated = worker.metric("upsilon_matches_rated_total")
        return rated >= goal and (rated, time.monotonic())

    print(f"{'matches':>12} {'a second':>10} {'worker MB':>10} {'Redis MB':>10}")
    before, began = passed(0)
    for stretch in range(1, STRETCHES + 1):
        if before >= (goal := matches * stretch // STRETCHES):
            continue
        rated, now = until(lambda: passed(goal), 3600)
        speed, size, stored = (rated - before) / (now - began), max(sizes), store.info("memory")["used_memory"] / 1e6
        print(f"{rated:12,.0f} {speed:10,.0f} {size:10,.0f} {stored:10,.0f}", flush=True)
        yield speed, size
        before, began, sizes[:] = rated, now, []


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults.endurance", description=__doc__)
    parser.add_argument("--matches", type=int, default=20_000_000)
    parser.add_argument("--players", type=int, default=100_000, help="over all ladders")
    parser.add_argument("--ladders", type=int, default=1)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory(prefix="upsilon-endurance-") as folder,
        KafkaServer(Path(folder, "kafka"), jit=()) as kafka,
        RedisServer(Path(folder, "redis")) as redis,
        Installation(kafka.address, redis.url, folder) as installation,
    ):
        fill(installation, options.matches, options.players, options.ladders)
        stretches = list(measure(installation, options.matches))
        installation.launch_server().wait_until_ready()
        ladders = installation.client.ladders()
        assert sum(it.matches for it in ladders) == options.matches
        assert all(installation.client.audit(it.ladder).ok for it in ladders)

    # In the first quarter the worker meets its players for the first time.
    quarter = max(len(stretches) // 4, 1)
    early, late = (list(zip(*part, strict=True)) for part in (stretches[quarter : 2 * quarter], stretches[-quarter:]))
    speeds, sizes = (median(early[0]), median(late[0])), (max(early[1]), max(late[1]))
    print("From the second quarter to the last: {:,.0f} to {:,.0f} matches a second,".format(*speeds), end=" ")
    print("{:,.0f} to {:,.0f} MB. Every match counts once, and the audit passes.".format(*sizes))
    if sizes[1] > sizes[0] * (1 + MOST_GROWTH):
        sys.exit("The worker's memory grew")
    if speeds[1] < speeds[0] * (1 - MOST_SLOWING):
        sys.exit("The worker slowed down")


if __name__ == "__main__":
    main()
