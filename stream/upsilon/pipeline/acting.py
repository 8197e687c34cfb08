"""Applying an operator's action to a stored ladder, once."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence

import msgspec
import numpy as np

from upsilon import actions
from upsilon.errors import Refusal
from upsilon.ladder.operating import operate
from upsilon.ladder.operation import Operation
from upsilon.models.common.change import CHANGE
from upsilon.pipeline.parcels import Parcel
from upsilon.pipeline.warming import warm
from upsilon.pipeline.work import Work
from upsilon.pipeline.writer import Writer
from upsilon.store.audit import scan_players
from upsilon.store.connection import Conflict
from upsilon.store.erasure import scrub
from upsilon.store.keys import Key
from upsilon.store.outcomes import StoredOutcome, digest, is_spent, keep_lasting, read_outcomes, spend
from upsilon.store.reader import ThreadArchive

# Tells the consumers of changes that these players are gone. It comes before the commit, after which their names are.
Withdraw = Callable[[Sequence[str], str], Awaitable[None]]
# Does the work of an action that has not been applied before.
Deed = Callable[[Writer, Work, StoredOutcome, Withdraw], Awaitable[None]]

_DRY_RUN_SECONDS = 600  # nobody is waiting for an older one, as when the topic is read again


async def act(writer: Writer, parcel: Parcel, withdraw: Withdraw, deed: Deed | None = None) -> Work:
    """A signed event has one chance, whatever comes of it: anyone who reads the topic could send it again."""
    signature = parcel.event(0).signature
    if signature and await is_spent(writer.reader, signature):
        # Being spoiled undoes the ladder that the event would otherwise have created.
        return Work(parcel, duplicates=[0], spoiled=not (writer.ladder and writer.ladder.head.players))
    token = writer.stored.token
    try:
        work = await _act_once(writer, parcel, withdraw, deed)
    except Exception:
        # An action reads in many steps. If another worker commits meanwhile, they need not fit together.
        if (await writer.reader.stored()).token != token:
            raise Conflict from None
        raise
    if signature:
        spend(work.writes, signature)
    return work


async def _act_once(writer: Writer, parcel: Parcel, withdraw: Withdraw, deed: Deed | None) -> Work:
    action, at = parcel.event(0), parcel.time(0)
    work, outcome = Work(parcel, spoiled=action.dry_run), StoredOutcome.of(action, at, (parcel.partition, parcel.first))
    earlier = (await read_outcomes(writer.reader, [outcome.id])).get(outcome.id)
    if earlier and not earlier.dry_run:
        if earlier.digest == digest(action):
            work.duplicates = [0]
        else:
            work.refused = {0: Refusal(f"id {outcome.id!r} was already used for another action", "conflict")}
        return work
    if action.dry_run and at is not None and time.time() - at > _DRY_RUN_SECONDS:
        return work
    try:
        await (deed or (_delete if isinstance(action, actions.Delete) else _operate))(writer, work, outcome, withdraw)
    except Refusal as refusal:
        return Work(parcel, refused={0: refusal}, spoiled=True)
    work.writes.add("HSET", Key.ACTIONS, outcome.id, msgspec.msgpack.encode(outcome))
    work.applied = None if action.dry_run else action.verb
    return work


async def _operate(writer: Writer, work: Work, outcome: StoredOutcome, withdraw: Withdraw) -> None:
    action, ladder, journal = work.parcel.event(0), writer.ladder, work.journal
    assert ladder
    ladder.journal = journal
    archive = ThreadArchive(writer.reader, writer.stored, writer.worker)
    operation = Operation(ladder, journal, archive, outcome.id, action.verb, outcome.at)
    await asyncio.to_thread(operate, operation, action)
    outcome.matches, outcome.unknown = operation.matches, operation.unknown
    if journal.entries:
        changes = np.frombuffer(b"".join(entry.changes for entry, _ in journal.entries), CHANGE)
        numbers = np.concatenate([entry.players() for entry, _ in journal.entries])
        outcome.note_moves(numbers, changes["before"], changes["before"] + changes["change"], ladder.head.rules.start)
    if action.dry_run:
        journal.entries.clear()
        return
    await warm(ladder.head.rules)
    if journal.dropped_names or isinstance(action, actions.Erase):
        await withdraw(journal.dropped_names, action.verb)
    if isinstance(action, actions.Erase):
        await scrub(writer.reader, str(action.player), outcome, work.writes)


async def _delete(writer: Writer, work: Work, outcome: StoredOutcome, withdraw: Withdraw) -> None:
    """The head hash stays, with the offsets that keep the ladder's events from being applied again."""
    stored = writer.stored
    assert stored.head
    outcome.moved, outcome.matches, work.spoiled = stored.head.players, stored.head.matches, True
    if outcome.dry_run:
        return
    await withdraw([], "delete")
    async for page in scan_players(writer.reader):
        await withdraw([name.decode() for name in page.names], "delete")
    for key in set(Key) - {Key.HEAD, Key.HOLD, Key.SKIPPED}:
        work.writes.add("UNLINK", key)
    await keep_lasting(writer.reader, work.writes)
    work.writes.add("HDEL", Key.HEAD, "head")
    work.fields |= dict.fromkeys(("duplicates", "rejected", "gap", "trimmed", "trimmed_matches"), 0)
    work.fields |= {"partition": -1, "relayed": stored.position, "letters_relayed": stored.letters}
    stored.head = None
