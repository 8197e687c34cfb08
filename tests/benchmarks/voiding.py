"""Seconds to void a match 100,000 matches back on a ladder of 100,000 players, from the request to its answer.

A void replays from the checkpoint before its match, so it is slowest for a match just before a checkpoint. That is
timed on a young ladder, on an old one, and on a quiet one, whose ledger has an entry for each match.
"""

import sys
import time
from itertools import islice

import orjson

from tests.benchmarks.ground import LADDER, installed, medians, newcomers
from tests.benchmarks.workload import Shape, generate
from tests.installation import until

PLAYERS = BACK = 100_000
# Matches on the ladder, and whether those since the last case are recorded singly.
CASES = {"young": (339_000, False), "old": (2_019_000, False), "old_and_quiet": (2_259_000, True)}
# Sending matches singly would give the same ledger, in many minutes.
SINGLY = "from upsilon.ladder import entry; entry.ENTRY_CHANGES = 2; from upsilon.cli import main; main(['worker'])"


def grow(site, matches):
    while part := list(islice(matches, 1000)):
        assert site.client.publish(part, wait=True, timeout=600).done


def replace_worker(site, *command):
    site.worker.process.terminate()
    site.worker.process.wait()
    site.worker = site.launch_worker(*command).wait_until_ready()


def timed_void(site, match):
    store, head = site.store(), site.key(LADDER, "head")
    until(lambda: len(set(store.hmget(head, "position", "relayed"))) == 1, 600, "the changes to be published")
    began = time.perf_counter()
    outcome = site.client.act(LADDER, "void", matches=[match], timeout=600)
    assert outcome.matches == 1
    return {"seconds": time.perf_counter() - began, "players_moved": outcome.moved}


def measure(seed, runs, cases=CASES):
    figures, played = {}, PLAYERS // 2
    matches = generate(Shape(players=PLAYERS), max(age for age, _ in cases.values()), seed)
    with installed() as site:
        grow(site.start(), newcomers(PLAYERS))
        for name, (age, singly) in cases.items():
            if singly:
                replace_worker(site, [sys.executable, "-c", SINGLY])
            grow(site, islice(matches, age - played))
            if singly:
                replace_worker(site)
                site.client.act(LADDER, "configure", settings={})  # so that its start is not timed
            played, last = age, age - PLAYERS // 2 - BACK - 1
            figures[name] = medians([timed_void(site, f"m{seed}-{last - run}") for run in range(runs)])
        assert site.client.audit(LADDER).ok
    return figures


if __name__ == "__main__":
    print(orjson.dumps(measure(seed=1, runs=3), option=orjson.OPT_INDENT_2).decode())
