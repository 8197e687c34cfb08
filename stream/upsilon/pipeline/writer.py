"""Applying one ladder's events to Redis: load, rate, commit."""

import asyncio
from dataclasses import dataclass, field
from itertools import chain

import msgspec
import numpy as np

from upsilon.encoding import dumps
from upsilon.errors import Refusal
from upsilon.events import sift
from upsilon.ladder.batch import Batch, tabulate
from upsilon.ladder.head import FORMAT, Head
from upsilon.ladder.journal import Journal
from upsilon.ladder.ladder import Ladder
from upsilon.ladder.policies import sound
from upsilon.ladder.receipts import screen
from upsilon.ladder.recording import record_matches
from upsilon.pipeline.parcels import Parcel, meant_for
from upsilon.pipeline.records import time_of
from upsilon.pipeline.warming import warm
from upsilon.rules import Rules
from upsilon.store.keys import Key, is_strays
from upsilon.store.letters import SKIPS_KEPT, Skipped, dead_letter, runs
from upsilon.store.reader import Reader
from upsilon.store.stored import Stored, offset_field
from upsilon.store.writes import Writes

# A commit blocks Redis for about a microsecond and a half a seat, and queries wait behind it.
MAX_SEATS = 10_000
# Pairs of teams in a step: past this many the rating runs in a thread, and this many again make a step.
HEAVY_PAIRS = 500_000
_LETTER_SEATS = 20  # what a dead letter counts as


@dataclass(slots=True)
class Work:
    """What one commit holds. Indexes are into the parcel."""

    parcel: Parcel
    writes: Writes = field(default_factory=Writes)
    journal: Journal = field(default_factory=Journal)
    rated: int = 0
    applied: str | None = None  # the type of an action
    duplicates: list[int] = field(default_factory=list)
    refused: dict[int, Refusal] = field(default_factory=dict)
    fields: dict[str, object] = field(default_factory=dict)  # of the head hash
    spoiled: bool = False  # the ladder in memory must be neither stored nor used again


class Writer:
    """Holds a disposable copy of the ladder, which the commit token shows to be current."""

    def __init__(self, reader: Reader, name: str, topic: str, worker: bytes) -> None:
        self.reader, self.name, self.topic, self.worker = reader, name, topic, worker
        self.stored = Stored()
        self.ladder: Ladder[str] | None = None
        self.loaded = self.heavy = False

    async def load(self) -> None:
        self.stored = await self.reader.stored()
        if head := self.stored.head:
            await warm(head.rules)
        self.ladder, self.loaded = Ladder(head) if head else None, True

    def forget(self) -> None:
        self.ladder, self.loaded = None, False

    async def create(self, rules: Rules) -> None:
        rules = sound(rules)
        await warm(rules)
        self.stored.head = Head(rules, rules, position=self.stored.position)
        self.ladder = Ladder(self.stored.head)

    async def rate(self, parcel: Parcel) -> Work:
        """Rates as many of the parcel's matches, from its start, as fit in one commit."""
        ladder, work = self.ladder, Work(_first_step(parcel))
        assert ladder
        batch, indexes = self._tabulate(ladder, work)
        unfit = ladder.policies.too_heavy(batch.table, ladder.published.max_weight)
        known = await self.reader.prepare(self.stored.token, self.worker, ladder, batch.ids, batch.names)
        duplicates, refused = screen(batch.ids, batch.fingerprints, known, unfit)
        if duplicates or refused:
            work.duplicates = [indexes[i] for i in duplicates]
            work.refused |= {indexes[i]: refusal for i, refusal in refused.items()}
            keep = np.ones(len(batch.ids), bool)
            keep[[*duplicates, *refused]] = False
            batch = batch.select(keep)
        if batch.ids:
            if ladder.head.rules.ages:
                await self.reader.load_everyone(ladder)
            ladder.journal, work.rated = work.journal, len(batch.ids)
            self.heavy = len(batch.table.teams) > 2 * work.rated and batch.table.pair_counts().sum() > HEAVY_PAIRS
            if self.heavy:
                await asyncio.to_thread(record_matches, ladder, work.journal, batch)
            else:
                record_matches(ladder, work.journal, batch)
            work.fields["match_partition"] = parcel.partition
        return work

    @staticmethod
    def _tabulate(ladder: Ladder[str], work: Work) -> tuple[Batch, list[int] | range]:
        parcel = work.parcel
        matches, indexes = parcel.events, range(len(parcel.events))
        if not parcel.only_matches:
            work.refused = {i: event for i, event in enumerate(matches) if isinstance(event, Refusal)}
            matches = [event for event in matches if not isinstance(event, Refusal)]
        flat, refused = sift(matches, ladder.policies.is_fixed)
        kept: list[int] | range = indexes
        if work.refused or refused:
            given = [i for i in indexes if i not in work.refused]
            work.refused |= {given[i]: refusal for i, refusal in refused.items()}
            kept = [i for i in indexes if i not in work.refused]
        undated = [match for match in flat.matches if match.at is msgspec.UNSET]
        arrived = np.array([time_of(parcel.records[i]) for i in kept], float) if undated else None
        return tabulate(flat, arrived), kept

    async def commit(self, work: Work) -> None:
        """Raises Conflict, having written nothing, if the ladder is no longer as it was loaded."""
        stored, parcel, writes, fields = self.stored, work.parcel, work.writes, work.fields
        stored.offsets[parcel.partition] = parcel.end
        if self.ladder and not work.spoiled:
            writes.add_journal(self.ladder, work.journal)
            fields["position"] = self.ladder.head.position
            writes.add("HSET", Key.HEAD, "format", FORMAT, "head", self.ladder.packed_head())
        if stored.head and stored.partition != parcel.partition:
            writes.add("RPUSH", Key.TURNS, f"{parcel.partition}:{parcel.first}")
            fields["partition"] = parcel.partition
        if work.duplicates or work.refused:
            self._note_skipped(work)
        writes.set_fields(Key.HEAD, fields | {offset_field(parcel.partition): parcel.end})
        await writes.commit(self.reader.store, self.reader.keys, stored.token)
        stored.token = writes.token
        for name, value in fields.items():
            setattr(stored, name, value)
        if work.spoiled:
            self.forget()

    def _note_skipped(self, work: Work) -> None:
        stored, parcel, writes = self.stored, work.parcel, work.writes
        for number, (index, refusal) in enumerate(sorted(work.refused.items()), stored.letters + 1):
            record = parcel.records[index]
            ladder = meant_for(record.value) if is_strays(self.name) else self.name
            letter = dead_letter(
                ladder, refusal, self.topic, parcel.partition, record.offset, time_of(record), record.value
            )
            writes.add("XADD", Key.DEAD_LETTERS, f"{number}-0", writes.token, dumps(letter))
        duplicates, rejected = (runs([parcel.records[i].offset for i in it]) for it in (work.duplicates, work.refused))
        skipped = msgspec.msgpack.encode(Skipped(parcel.partition, duplicates, rejected, parcel.end))
        writes.add("XADD", Key.SKIPPED, "MAXLEN", "~", SKIPS_KEPT, f"{stored.skips + 1}-0", writes.token, skipped)
        work.fields |= {"skips": stored.skips + 1, "duplicates": stored.duplicates + len(work.duplicates)}
        if work.refused:
            work.fields |= {
                "letters": stored.letters + len(work.refused),
                "rejected": stored.rejected + len(work.refused),
            }


def _first_step(parcel: Parcel) -> Parcel:
    events = parcel.events[: MAX_SEATS // 2]
    if parcel.only_matches:
        lineups = [match.teams for match in events]
        if sum(map(len, chain.from_iterable(lineups))) == 2 * len(events):
            return parcel.part(0, len(events))
    seats = pairs = count = 0
    for event in events:
        teams = () if isinstance(event, Refusal) else event.teams
        seats += sum(map(len, teams)) or _LETTER_SEATS
        pairs += len(teams) ** 2 // 2
        count += 1
        if seats >= MAX_SEATS or pairs > 2 * HEAVY_PAIRS:
            break
    return parcel.part(0, count)
