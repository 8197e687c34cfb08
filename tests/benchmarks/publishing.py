"""Matches a second onto the topic, with no worker running. Commands are timed whole, start-up included."""

import subprocess
import sys
import time
from pathlib import Path

import orjson

from tests.benchmarks.calling import Caller, request
from tests.benchmarks.ground import installed, medians
from tests.benchmarks.race import PEER_FOLDER
from tests.benchmarks.workload import Shape, generate

MATCHES = 2_000_000
A_LIST = 1000


def rate_of(work):
    began = time.perf_counter()
    work()
    return round(MATCHES / (time.perf_counter() - began))


def measure(seed, runs):
    with installed() as site:
        site.launch_server().wait_until_ready()
        values = [bytes(memoryview(orjson.dumps(match))) for match in generate(Shape(), MATCHES, seed)]
        (path := Path(site.folder, "matches.jsonl")).write_bytes(b"\n".join(values))
        lists = [b"[%b]" % b",".join(values[start : start + A_LIST]) for start in range(0, MATCHES, A_LIST)]
        posts, caller = [request("/v1/matches", body) for body in lists], Caller(site.server.address)
        loop = [sys.executable, PEER_FOLDER / "plain_producer.py", path]
        ways = {
            "plain_loop": lambda: subprocess.run(loop, env=site.environment, check=True),
            "publish_to_kafka": lambda: site.run("publish", path, direct=True),
            "publish_to_server": lambda: site.run("publish", path),
            "post_lists": lambda: list(map(caller.seconds, posts)),
        }
        return medians([{name: rate_of(way) for name, way in ways.items()} for _ in range(runs)])
