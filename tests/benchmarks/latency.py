"""From publishing a match until the API shows its rating; and lookups while a backlog is rated."""

import random
import time
import uuid

import orjson

from tests.benchmarks.calling import Caller, request
from tests.benchmarks.ground import LADDER, installed, medians, milliseconds, newcomers, rated, wait_until_rated
from tests.benchmarks.traffic import BACKEND, arriving
from tests.benchmarks.workload import Shape, generate
from tests.installation import duel, until

SECONDS = 10
BACKLOG = 1_000_000


def until_readable(site, seconds, seed):
    """Times matches of new players among the rest. Looking for each loads the machine too, which counts against us."""
    producer, caller, rng, delays = site.producer(**BACKEND), Caller(site.server.address), random.Random(seed), []
    producer.list_topics(site.topic)
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        time.sleep(rng.uniform(0, 0.03))
        name = uuid.uuid4().hex
        value, asking = (
            orjson.dumps(duel(name, LADDER, name, "player0")),
            request(f"/v1/ladders/{LADDER}/players/{name}"),
        )
        began = time.perf_counter()
        producer.produce(site.topic, value, LADDER)
        while time.sleep(0.001) or caller.ask(asking)[0] != 200:
            assert time.perf_counter() - began < 60
        delays.append(time.perf_counter() - began)
    producer.flush()
    return milliseconds(delays)


def lookups_under_backlog(site, seed):
    site.worker.kill()
    site.produce(generate(Shape(), BACKLOG, seed))
    site.worker = worker = site.launch_worker().wait_until_ready()
    until(lambda: rated(worker) > BACKLOG / 20)
    caller, rng, timings = Caller(site.server.address), random.Random(seed), []
    while True:
        paths = [f"/v1/ladders/{LADDER}/players/player{rng.randrange(Shape.players)}" for _ in range(50)]
        some = caller.timings(map(request, paths))
        if rated(worker) >= BACKLOG:
            return milliseconds(timings)
        timings += some


def measure(seed, runs):
    with installed() as site:
        site.start().produce(newcomers(Shape.players))
        wait_until_rated(site.worker, Shape.players // 2)
        seeds, results = iter(range(1000 * seed, 1000 * seed + 1000)), {}
        with arriving(site, Shape(), 5000, 30, next(seeds)):
            until_readable(site, 20, seed)  # the broker's code is slow until the JVM has compiled it
        for rate in (1000, 20_000):
            with arriving(site, Shape(), rate, runs * SECONDS + 5, next(seeds)):
                results[f"readable_at_{rate}"] = medians([until_readable(site, SECONDS, seed) for _ in range(runs)])
        results["lookup_under_backlog"] = medians([lookups_under_backlog(site, next(seeds)) for _ in range(runs)])
    return results
