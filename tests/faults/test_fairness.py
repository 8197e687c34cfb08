"""Ladders that share a worker do not suffer for one another."""

import pytest

from tests.faults.waiting import counted, wait_for
from tests.faults.workload import duels
from tests.installation import duel, until


def crowd(id, ladder):
    return {"id": id, "ladder": ladder, "teams": [[f"p{it}"] for it in range(2000)], "ranks": list(range(2000))}


def test_a_flood_of_the_costliest_matches_is_overtaken(capped):
    capped.produce(crowd(id, "crowded") for id in range(60))
    assert capped.client.publish(duel(1, "calm", "a", "b"), True, 60).rated == 1
    assert counted(capped, "crowded") < 30
    until(lambda: counted(capped, "crowded"))


def test_a_broken_ladder_loses_nothing_and_holds_up_no_other(capped):
    """Its backlog is more than a worker keeps in memory for it."""
    client, store, board = capped.client, capped.store(), capped.key("broken", "board")
    client.publish(duel("first", "broken", "a", "b"), wait=True)
    store.rename(board, f"{board}:aside")
    store.set(board, "not a sorted set")
    capped.produce(duels("broken", 0, 60_000, 100))
    assert client.publish(duel(2, "calm", "a", "b"), True, 60).rated == 1
    until(lambda: capped.worker.metric("upsilon_ladders_stalled") == 1)
    store.rename(f"{board}:aside", board)
    wait_for(capped, "broken", 60_001)
    assert client.audit("broken").ok and client.ladder("broken").duplicates == 0


@pytest.mark.long
def test_a_backlog_on_one_partition_does_not_hold_up_another(own):
    own.produce(duels("flooded", 0, 1_000_000, 1000), "flooded", partition=0)
    own.start()
    for id in range(3):
        own.produce([duel(id, "calm", "a", "b")], partition=1)
        wait_for(own, "calm", id + 1)
    assert 0 < own.client.ladder("flooded").matches < 1_000_000
