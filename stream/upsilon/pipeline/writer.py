"""Applying one ladder's events to Redis: load, rate, commit."""

import asyncio
import logging

import msgspec
import numpy as np

from upsilon.encoding import dumps
from upsilon.ladder.head import FORMAT, Head
from upsilon.ladder.journal import Journal
from upsilon.ladder.ladder import Ladder, distinct
from upsilon.ladder.policies import sound
from upsilon.ladder.receipts import screen
from upsilon.ladder.recording import record_matches
from upsilon.ladder.roster import LargeRoster
from upsilon.pipeline.parcels import Parcel
from upsilon.pipeline.sorting import meant_for
from upsilon.pipeline.staging import HEAVY_PAIRS, MAX_SEATS, Staged, stage
from upsilon.pipeline.warming import warm
from upsilon.pipeline.work import Work
from upsilon.rules import Rules
from upsilon.store.arrears import Arrears, suits_arrears
from upsilon.store.keys import Key, is_strays
from upsilon.store.letters import SKIPS_KEPT, Skipped, dead_letter, runs
from upsilon.store.reader import Reader
from upsilon.store.stored import Stored, offset_field
from upsilon.store.writes import Writes

log = logging.getLogger(__name__)

_STEPS_BEFORE_ARREARS = 8  # so that neither a burst, nor workers who take a ladder from each other, run any up


def _repeats(hashes: np.ndarray) -> bool:
    return len(distinct(hashes)) < len(hashes)


class Writer:
    """Holds a disposable copy of the ladder, which the commit token shows to be current."""

    def __init__(self, reader: Reader, name: str, topic: str, worker: bytes) -> None:
        self.reader, self.name, self.topic, self.worker = reader, name, topic, worker
        self.stored = Stored()
        self.ladder: Ladder[str] | None = None
        self.loaded = self.heavy = False
        self.arrears = Arrears()
        self._full_steps = 0  # in a row

    async def load(self) -> None:
        self.forget()
        self.stored = await self.reader.stored()
        if head := self.stored.head:
            await warm(head.rules)
        self.ladder, self.loaded = Ladder(head, roster=LargeRoster) if head else None, True
        if self.ladder:
            self.ladder.trimmed = self.stored.trimmed
            if self.stored.owed_position:
                log.info("Ladder %r has rows in arrears; setting them", self.name)
                await self.arrears.take_over(self.reader, self.ladder, self.stored)
                await self.settle()

    def forget(self) -> None:
        self.ladder, self.loaded, self.arrears, self._full_steps = None, False, Arrears(), 0

    async def settle(self) -> None:
        """Brings the stored rows up to date."""
        if self.arrears and self.ladder:
            self.arrears.settle(writes := Writes(), self.ladder, Journal())
            expected, self.stored.token = self.stored.token, writes.token
            await writes.commit(self.reader.store, self.reader.keys, expected)

    async def create(self, rules: Rules) -> None:
        rules = sound(rules)
        await warm(rules)
        self.stored.head = Head(rules, rules, position=self.stored.position)
        self.ladder = Ladder(self.stored.head, roster=LargeRoster)

    async def rate(self, step: Parcel) -> Work:
        staged = self.stage(step)
        return await self.record(staged, await self.look_up(staged))

    def stage(self, step: Parcel) -> Staged:
        assert self.ladder
        return stage(step, self.ladder.policies)

    async def look_up(self, staged: Staged, *sealed: Work) -> dict[str, bytes]:
        """Loads the players, and returns the receipts of the ids; also of those in work that Redis may still lack."""
        assert self.ladder
        tokens = [token for work in sealed for token in work.tokens] or [self.stored.token]
        known = await self.reader.prepare(tokens, self.worker, self.ladder, staged.batch.ids, staged.batch.names)
        if sealed and _repeats(np.concatenate([staged.id_hashes, *(work.id_hashes for work in sealed)])):
            for ids, receipts in (rated for work in sealed for rated in work.journal.rated):
                known |= zip(ids, map(bytes, receipts), strict=True)
        return known

    async def record(self, staged: Staged, known: dict[str, bytes]) -> Work:
        ladder, batch, work = self.ladder, staged.batch, Work(staged.parcel, refused=staged.refused)
        assert ladder
        work.id_hashes = staged.id_hashes
        unfit = ladder.policies.too_heavy(batch.table, ladder.published.max_weight)
        if known or unfit or _repeats(staged.id_hashes):
            duplicates, refused = screen(batch.ids, batch.fingerprints, known, unfit)
            work.duplicates = [staged.indexes[i] for i in duplicates]
            work.refused |= {staged.indexes[i]: refusal for i, refusal in refused.items()}
            batch = batch.take(np.delete(np.arange(len(batch.ids)), [*duplicates, *refused]))
        if batch.ids:
            if ladder.head.rules.ages:
                await self.reader.load_everyone(ladder)
            ladder.journal, work.rated = work.journal, len(batch.ids)
            self.heavy = len(batch.table.teams) > 2 * work.rated and batch.table.pair_counts().sum() > HEAVY_PAIRS
            if self.heavy:
                await asyncio.to_thread(record_matches, ladder, work.journal, batch)
            else:
                record_matches(ladder, work.journal, batch)
            work.fields["match_partition"] = staged.parcel.partition
        return work

    async def commit(self, work: Work) -> None:
        self.seal(work)
        await self.send(work)

    def seal(self, work: Work, more: bool = False) -> None:
        """Completes the writes. Our copy is then as Redis will be once they are sent, so more work can follow.

        `more` says that further matches are queued, whose commit can make up for rows that this one postpones.
        """
        stored, parcel, writes, fields = self.stored, work.parcel, work.writes, work.fields
        stored.offsets[parcel.partition] = parcel.end
        head: dict[str, object] = {offset_field(parcel.partition): parcel.end}
        if self.ladder and not work.spoiled:
            self._postpone_or_settle(work, self.ladder, more)
            writes.add_journal(self.ladder, work.journal)
            self.ladder.journal = None  # or each idle ladder would keep its last step in memory
            fields["position"] = self.ladder.head.position
            head |= {"format": FORMAT, "head": self.ladder.packed_head()}
        if stored.head and stored.partition != parcel.partition:
            writes.add("RPUSH", Key.TURNS, f"{parcel.partition}:{parcel.first}")
            fields["partition"] = parcel.partition
        if work.duplicates or work.refused:
            self._note_skipped(work)
        writes.set_fields(Key.HEAD, fields | head)
        work.expected, stored.token = stored.token, writes.token
        for name, value in fields.items():
            setattr(stored, name, value)

    def _postpone_or_settle(self, work: Work, ladder: Ladder[str], more: bool) -> None:
        self._full_steps = self._full_steps + 1 if len(work.parcel.batch.names) > MAX_SEATS // 2 else 0
        far_behind = self.arrears or (self._full_steps > _STEPS_BEFORE_ARREARS and suits_arrears(ladder.head))
        if more and work.rated and far_behind:
            self.arrears.postpone(work.writes, ladder, work.journal, work.parcel.first)
        elif self.arrears:
            self.arrears.settle(work.writes, ladder, work.journal)

    async def send(self, work: Work) -> None:
        """Raises Conflict, having written nothing, if the ladder is no longer as it was loaded."""
        await work.writes.commit(self.reader.store, self.reader.keys, work.expected)
        if work.spoiled:
            self.forget()

    def _note_skipped(self, work: Work) -> None:
        stored, parcel, writes = self.stored, work.parcel, work.writes
        for number, (index, refusal) in enumerate(sorted(work.refused.items()), stored.letters + 1):
            value, offset = parcel.values.value(index), parcel.offsets.item(index)
            ladder = meant_for(value) if is_strays(self.name) else self.name
            letter = dead_letter(ladder, refusal, self.topic, parcel.partition, offset, parcel.time(index), value)
            writes.add("XADD", Key.DEAD_LETTERS, f"{number}-0", writes.token, dumps(letter))
        duplicates, rejected = (runs(parcel.offsets[list(it)].tolist()) for it in (work.duplicates, work.refused))
        skipped = msgspec.msgpack.encode(Skipped(parcel.partition, duplicates, rejected, parcel.end))
        writes.add("XADD", Key.SKIPPED, "MAXLEN", "~", SKIPS_KEPT, f"{stored.skips + 1}-0", writes.token, skipped)
        work.fields |= {"skips": stored.skips + 1, "duplicates": stored.duplicates + len(work.duplicates)}
        if work.refused:
            work.fields |= {
                "letters": stored.letters + len(work.refused),
                "rejected": stored.rejected + len(work.refused),
            }
