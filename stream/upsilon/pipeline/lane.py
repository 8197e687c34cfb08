"""One ladder's queue in a worker. Lanes take turns, so that a busy or broken ladder does not stop the others."""

import asyncio
import logging
import math
import random
from contextlib import AsyncExitStack
from functools import partial

from aiokafka.errors import KafkaError

from upsilon.actions import Rebuild, Template
from upsilon.errors import Halt, Refusal, Unavailable
from upsilon.pipeline.acting import act
from upsilon.pipeline.backlog import Backlog
from upsilon.pipeline.context import Context, stray_cancellation_as_outage
from upsilon.pipeline.parcels import Parcel
from upsilon.pipeline.partition import Partition
from upsilon.pipeline.rebuilding import rebuild
from upsilon.pipeline.relay import Fresh, Relay
from upsilon.pipeline.staging import MAX_LETTERS, MAX_SEATS, Staged
from upsilon.pipeline.templates import Templates
from upsilon.pipeline.work import Work
from upsilon.pipeline.writer import Writer
from upsilon.store.connection import Conflict, Damaged
from upsilon.store.holding import holding
from upsilon.store.keys import is_strays
from upsilon.store.reader import Held, Reader
from upsilon.store.registry import mark_deleted
from upsilon.store.trimming import trim

log = logging.getLogger(__name__)

# A slow lane holds this much. It drops what comes after, and has the partition read again when it is ready.
_SLOW_LANE_BYTES = 32 << 20
_FORESEEN = (Damaged, Unavailable, KafkaError)  # their messages say it all
_STEPS_A_TURN = 100
_FEW_SEATS = MAX_SEATS // 8  # running ahead would delay a step this small by more than it saves


class Lane:
    def __init__(self, name: str, context: Context) -> None:
        self.name, self._context = name, context
        reader = Reader(context.store, context.store.keyspace.lane(name))
        self.writer = Writer(reader, name, context.settings.matches_topic, context.worker)
        self.relay = Relay(name, reader, context.producer, context.settings, context.metrics)
        self.backlog = Backlog()
        self.dropped: dict[Partition, int] = {}  # the first offset that did not fit
        self.broken = self._acting = self._contended = self._evicted = False
        self._task: asyncio.Task[None] | None = None

    @property
    def slow(self) -> bool:
        return self.broken or self._acting or self.writer.heavy

    def offer(self, partition: Partition, parcel: Parcel) -> None:
        partition.queued_in.add(self.name)
        if partition in self.dropped or (self.slow and self.backlog.size > _SLOW_LANE_BYTES):
            self.dropped.setdefault(partition, parcel.first)
            return
        # A view would keep all that was sorted with it alive for as long as the lane waits.
        self.backlog.add(partition, Parcel.join([parcel]) if self.slow else parcel)
        if not self._task:
            self._task = self._context.spawn(self._run())
            self._context.busy.add(self.name)

    def first_undone(self, partition: Partition) -> int | None:
        first = self.backlog.first_of(partition)
        return self.dropped.get(partition) if first is None else first

    def evict(self) -> None:
        """Drops the copy of the ladder, between steps."""
        self._evicted = True
        if not self._task:
            self.writer.forget()

    async def finish(self) -> None:
        """For when its partitions are closed: leaves no row in arrears, and nothing unpublished."""
        if self._task and self.writer.arrears:
            await asyncio.wait([self._task])
        await self.relay.finish()

    async def _run(self) -> None:
        pause = 0.5
        while self.backlog:
            try:
                with stray_cancellation_as_outage():
                    await self._step(*self.backlog.head)
                self.broken, pause = False, 0.5
            except (Conflict, Held) as clash:
                if isinstance(clash, Conflict):
                    self._context.metrics.conflicts.inc()
                    self._contended = True
                    self.writer.forget()
                await asyncio.sleep(random.uniform(0.001, 0.02))
            except Halt:
                raise
            except Exception as error:
                # Skipping the events would lose them, and ending the process would stop every other ladder.
                log.error("Ladder %r waits: %s", self.name, error, exc_info=not isinstance(error, _FORESEEN))
                self.writer.forget()
                self.broken = self._contended = True
                self._context.room.set()
                await asyncio.sleep(pause := min(2 * pause, 10))
        for partition in self.dropped:
            partition.closed = True
        self.dropped.clear()
        self._context.busy.discard(self.name)
        self._task, self.broken = None, False
        self._context.room.set()

    async def _step(self, partition: Partition, parcel: Parcel) -> None:
        async with AsyncExitStack() as stack:
            if parcel.is_action or self.writer.heavy:
                self._acting = True
                stack.callback(setattr, self, "_acting", False)
                self._context.room.set()
            else:
                await stack.enter_async_context(self._context.turns)
            if self._contended and not partition.closed:
                await stack.enter_async_context(holding(self.writer.reader, self.writer.worker))
            if partition.closed:
                await self.writer.settle()
                self._dequeue(math.inf)
            else:
                await self._apply(partition, parcel)
            self._contended = False

    def _dequeue(self, before: float) -> None:
        self.backlog.drop(before)
        self._context.room.set()

    async def _apply(self, partition: Partition, parcel: Parcel) -> None:
        writer = self.writer
        if not writer.loaded or self._evicted:
            self._evicted = False
            self.relay.forget()
            await writer.load()
        reached = writer.stored.offsets.get(partition.number, 0)
        if reached < partition.known.get(self.name, 0):
            self.relay.forget()
            await writer.load()  # Redis has gone back in time, unless it is our copy that is old
            if writer.stored.offsets.get(partition.number, 0) < partition.known[self.name]:
                partition.closed = True
            return
        if reached > parcel.first:
            partition.reached(self.name, reached)
            self.relay.wake()
            self._dequeue(reached)
            return

        existed = writer.ladder is not None
        work = await self._prepare(partition.templates, self.backlog.step() or parcel)
        writer.seal(work, self.backlog.has_matches(work.parcel.end))
        if work.rated and len(work.parcel.batch.names) > _FEW_SEATS:
            work = await self._run_ahead(partition, work)
        await writer.send(work)
        self._finish(partition, work)
        if existed != (writer.stored.head is not None) and writer.stored.position:
            await mark_deleted(self._context.store, self.name, existed)
        await self._retain()

    async def _run_ahead(self, partition: Partition, work: Work) -> Work:
        """While Redis applies one step, rates the next and looks up the one after. Returns the last, yet to be sent."""
        writer, landed, tasks = self.writer, list[Work](), list[asyncio.Task]()
        try:
            if staged := self._stage_after(work):
                known = await writer.look_up(staged, work)
            for step in range(_STEPS_A_TURN, -1, -1):
                if not staged:
                    break
                tasks = [sending := asyncio.create_task(writer.send(work))]
                sending.add_done_callback(lambda _, sent=work.writes.sent: sent.set())  # type: ignore[misc]
                await work.writes.sent.wait()
                # Finishing wakes the router and the relay, which any sooner would keep Redis waiting.
                if landed:
                    self._finish(partition, landed.pop())
                following = await writer.record(staged, known)
                writer.seal(following, self.backlog.has_matches(following.parcel.end))
                if staged := self._stage_after(following) if step else None:
                    tasks.append(asyncio.create_task(writer.look_up(staged, work, following)))
                await sending
                landed.append(work)
                work = following
                if staged:
                    known = await tasks[-1]
        except Held:
            pass
        finally:
            for task in tasks:
                if not task.cancel() and not task.cancelled():
                    task.exception()  # so that one which nobody awaited is not logged
            if landed:
                self._finish(partition, landed.pop())
        return work

    def _stage_after(self, work: Work) -> Staged | None:
        # Where several lanes are at work, they keep Redis busy between them.
        if self.slow or self._evicted or self._context.turns.locked():
            return None
        step = self.backlog.step(work.parcel.end)
        return self.writer.stage(step) if step and len(step.batch.names) > _FEW_SEATS else None

    def _finish(self, partition: Partition, work: Work) -> None:
        partition.reached(self.name, work.parcel.end)
        self._announce(work)
        self._dequeue(work.parcel.end)

    async def _prepare(self, templates: Templates, parcel: Parcel) -> Work:
        writer, event = self.writer, parcel.event(0)
        if isinstance(event, Template):
            kept = Templates(writer.stored.templates)
            kept.by_offset[parcel.first] = event
            return Work(parcel, applied=event.verb, fields={"templates": kept.pack()})
        created = not writer.ladder
        if created:
            refused: dict[int, Refusal] = {}
            for index, offset in enumerate(parcel.offsets[:MAX_LETTERS].tolist()):
                try:
                    rules = templates.birth(self.name, offset, parcel.event(index))
                    if not refused:
                        await writer.create(rules)
                    break
                except Refusal as refusal:
                    refused[index] = refusal
            if refused:
                return Work(parcel.part(0, len(refused)), refused=refused)
        if not parcel.is_action:
            return await writer.rate(parcel)
        withdraw = partial(self.relay.withdraw, position=writer.stored.position + 1)
        deed = partial(rebuild, self._context.settings) if isinstance(event, Rebuild) else None
        work = await act(writer, parcel, withdraw, deed)
        if created and work.spoiled:
            writer.stored.head = None
        return work

    def _announce(self, work: Work) -> None:
        metrics, head = self._context.metrics, self.writer.stored.head
        if work.journal.entries and head:
            self.relay.add(Fresh(work.journal.entries, work.writes.token, head.rules.start))
        elif work.refused or work.applied:
            self.relay.wake()
        work.count(metrics)
        if "partition" in work.fields and len(self.writer.stored.offsets) > 1 and not is_strays(self.name):
            metrics.partition_switches.inc()

    async def _retain(self) -> None:
        writer = self.writer
        head, stored = writer.stored.head, writer.stored
        keep = head.rules.keep_matches if head and writer.loaded else None
        # Waiting for a tenth more makes trimming rare.
        if head and keep and head.recorded - stored.trimmed_matches > keep + max(keep // 10, 1000):
            await self.relay.flush()
            stored.relayed = (await writer.reader.stored()).relayed
            if not await trim(writer.reader, stored, keep):
                writer.forget()
