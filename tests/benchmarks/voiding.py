"""Time a void, from the request to its answer, on a throwaway Kafka and Redis.

One ladder grows through each age in turn. A void replays from the checkpoint before its match, so the default ages
have the best case, the worst (the match lies just before a checkpoint), and the worst again on an old ladder.
"""

import argparse
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import orjson

from tests.benchmarks import workload
from tests.installation import Installation, until
from upsilon.local import KafkaServer, RedisServer

LADDER = "ladder0"
TARGET_SECONDS = 3


def grow(installation, matches, at_once):
    client = installation.client
    while part := [orjson.dumps(match) for match in islice(matches, at_once)]:
        assert client.publish(part, wait=True, timeout=600).done


def timed_void(installation, match):
    store, head = installation.store(), installation.key(LADDER, "head")
    until(lambda: len(set(store.hmget(head, "position", "relayed"))) == 1, 600, "the changes to be published")
    began = time.perf_counter()
    outcome = installation.client.act(LADDER, "void", matches=[match], timeout=600)
    assert outcome.matches == 1
    return time.perf_counter() - began, outcome.moved


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--players", type=int, default=100_000)
    parser.add_argument("--back", type=int, default=100_000, help="how many matches follow the one that is voided")
    parser.add_argument("--ages", type=int, nargs="+", default=[101_000, 339_000, 2_019_000], help="in matches")
    parser.add_argument("--at-once", type=int, default=1000, help="matches a commit; 1 is a quiet ladder's ledger")
    args = parser.parse_args()
    matches = workload.generate(workload.Shape(players=args.players), max(args.ages), seed=1)
    with (
        tempfile.TemporaryDirectory() as folder,
        KafkaServer(Path(folder, "kafka")) as kafka,
        RedisServer(Path(folder, "redis")) as redis,
        Installation(kafka.address, redis.url, folder) as installation,
    ):
        client = installation.start().client
        for first in range(0, args.players, 2000):  # so that everyone is there, however seldom they play
            numbers = range(first, min(first + 2000, args.players))
            client.act(LADDER, "import", ratings=[{"player": f"player{n}", "rating": 1500} for n in numbers])
        print(f"{'matches':>10} {'players':>8} {'moved':>8}  seconds, for three voids")
        played, slowest = 0, 0
        for age in sorted(args.ages):
            grow(installation, islice(matches, age - played), args.at_once)
            played = age
            seconds, moved = zip(
                *(timed_void(installation, f"m1-{age - args.back - i}") for i in (1, 2, 3)), strict=True
            )
            slowest = max(slowest, *seconds)
            times = "  ".join(f"{it:.2f}" for it in seconds)
            print(f"{age:>10,} {client.ladder(LADDER).players:>8,} {max(moved):>8,}  {times}", flush=True)
        assert client.audit(LADDER).ok
    sys.exit(f"The slowest took over {TARGET_SECONDS} s." if slowest > TARGET_SECONDS else 0)


if __name__ == "__main__":
    main()
