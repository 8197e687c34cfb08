"""The worker's partitions: opening them where Redis says, fetching them, and recording how far they are done."""

import asyncio
import logging
import time
from contextlib import suppress
from typing import Protocol

from upsilon.errors import Unavailable
from upsilon.pipeline.context import Context, stray_cancellation_as_outage
from upsilon.pipeline.partition import Partition
from upsilon.pipeline.records import RecordBatch
from upsilon.pipeline.router import Router
from upsilon.store.connection import Conflict

log = logging.getLogger(__name__)

_SAVE_SECONDS = 0.1
_CHECK_SECONDS = 1.0
_STUCK_SECONDS = 60


class Source(Protocol):
    """The consumer, by partition number."""

    def assigned(self) -> set[int]: ...

    def end(self, partition: int) -> int | None: ...

    def answered_at(self, partition: int) -> float | None:
        """When a broker last answered a fetch of it, in epoch seconds."""

    async def fetch(self, offsets: dict[int, int], timeout: float) -> dict[int, tuple[list[RecordBatch], int]] | None:
        """Each partition's batches from its offset on, and the offset after them; None if one is out of range."""

    async def group_offset(self, partition: int) -> int: ...

    async def copy_to_group(self, offsets: dict[int, int]) -> None: ...


class Feed:
    def __init__(self, context: Context) -> None:
        self._context, self.router = context, Router(context)
        self._partitions: dict[int, Partition] = {}
        self._keepers: dict[int, asyncio.Task[None]] = {}
        self._fetched_at = time.monotonic()
        self.joined = self._leaving = False

    @property
    def alive(self) -> bool:
        return not self.joined or time.monotonic() - self._fetched_at < _STUCK_SECONDS

    def revoke(self) -> None:
        """Drops all that is queued. A commit already on its way is as right as the next owner's would be."""
        for keeper in self._keepers.values():
            keeper.cancel()
        for partition in self._partitions.values():
            partition.closed = True
        self._keepers.clear()
        self._partitions.clear()
        self._context.metrics.lag.clear()

    async def poll(self, source: Source) -> list[Partition]:
        """One fetch."""
        self.joined, self._fetched_at, assigned = True, time.monotonic(), source.assigned()
        if self._keepers.keys() - assigned:
            self.revoke()
        for number in () if self._leaving else assigned - self._keepers.keys():
            self._keepers[number] = self._context.spawn(self._keep(number, source))
        wanted = {
            number: it for number, it in self._partitions.items() if not it.closed and not it.is_sated(len(assigned))
        }
        offsets = {number: it.position for number, it in wanted.items()}
        fetched = await source.fetch(offsets, 0.5 if len(wanted) == len(self._keepers) else 0.02)
        if fetched is None:
            for partition in wanted.values():
                partition.closed = True  # opening it again finds what is wrong
        woken = []
        for number, (batches, position) in (fetched or {}).items():
            partition = wanted[number]
            await partition.note_answer(source.answered_at(number), self._context.settings)
            if position > partition.position and not partition.closed:
                partition.waiting += batches
                partition.fetches.append(position)
                partition.position = position
                woken.append(partition)
        return woken

    async def _keep(self, number: int, source: Source) -> None:
        context, partition = self._context, None
        while True:
            try:
                with stray_cancellation_as_outage():
                    before = max(await source.group_offset(number), partition.progress.floor if partition else 0)
                    self._partitions[number] = partition = await Partition.open(
                        number, context.store, context.settings, before, partition
                    )
                    self._drop_copies_ahead_of(partition)
                    self._wake_relays(partition)
                    await self._tend(partition, source)
            except Conflict:
                await asyncio.sleep(_SAVE_SECONDS)
            except Unavailable as error:
                log.warning("Partition %d waits: %s", number, error)
                await asyncio.sleep(1)
            if partition:
                partition.closed = True
                context.metrics.rewinds.inc()

    def _drop_copies_ahead_of(self, partition: Partition) -> None:
        """A lane's copy from before Redis went back would pass over the lost events as done."""
        for name, lane in self.router.lanes.items():
            if lane.writer.stored.offsets.get(partition.number, 0) > partition.known.get(name, 0):
                lane.evict()

    def _wake_relays(self, partition: Partition) -> None:
        for name in partition.with_mail:
            self.router.lane(name).relay.wake()

    async def _tend(self, partition: Partition, source: Source) -> None:
        store, checked, copied = self._context.store, time.monotonic(), -1
        lag = self._context.metrics.lag.labels(str(partition.number))
        while not partition.closed:
            await asyncio.sleep(_SAVE_SECONDS)
            floor = self.router.floor(partition)
            partition.lag = max((source.end(partition.number) or 0) - floor, 0)
            lag.set(partition.lag)
            # A closed partition's lanes throw its events away, so its floor means nothing.
            if not partition.closed and (floor > partition.progress.floor or partition.unsaved):
                await partition.save(store, floor)
            if time.monotonic() - checked > _CHECK_SECONDS:
                await partition.verify(store)
                self._wake_relays(partition)
                checked = time.monotonic()
                if copied != (copied := max(partition.progress.floor, partition.progress.target)):
                    await source.copy_to_group({partition.number: copied})

    async def watch(self) -> None:
        metrics = self._context.metrics
        while True:
            await asyncio.sleep(0.25 if self._context.busy else _CHECK_SECONDS)
            metrics.cache_size.set(self.router.bound_cache())
            metrics.ladders_stalled.set(sum(self.router.lanes[name].broken for name in self._context.busy))
            metrics.store_waiting.set(self._context.store.failure is not None)

    async def finish(self) -> None:
        """Records the floors and empties the outboxes, so that the next worker repeats little."""
        self._leaving = True  # or the next poll would open the partitions again
        partitions = [
            (partition, self.router.floor(partition)) for partition in self._partitions.values() if not partition.closed
        ]
        self.revoke()
        for partition, floor in partitions:
            with suppress(Conflict):
                await partition.save(self._context.store, floor)
        await asyncio.gather(*(lane.finish() for lane in self.router.lanes.values()))
