"""A worker's lanes, and handing each its ladder's events."""

import asyncio

from upsilon.errors import Refusal
from upsilon.events import MAX_LADDERS
from upsilon.ladder.policies import sound
from upsilon.pipeline.context import Context
from upsilon.pipeline.lane import Lane
from upsilon.pipeline.parcels import Parcel
from upsilon.pipeline.partition import Partition
from upsilon.rules import Rules
from upsilon.store.keys import strays_name
from upsilon.store.registry import Origin, register

CACHED_BYTES = 500 << 20
_BYTES_A_NAME = 64


class Router:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.lanes: dict[str, Lane] = {}

    def lane(self, name: str) -> Lane:
        if name not in self.lanes:
            self.lanes[name] = Lane(name, self._context)
        return self.lanes[name]

    def floor(self, partition: Partition) -> int:
        """The offset below which all of the partition is done."""
        undone = {name: self.lanes[name].first_undone(partition) for name in partition.queued_in}
        partition.queued_in = {name for name, offset in undone.items() if offset is not None}
        return min([partition.routed, *(offset for offset in undone.values() if offset is not None)])

    async def hand_over(self, partition: Partition, parcels: dict[str, list[Parcel]], end: int) -> None:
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
