"""Seconds to void a match 100,000 matches back on a ladder of 100,000 players, from the request to its answer.

A void replays from the checkpoint before its match, so it is slowest for a match just before a checkpoint. That is
timed on a young ladder and an old one, and then with an entry in the ledger for each match, as a quiet ladder has.
"""

import time
from itertools import islice

import orjson

from tests.benchmarks.ground import LADDER, installed, medians, newcomers
from tests.benchmarks.workload import Shape, generate
from tests.installation import until
from upsilon.ladder.entry import Entry, pack_entry, unpack_entry
from upsilon.ladder.ladder import CHECKPOINT_MATCHES, CHECKPOINTS_KEPT

PLAYERS = BACK = 100_000
AGES = {"young": 339_000, "old": 2_019_000}  # in matches


def grow(site, matches):
    """In parts too large for the answer to explain each change, which would take most of the time."""
    while part := list(islice(matches, 5000)):
        assert site.client.publish(part, wait=True, timeout=600).done


def single_duels(entry):
    ids, tables = entry.match_ids(), (entry.seats, entry.changes, entry.matches, entry.teams, entry.chances)
    for index, id in enumerate(ids):
        parts = (table[len(table) * index // len(ids) : len(table) * (index + 1) // len(ids)] for table in tables)
        yield Entry(entry.position + 2 * index, "match", id, *parts)


def split_ledger(site):
    """Gives each recent match an entry of its own. Sending them singly would, in many minutes."""
    store, ledger = site.store(), site.key(LADDER, "ledger")
    left, latest_first = CHECKPOINTS_KEPT * CHECKPOINT_MATCHES, []
    for id, fields in store.xrevrange(ledger):
        ((token, packed),) = fields.items()
        if left > 0 and (singles := list(single_duels(unpack_entry(packed)))):
            latest_first += [(f"{it.end}-0", {token: pack_entry(it)}) for it in reversed(singles)]
            left -= len(singles)
        else:
            latest_first.append((id, fields))
    with store.pipeline(transaction=False) as pipeline:
        for id, fields in reversed(latest_first):
            pipeline.xadd("split", fields, id)
        pipeline.rename("split", ledger).execute()


def timed_void(site, match):
    began = time.perf_counter()
    outcome = site.client.act(LADDER, "void", matches=[match], timeout=600)
    seconds = time.perf_counter() - began
    assert outcome.matches == 1
    return {"seconds": seconds, "players_moved": outcome.moved}


def measure(seed, runs):
    figures, played = {}, PLAYERS // 2
    matches = generate(Shape(players=PLAYERS), max(AGES.values()), seed)
    with installed() as site:
        grow(site.start(), newcomers(PLAYERS))
        store, head = site.store(), site.key(LADDER, "head")

        def settle():
            until(lambda: len(set(store.hmget(head, "position", "relayed"))) == 1, 600, "the changes to be published")

        def voids(back):
            settle()
            return medians([timed_void(site, f"m{seed}-{played - PLAYERS // 2 - back - run}") for run in range(runs)])

        for name, age in AGES.items():
            grow(site, islice(matches, age - played))
            played = age
            figures[name] = voids(BACK + 1)
        settle()
        split_ledger(site)
        figures["old_and_quiet"] = voids(BACK + 1 + runs)
        assert site.client.audit(LADDER).ok
    return figures


if __name__ == "__main__":
    print(orjson.dumps(measure(seed=1, runs=3), option=orjson.OPT_INDENT_2).decode())
