"""Rating a ladder again from the topic, beside its live data, and switching to the result."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from upsilon.errors import Refusal
from upsilon.ladder.entry import Entry
from upsilon.ladder.head import FORMAT
from upsilon.ladder.journal import Journal
from upsilon.ladder.recording import record_changes
from upsilon.pipeline.acting import Withdraw, act
from upsilon.pipeline.parcels import Parcel
from upsilon.pipeline.sorting import sort_records
from upsilon.pipeline.staging import first_step
from upsilon.pipeline.topic import Topic
from upsilon.pipeline.work import Work
from upsilon.pipeline.writer import Writer
from upsilon.settings import Settings
from upsilon.store.audit import scan_players
from upsilon.store.connection import Conflict
from upsilon.store.keys import Key
from upsilon.store.outcomes import StoredOutcome, all_outcomes, keep_lasting
from upsilon.store.reader import Reader
from upsilon.store.registry import read_place
from upsilon.store.writes import Writes
from upsilon.texts import Texts

# Dead letters and the record of skipped events are about the stream, not the ratings, and stay as they are.
_REBUILT = (
    *(Key.PLAYERS, Key.BOARD, Key.IDS, Key.NAMES, Key.LEDGER, Key.EVEN_CHECKPOINT, Key.ODD_CHECKPOINT),
    *(Key.AMENDMENTS, Key.ACTIONS, Key.SEASONS),
)


async def _tell_nobody(_names: Sequence[str], _cause: str) -> None:
    pass


async def rebuild(settings: Settings, live: Writer, work: Work, outcome: StoredOutcome, withdraw: Withdraw) -> None:
    store, head = live.reader.store, live.stored.head
    assert head
    work.spoiled = True
    beside = Writer(Reader(store, live.reader.keys.beside()), live.name, live.topic, live.worker)
    await store.call("UNLINK", *beside.reader.keys.all)
    try:
        # The ladder's own record says which actions count, whatever keys were in force when they came.
        applied = {it.place for it in await all_outcomes(live.reader) if not it.dry_run}
        async for parcel in _history(replace(settings, admin_key=None, former_admin_keys=None), live):
            if not parcel.is_action or (parcel.partition, parcel.first) in applied:
                await _apply(beside, live, parcel)
        # Beside the live data, and on a replay into an empty Redis, all that is left of a rebuild is its model.
        action = msgspec.structs.replace(work.parcel.event(0), dry_run=False)
        for refusal in (await _apply(beside, live, work.parcel.as_event(action))).values():
            raise refusal
        names, before = await _compare(live, beside, outcome)
    except Refusal:
        await store.call("UNLINK", *beside.reader.keys.all)
        raise
    if outcome.dry_run:
        await store.call("UNLINK", *beside.reader.keys.all)
        return
    await withdraw(names, "rebuild")
    await _switch(live, beside, work, outcome, before)


async def load_again(beside: Writer) -> None:
    """If Redis has gone back, or another worker is rebuilding too, what stands there is only part of the ladder."""
    left = beside.stored.token
    await beside.load()
    if beside.stored.token != left:
        raise Conflict


async def _history(settings: Settings, live: Writer) -> AsyncIterator[Parcel]:
    """The ladder's events in the order in which they were rated, whichever partitions they came by."""
    turns = list(map(read_place, await live.reader.store.call("LRANGE", live.reader.keys[Key.TURNS], 0, -1)))
    ends, stretches = dict(live.stored.offsets), []
    for partition, first in reversed(turns):
        stretches.append((partition, first, ends[partition]))
        ends[partition] = first
    async with Topic.open(settings) as topic:
        if live.stored.gap or any([await topic.start(partition) > ends[partition] for partition in dict(turns)]):
            raise Refusal("the topic no longer holds all of this ladder's events", "too_old")
        for partition, first, end in reversed(stretches):
            gathered = []
            async for records in topic.read(partition, first, end):
                gathered += records
                if len(gathered) >= 5000:
                    for parcel in sort_records(settings, partition, gathered).get(live.name, ()):
                        yield parcel
                    gathered = []
                    await asyncio.sleep(0)
            for parcel in sort_records(settings, partition, gathered).get(live.name, ()):
                yield parcel


async def _apply(beside: Writer, live: Writer, parcel: Parcel) -> dict[int, Refusal]:
    refused: dict[int, Refusal] = {}
    while len(parcel) and not (parcel.is_action and parcel.event(0).dry_run):
        if not beside.loaded:
            await load_again(beside)
        if not beside.ladder:
            assert live.stored.head
            await beside.create(live.stored.head.first_rules)
        work = await act(beside, parcel, _tell_nobody) if parcel.is_action else await beside.rate(first_step([parcel]))
        refused, work.refused, work.duplicates = work.refused, {}, []
        await beside.commit(work)
        parcel = parcel.part(len(work.parcel))
    return refused


async def _compare(live: Writer, beside: Writer, outcome: StoredOutcome) -> tuple[list[str], np.ndarray]:
    """The live players whom the rebuild lacks, and each rebuilt player's live rating."""
    await load_again(beside)
    rebuilt = beside.ladder
    assert rebuilt
    await beside.reader.load_everyone(rebuilt)
    before, lacking = np.zeros(len(rebuilt.roster), np.int64), []
    numbers = np.full(len(rebuilt.roster), -1) if outcome.dry_run else rebuilt.roster.people["number"][: len(before)]
    async for page in scan_players(live.reader):
        names = [name.decode(errors="replace") for name in page.names]
        slots = rebuilt.roster.find(Texts.of_values(page.names))
        before[slots[slots >= 0]] = page.rows["rating"][slots >= 0]
        if outcome.dry_run:
            numbers[slots[slots >= 0]] = page.rows["number"][slots >= 0]
        lacking += [name for name, slot in zip(names, slots.tolist(), strict=True) if slot < 0]
    outcome.note_moves(numbers, before, rebuilt.ratings, rebuilt.head.rules.start)
    outcome.moved += len(lacking)
    outcome.matches = rebuilt.head.matches
    return lacking, before


async def _switch(live: Writer, beside: Writer, work: Work, outcome: StoredOutcome, before: np.ndarray) -> None:
    """Everyone's rating goes out once more, at positions past any that consumers have seen."""
    rebuilt, last = beside.ladder, Writes()
    assert rebuilt
    rebuilt.journal = journal = Journal()
    rebuilt.head.position = published = max(rebuilt.head.position, live.stored.position)
    everyone = np.arange(len(rebuilt.roster))
    rebuilt.touch(everyone)
    record_changes(rebuilt, journal, everyone, before, Entry(0, "rebuild", outcome.id, at=outcome.at))
    last.add_journal(rebuilt, journal)
    await last.commit(live.reader.store, beside.reader.keys, beside.stored.token)

    writes = work.writes
    writes.take_from(beside.reader.keys, last.token)
    for key in _REBUILT:
        writes.replace(key, len(Key) + key)
    for key in set(Key) - set(_REBUILT):
        writes.add("UNLINK", len(Key) + key)
    await keep_lasting(live.reader, writes)
    writes.add("HSET", Key.HEAD, "format", FORMAT, "head", rebuilt.packed_head())
    work.fields |= {"position": rebuilt.head.position, "relayed": published, "trimmed": 0, "trimmed_matches": 0}
