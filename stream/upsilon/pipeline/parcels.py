"""Decoding a partition's records, and sorting them by ladder."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import Any

from upsilon.actions import Operation, Template, check_action
from upsilon.decoding import decode_event, decode_plain_matches, ladder_named_in
from upsilon.errors import Refusal
from upsilon.events import MAX_ID_BYTES, MAX_LADDERS, Match, check_ladder_name
from upsilon.pipeline.records import Record
from upsilon.settings import Settings
from upsilon.signing import keyring
from upsilon.store.keys import strays_name

_offset = attrgetter("offset")


@dataclass(slots=True)
class Parcel:
    """Events of one ladder from one partition, in order: one action, or else matches and refusals."""

    partition: int
    records: list[Record]
    events: list[Any]
    size: int  # bytes, roughly
    only_matches: bool = False

    @property
    def first(self) -> int:
        return self.records[0].offset

    @property
    def end(self) -> int:
        return self.records[-1].offset + 1

    @property
    def is_action(self) -> bool:
        return isinstance(self.events[0], Operation)

    def part(self, start: int, stop: int | None = None) -> "Parcel":
        records = self.records[start:stop]
        size = self.size * len(records) // len(self.records)
        return Parcel(self.partition, records, self.events[start:stop], size, self.only_matches)

    def drop(self, count: int) -> None:
        self.size -= self.size * count // len(self.records)
        del self.records[:count], self.events[:count]

    def index_of(self, offset: int) -> int:
        return bisect_left(self.records, offset, key=_offset)

    def extend(self, other: "Parcel") -> None:
        self.records += other.records
        self.events += other.events
        self.size += other.size
        self.only_matches &= other.only_matches


@lru_cache(maxsize=2 * MAX_LADDERS)
def _is_ladder_name(name: str) -> bool:
    try:
        check_ladder_name(name)
    except Refusal:
        return False
    return True


def sort_records(settings: Settings, partition: int, records: list[Record]) -> dict[str, list[Parcel]]:
    """Where an event goes depends on nothing but the event, so that reading it again sends it the same way."""
    values: list[Any] = [record.value for record in records]
    if not (matches := decode_plain_matches(values)):
        return _sort_one_by_one(settings, partition, records)
    ladders, size = [match.ladder for match in matches], sum(map(len, values))
    if ladders.count(ladders[0]) == len(ladders):
        parcels = {ladders[0]: [Parcel(partition, records, matches, size, True)]}
    else:
        indexes: defaultdict[str, list[int]] = defaultdict(list)
        for index, ladder in enumerate(ladders):
            indexes[ladder].append(index)
        each = size // len(records)
        parcels = {
            ladder: [Parcel(partition, [records[i] for i in own], [matches[i] for i in own], each * len(own), True)]
            for ladder, own in indexes.items()
        }
    return parcels if all(map(_is_ladder_name, parcels)) else _sort_one_by_one(settings, partition, records)


def _sort_one_by_one(settings: Settings, partition: int, records: list[Record]) -> dict[str, list[Parcel]]:
    parcels: defaultdict[str, list[Parcel]] = defaultdict(list)
    for record in records:
        ladder, event = _read(settings, partition, record)
        own = parcels[ladder or strays_name(partition)]
        parcel = Parcel(partition, [record], [event], len(record.value or b""), isinstance(event, Match))
        if own and not own[-1].is_action and not parcel.is_action:
            own[-1].extend(parcel)
        else:
            own.append(parcel)
    return parcels


def _read(settings: Settings, partition: int, record: Record) -> tuple[str | None, Any]:
    try:
        event = decode_event(record.value, record.headers)
        check_ladder_name(event.ladder)
        if not isinstance(event, Match):
            keyring(settings).verify(record.value or b"", partition, record.offset)
            check_action(event)
    except Refusal as refusal:
        return meant_for(record.value), refusal.with_traceback(None)
    return None if isinstance(event, Template) else event.ladder, event


def meant_for(value: bytes | None) -> str | None:
    ladder = ladder_named_in(value)
    return ladder if ladder and len(ladder) <= MAX_ID_BYTES and _is_ladder_name(ladder) else None
