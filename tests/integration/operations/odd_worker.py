"""A worker that takes a checkpoint every few matches, and can be made to hang at a chosen commit, to be killed there.

An action whose id is "hang-before" or "hang-after" hangs so around the commit that records it. One whose id is
"hang-midway" hangs after its first commit, which for a rebuild or a change to a large ladder is one that nobody sees.
"""

import asyncio
import sys
from contextvars import ContextVar
from pathlib import Path

from upsilon.cli import main
from upsilon.ladder import ladder
from upsilon.pipeline.lane import Lane
from upsilon.store import writes
from upsilon.store.transaction import Transaction

ladder.CHECKPOINT_MATCHES = 25
writes._ROWS_AT_ONCE = 5
acting = ContextVar("acting", default=(None, None))
apply, commit = Lane._apply, Transaction.commit


async def noting_the_action(lane, partition, parcel):
    acting.set((lane.name, parcel.event(0).id if parcel.is_action else None))
    await apply(lane, partition, parcel)


async def hang_at(moment):
    if acting.get()[1] == f"hang-{moment}":
        Path(f"{acting.get()[0]}.hangs").touch()
        await asyncio.Future()


async def commit_or_hang(transaction, store, keys, expected):
    is_last = isinstance(transaction, writes.Writes) and not keys.base.endswith(":rebuild")
    if is_last:
        await hang_at("before")
    await commit(transaction, store, keys, expected)
    await hang_at("after" if is_last else "midway")


if "--hang" in sys.argv:
    Lane._apply, Transaction.commit = noting_the_action, commit_or_hang
main(["worker"])
