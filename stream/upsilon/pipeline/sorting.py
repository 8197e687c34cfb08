"""Decoding a partition's records into columns, and sorting them by ladder."""

from collections import defaultdict
from functools import lru_cache
from itertools import count, pairwise
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from msgspec import UNSET

from upsilon.actions import Operation, Template, check_action
from upsilon.decoding import decode_event, decode_plain_matches, ladder_named_in
from upsilon.errors import Refusal
from upsilon.events import MAX_ID_BYTES, MAX_LADDERS, Match, check_ladder_name, sift
from upsilon.ladder.batch import tabulate
from upsilon.pipeline.parcels import Parcel
from upsilon.pipeline.records import Fetch, Record, mark_of, offsets_of, times_of
from upsilon.settings import Settings
from upsilon.signing import keyring
from upsilon.store.keys import strays_name
from upsilon.texts import Texts

_headers = attrgetter("headers")
_RECORDS_AT_ONCE = 1000  # whose Python objects then never leave the processor's cache
_SORTED_BYTES = 24 << 20


class Sorted(NamedTuple):
    whole: Parcel | None  # one lane's events after another's
    ends: dict[str, int]  # by lane, in `whole`

    def parcels(self) -> dict[str, list[Parcel]]:
        if not self.whole:
            return {}
        spans = zip(self.ends, pairwise([0, *self.ends.values()]), strict=True)
        return {lane: _cut_at_actions(self.whole.part(*rows)) for lane, rows in spans}


class Stretch(NamedTuple):
    events: Sorted
    end: int  # the offset after it
    mark: bytes  # of its last record, if it has any


class _Sorter:
    """Where an event goes depends on nothing but the event, so that reading it again sends it the same way."""

    def __init__(self, settings: Settings, partition: int) -> None:
        self._settings, self._partition = settings, partition
        self._pieces: list[Parcel] = []
        self._lanes_of: list[np.ndarray] = []  # by piece and event
        self._lanes: defaultdict[str, int] = defaultdict(count().__next__)
        self.size = 0

    def add(self, records: list[Record]) -> None:
        for start in range(0, len(records), _RECORDS_AT_ONCE):
            self._add(records[start : start + _RECORDS_AT_ONCE])

    def _add(self, records: list[Record]) -> None:
        values, offsets = [record.value or b"" for record in records], offsets_of(records)
        others: dict[int, Any] = {}  # by index
        if not (matches := decode_plain_matches(values)) or _needs_care(records, matches, lanes := _ladders(matches)):
            lanes, events = zip(*map(self._read, records), strict=True)
            others = {index: event for index, event in enumerate(events) if not isinstance(event, Match)}
            matches = [event for event in events if isinstance(event, Match)]
        repeated, times = set[str](), times_of(records)
        flat, broken = sift(matches, lambda name: repeated.add(name) or True)  # type: ignore[func-returns-value]
        if others or broken:
            rows = np.delete(np.arange(len(records)), list(others))
            others |= {rows.item(index): refusal for index, refusal in broken.items()}
            rows = np.delete(rows, list(broken))
            batch = tabulate(flat, times[rows]).spread(rows, len(records))
        else:
            batch = tabulate(flat, times)
        others = {offsets.item(index): event for index, event in others.items()}
        piece = Parcel(self._partition, offsets, times, Texts.of_values(values), batch, others, frozenset(repeated))
        self._pieces.append(piece)
        if lanes.count(lanes[0]) == len(lanes):
            self._lanes_of.append(np.full(len(lanes), self._lanes[lanes[0]], np.uint32))
        else:
            self._lanes_of.append(np.fromiter(map(self._lanes.__getitem__, lanes), np.uint32, len(lanes)))
        self.size += piece.size

    def finish(self) -> Sorted:
        if not self._pieces:
            return Sorted(None, {})
        whole = Parcel.join(self._pieces) if len(self._pieces) > 1 else self._pieces[0]
        if len(self._lanes) == 1:
            return Sorted(whole, dict.fromkeys(self._lanes, len(whole)))
        lanes_of = np.concatenate(self._lanes_of)
        order = lanes_of.astype(np.min_scalar_type(len(self._lanes))).argsort(kind="stable")  # narrow, for a radix sort
        ends = np.bincount(lanes_of).cumsum().tolist()
        # The copy puts each lane's texts together, while they are still in the processor's cache.
        return Sorted(Parcel.join([whole.reordered(order)]), dict(zip(self._lanes, ends, strict=True)))

    def _read(self, record: Record) -> tuple[str, Any]:
        strays = strays_name(self._partition)
        try:
            event = decode_event(record.value, record.headers)
            check_ladder_name(event.ladder)
            if not isinstance(event, Match):
                keyring(self._settings).verify(record.value or b"", self._partition, record.offset)
                check_action(event)
        except Refusal as refusal:
            return meant_for(record.value) or strays, refusal.with_traceback(None)
        return strays if isinstance(event, Template) else event.ladder, event


def sort_records(settings: Settings, partition: int, records: list[Record]) -> dict[str, list[Parcel]]:
    sorter = _Sorter(settings, partition)
    sorter.add(records)
    return sorter.finish().parcels()


def sort_fetches(settings: Settings, partition: int, start: int, fetches: list[Fetch]) -> Stretch:
    """From the offset `start`. It stops early, after a whole batch, if they unpack to too much."""
    sorter, records, end, mark = _Sorter(settings, partition), list[Record](), start, b""
    for batch in (batch for fetch in fetches for batch in fetch.batches()):
        records += batch.records(start)
        end = batch.offset + 1
        if len(records) >= _RECORDS_AT_ONCE:
            sorter.add(records)
            records, mark = [], mark_of(records[-1])
            if sorter.size > _SORTED_BYTES:
                break
    sorter.add(records)
    return Stretch(sorter.finish(), end, mark_of(records[-1]) if records else mark)


def meant_for(value: bytes | None) -> str | None:
    ladder = ladder_named_in(value)
    return ladder if ladder and len(ladder) <= MAX_ID_BYTES and _is_ladder_name(ladder) else None


def _ladders(matches: list[Match]) -> list[str]:
    return [match.ladder for match in matches]


def _needs_care(records: list[Record], matches: list[Match], ladders: list[str]) -> bool:
    """A header may hold the time that a match lacks."""
    if not all(map(_is_ladder_name, set(ladders))):
        return True
    undated = [i for i, match in enumerate(matches) if match.at is UNSET] if any(map(_headers, records)) else ()
    return any(key == "ce_time" for index in undated for key, _ in records[index].headers)


@lru_cache(maxsize=2 * MAX_LADDERS)
def _is_ladder_name(name: str) -> bool:
    try:
        check_ladder_name(name)
    except Refusal:
        return False
    return True


def _cut_at_actions(parcel: Parcel) -> list[Parcel]:
    actions = [parcel.index_of(offset) for offset, event in parcel.others.items() if isinstance(event, Operation)]
    cuts = sorted({0, len(parcel), *actions, *(index + 1 for index in actions)})
    return [parcel.part(*rows) for rows in pairwise(cuts)]
