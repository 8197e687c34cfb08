"""Handing a partition's records to their ladders' lanes, no faster than the lanes can take them."""

import asyncio
import time
from itertools import takewhile

from upsilon.errors import Refusal
from upsilon.events import MAX_LADDERS
from upsilon.ladder.policies import sound
from upsilon.pipeline.assistant import Assistant
from upsilon.pipeline.context import Context
from upsilon.pipeline.lane import Lane
from upsilon.pipeline.parcels import Parcel
from upsilon.pipeline.partition import Partition
from upsilon.pipeline.records import Fetch
from upsilon.pipeline.sorting import sort_fetches
from upsilon.rules import Rules
from upsilon.store.keys import strays_name
from upsilon.store.registry import Origin, register

_FEW_EVENTS = 4000  # the worker decodes so many itself, since the way to its assistant and back would delay them
# One ladder needs only its next steps ready. Many ladders need enough each to be worth a parcel, and a commit.
_EVENTS_A_STRETCH = 16_000
_EVENTS_A_LANE = 200
# Partitions that lag by this much take turns, so that few lanes share the queue and each makes large commits.
_FAR_BEHIND = 100_000
_TURN_SECONDS = 3
_QUEUED_BYTES = 128 << 20
_QUEUED_BYTES_A_LANE = 16 << 20
CACHED_BYTES = 500 << 20
_BYTES_A_NAME = 64


class Router:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.lanes: dict[str, Lane] = {}
        self._assistant = Assistant()
        self._routing: set[Partition] = set()
        self._turn = asyncio.Lock()

    def lane(self, name: str) -> Lane:
        if name not in self.lanes:
            self.lanes[name] = Lane(name, self._context)
        return self.lanes[name]

    def floor(self, partition: Partition) -> int:
        """The offset below which all of the partition is done."""
        undone = {name: self.lanes[name].first_undone(partition) for name in partition.queued_in}
        partition.queued_in = {name for name, offset in undone.items() if offset is not None}
        return min([partition.routed, *(offset for offset in undone.values() if offset is not None)])

    def route(self, partition: Partition) -> None:
        """Has its waiting batches emptied. A partition that keeps up does not wait for another's backlog."""
        if partition not in self._routing:
            self._routing.add(partition)
            self._context.spawn(self._empty(partition))

    async def _empty(self, partition: Partition) -> None:
        while partition.is_waiting:
            if partition.lag < _FAR_BEHIND:
                await self._route_stretch(partition)
                continue
            self._assistant.start()
            async with self._turn:
                end = time.monotonic() + _TURN_SECONDS
                while partition.is_waiting and time.monotonic() < end:
                    await self._route_stretch(partition)
        if not partition.waiting:
            partition.routed = max(partition.routed, partition.position)
        self._routing.remove(partition)

    async def _route_stretch(self, partition: Partition) -> None:
        await self._wait_for_room()
        waiting, first = partition.waiting, partition.waiting[0].base_offset
        assisted = self._assistant.ready and waiting[-1].offset - first > _FEW_EVENTS
        limit = first + max(_EVENTS_A_STRETCH if assisted else _FEW_EVENTS, _EVENTS_A_LANE * partition.lanes_met)
        fetches = Fetch.each_of(takewhile(lambda batch: batch.base_offset < limit, waiting))
        job = self._context.settings, partition.number, partition.routed, fetches
        stretch = await self._assistant.sort(*job) if assisted else sort_fetches(*job)
        if stretch and not partition.closed:
            await self._hand_over(partition, stretch.events.parcels(), stretch.end)
            while waiting and waiting[0].offset < stretch.end:
                waiting.popleft()
            partition.lanes_met = len(stretch.events.ends)
            partition.progress.mark = stretch.mark or partition.progress.mark
        if waiting and not assisted:
            await asyncio.sleep(0)  # lets the lanes work

    async def _wait_for_room(self) -> None:
        context = self._context
        while True:
            sizes = [lane.backlog.size for name in context.busy if not (lane := self.lanes[name]).slow]
            if sum(sizes) <= min(_QUEUED_BYTES, _QUEUED_BYTES_A_LANE * len(sizes)):
                return
            context.room.clear()
            await context.room.wait()
            if len(sizes) > 100:
                await asyncio.sleep(len(sizes) / 50_000)  # adding up so many after each commit would rival rating

    async def _hand_over(self, partition: Partition, parcels: dict[str, list[Parcel]], end: int) -> None:
        strays = [
            await asyncio.to_thread(_take_template, partition, parcel) if parcel.is_action else parcel
            for parcel in parcels.pop(strays_name(partition.number), [])
        ]
        if unknown := {name: own for name, own in parcels.items() if name not in partition.origins}:
            wanted = {name: _origin(partition, name, own) for name, own in unknown.items()}
            partition.origins |= await register(self._context.store, wanted)
        for name, own in parcels.items():
            origin = partition.origins.get(name)
            born = end if not origin else origin[1] if origin[0] == partition.number else 0
            for parcel in own:
                if early := parcel.index_of(born) if parcel.first < born else 0:
                    strays += _refuse(partition, name, parcel.part(0, early))
                if early < len(parcel):
                    self.lane(name).offer(partition, parcel.part(early))
        for parcel in sorted(_singles(strays), key=lambda parcel: parcel.first):
            self.lane(strays_name(partition.number)).offer(partition, parcel)
        partition.routed = end

    def bound_cache(self) -> int:
        """Drops the largest ladders' copies until the rest fit, and returns the bytes left."""
        held = {
            lane: len(ladder.roster) * (ladder.newcomer.nbytes + _BYTES_A_NAME)
            for lane in self.lanes.values()
            if (ladder := lane.writer.ladder)
        }
        total = sum(held.values())
        for lane in sorted(held, key=held.__getitem__, reverse=True) if total > CACHED_BYTES else ():
            lane.evict()
            if (total := total - held[lane]) <= CACHED_BYTES:
                break
        return total


def _take_template(partition: Partition, parcel: Parcel) -> Parcel:
    template = parcel.event(0)
    try:
        sound(Rules().changed(template.settings))
        if template.dry_run:
            raise Refusal("a template has no dry run: it moves nobody")
        partition.templates.by_offset[parcel.first] = template
    except Refusal as refusal:
        return parcel.as_event(refusal)
    return parcel


def _refusal(partition: Partition, name: str, offset: int, event: object) -> Refusal | None:
    try:
        partition.templates.birth(name, offset, event)
    except Refusal as refusal:
        return refusal
    return None


def _origin(partition: Partition, name: str, parcels: list[Parcel]) -> Origin | None:
    for parcel in parcels:
        for index, offset in enumerate(parcel.offsets.tolist()):
            if not _refusal(partition, name, offset, parcel.event(index)):
                return partition.number, offset
    return None


def _refuse(partition: Partition, name: str, parcel: Parcel) -> list[Parcel]:
    full = Refusal(f"ladder {name!r} would pass the limit of {MAX_LADDERS:,} ladders", "too_many_ladders")
    return [it.as_event(_refusal(partition, name, it.first, it.event(0)) or full) for it in _singles([parcel])]


def _singles(parcels: list[Parcel]) -> list[Parcel]:
    return [parcel.part(index, index + 1) for parcel in parcels for index in range(len(parcel))]
