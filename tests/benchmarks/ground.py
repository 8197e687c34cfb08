"""A throwaway Kafka and Redis for a benchmark, and matches to put on them."""

import statistics
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from tests.installation import Installation, until
from upsilon.local import KafkaServer, RedisServer

LADDER = "ladder0"  # what the workload calls its first


@contextmanager
def installed():
    """Redis keeps no file, as in the race."""
    with (
        tempfile.TemporaryDirectory() as folder,
        KafkaServer(Path(folder, "kafka"), jit=()) as kafka,
        RedisServer(Path(folder, "redis"), extra=["--appendonly", "no"]) as redis_server,
        Installation(kafka.address, redis_server.url, folder) as site,
    ):
        yield site


def newcomers(players):
    """Matches in which each of so many players plays once."""
    for first in range(0, players, 2):
        teams = [[f"player{first}"], [f"player{first + 1}"]]
        yield {"id": f"first-{first}", "ladder": LADDER, "at": 1_767_225_000, "teams": teams, "ranks": [1, 2]}


def rated(worker):
    return worker.metric("upsilon_matches_rated_total") or 0


def wait_until_rated(worker, count):
    until(lambda: time.sleep(0.2) or rated(worker) >= count, 1200, f"{count} matches to be rated")


def milliseconds(seconds):
    median, tail = np.percentile(np.array(seconds) * 1000, [50, 99]).tolist()
    return {"p50_ms": round(median, 2), "p99_ms": round(tail, 2)}


def medians(runs):
    """The median of each figure in some results of one shape."""
    if isinstance(runs[0], dict):
        return {name: medians([run[name] for run in runs]) for name in runs[0]}
    return None if None in runs else round(statistics.median(runs), 3)
