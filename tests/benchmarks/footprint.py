"""What a ladder takes of Redis, and how a new worker takes over a very large one."""

import time

from tests.benchmarks.ground import LADDER, installed, medians, newcomers, rated, wait_until_rated
from tests.benchmarks.race import peak_megabytes
from tests.benchmarks.workload import Shape, generate
from tests.installation import until

MATCHES = 2_000_000
LONE_MATCHES = 2000
HUGE = Shape(players=10_000_000)
_OF_MATCHES = ("ids", "ledger")


def bytes_a_lone_match(seed):
    """Each is rated before the next is sent, so it has a ledger entry to itself. Newcomers' would be smaller."""
    with installed() as site:
        client, store = site.start().client, site.store()
        for match in generate(Shape(players=100), LONE_MATCHES, seed):
            client.publish(match, wait=True)
        return round(sum(store.memory_usage(site.key(LADDER, name), 0) for name in _OF_MATCHES) / LONE_MATCHES)


def measure_redis(seed, _runs):
    """Redis's own count, which does not vary. All that is not the ids or the ledger is charged to the players."""
    results = {"bytes_a_lone_match": bytes_a_lone_match(seed)}
    for shape in (Shape(), Shape(players=1_000_000)):
        with installed() as site:
            store, worker = site.store(), site.launch_worker().wait_until_ready()
            empty = store.info("memory")["used_memory"]
            site.produce(newcomers(shape.players))
            site.produce(generate(shape, MATCHES, seed))
            wait_until_rated(worker, matches := MATCHES + shape.players // 2)
            worker_mb = peak_megabytes(worker.process.pid)
            worker.kill()
            time.sleep(2)  # for Redis to finish growing its tables
            whole = store.info("memory")["used_memory"]
            store.delete(*(site.key(LADDER, name) for name in _OF_MATCHES))
            rest = store.info("memory")["used_memory"]
        results[f"{shape.players:,} players"] = {
            "bytes_a_match": round((whole - rest) / matches),
            "bytes_a_player": round((rest - empty) / shape.players),
            "worker_peak_mb": worker_mb,
        }
    return results


def take_over(site, seed):
    """From the start of the process, with a backlog waiting."""
    site.produce(generate(HUGE, MATCHES // 2, seed))
    began = time.monotonic()
    worker = site.launch_worker().wait_until_ready()
    until(lambda: rated(worker))
    first = time.monotonic()
    wait_until_rated(worker, MATCHES // 2)
    return stopped(worker, seconds_to_first=first - began, rate=round(MATCHES / 2 / (time.monotonic() - first)))


def stopped(worker, **figures):
    peak = peak_megabytes(worker.process.pid)
    worker.process.terminate()
    worker.process.wait()
    return figures | {"peak_mb": peak}


def measure_huge(seed, runs):
    with installed() as site:
        worker = site.launch_worker().wait_until_ready()
        site.produce(newcomers(HUGE.players))
        wait_until_rated(worker, HUGE.players // 2)
        filling = stopped(worker)
        return {"seeing_every_player": filling, "fresh": medians([take_over(site, seed + run) for run in range(runs)])}
