"""Decoding what has been fetched, no faster than the lanes can take it."""

import asyncio
import time
from itertools import takewhile

from upsilon.pipeline.assistant import Assistant
from upsilon.pipeline.context import Context
from upsilon.pipeline.partition import Partition
from upsilon.pipeline.records import Fetch
from upsilon.pipeline.router import Router
from upsilon.pipeline.sorting import sort_fetches
from upsilon.settings import Settings

_FEW_EVENTS = 4000  # the worker decodes so many itself, since the way to its assistant and back would delay them
# One ladder needs only its next steps ready. Many ladders need enough each to be worth a parcel, and a commit.
_EVENTS_A_STRETCH = 16_000
_EVENTS_A_LANE = 200
_FAR_BEHIND = 100_000
# Partitions that are far behind with this many ladders take turns, so that few share the queue and commits are large.
_CROWDED = 50
_TURN_SECONDS = 3
_QUEUED_BYTES = 128 << 20
_QUEUED_BYTES_A_LANE = 16 << 20


class Intake:
    def __init__(self, context: Context, router: Router) -> None:
        self._context, self._router = context, router
        self._assistant = Assistant()
        self._taking: set[Partition] = set()
        self._turn, self._assisting, self._waiting_for_room = asyncio.Lock(), asyncio.Lock(), asyncio.Lock()

    def take(self, partition: Partition) -> None:
        """Has its waiting batches emptied. A partition that keeps up does not wait for another's backlog."""
        if partition not in self._taking:
            self._taking.add(partition)
            self._context.spawn(self._empty(partition))

    async def _empty(self, partition: Partition) -> None:
        while partition.is_waiting:
            if far_behind := partition.lag >= _FAR_BEHIND:
                self._assistant.start()
            if not far_behind or partition.lanes_met < _CROWDED:
                await self._take_stretch(partition)
                continue
            async with self._turn:
                end = time.monotonic() + _TURN_SECONDS
                while partition.is_waiting and time.monotonic() < end:
                    await self._take_stretch(partition)
        if not partition.waiting:
            partition.routed = max(partition.routed, partition.position)
        self._taking.remove(partition)

    async def _take_stretch(self, partition: Partition) -> None:
        waiting = partition.waiting
        if assisted := self._assistant.ready and waiting[-1].offset - waiting[0].base_offset > _FEW_EVENTS:
            async with self._assisting:  # or every partition would count on the same room
                stretch = await self._assistant.sort(*await self._next_job(partition, _EVENTS_A_STRETCH))
        else:
            stretch = sort_fetches(*await self._next_job(partition, _FEW_EVENTS))
        if stretch and not partition.closed:
            await self._router.hand_over(partition, stretch.events.parcels(), stretch.end)
            while waiting and waiting[0].offset < stretch.end:
                waiting.popleft()
            partition.lanes_met = len(stretch.events.ends)
            partition.progress.mark = stretch.mark or partition.progress.mark
        if waiting and not assisted:
            await asyncio.sleep(0)  # lets the lanes work

    async def _next_job(self, partition: Partition, events: int) -> tuple[Settings, int, int, list[Fetch]]:
        async with self._waiting_for_room:  # so that only one partition keeps adding up the queues
            await self._wait_for_room()
        limit = partition.waiting[0].base_offset + max(events, _EVENTS_A_LANE * partition.lanes_met)
        fetches = Fetch.each_of(takewhile(lambda batch: batch.base_offset < limit, partition.waiting))
        return self._context.settings, partition.number, partition.routed, fetches

    async def _wait_for_room(self) -> None:
        context = self._context
        while True:
            sizes = [lane.backlog.size for name in context.busy if not (lane := self._router.lanes[name]).slow]
            if sum(sizes) <= min(_QUEUED_BYTES, _QUEUED_BYTES_A_LANE * len(sizes)):
                return
            context.room.clear()
            await context.room.wait()
            if len(sizes) > 100:
                await asyncio.sleep(len(sizes) / 50_000)  # adding up so many after each commit would rival rating
