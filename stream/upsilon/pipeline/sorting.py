"""Decoding a partition's records into columns, and sorting them by ladder."""

from collections import defaultdict
from functools import lru_cache
from itertools import count, pairwise
from operator import attrgetter
from typing import Any

import numpy as np
from msgspec import UNSET

from upsilon.actions import Operation, Template, check_action
from upsilon.decoding import decode_event, decode_plain_matches, ladder_named_in
from upsilon.errors import Refusal
from upsilon.events import MAX_ID_BYTES, MAX_LADDERS, Match, check_ladder_name, sift
from upsilon.ladder.batch import tabulate
from upsilon.pipeline.parcels import Parcel
from upsilon.pipeline.records import Record, offsets_of, times_of
from upsilon.settings import Settings
from upsilon.signing import keyring
from upsilon.store.keys import strays_name
from upsilon.texts import Texts

_headers = attrgetter("headers")


class Sorter:
    """Where an event goes depends on nothing but the event, so that reading it again sends it the same way."""

    def __init__(self, settings: Settings, partition: int) -> None:
        self._settings, self._partition = settings, partition
        self._pieces: list[Parcel] = []
        self._lanes_of: list[np.ndarray] = []  # by piece and event
        self.lanes: defaultdict[str, int] = defaultdict(count().__next__)
        self.events = self.size = 0

    def add(self, records: list[Record]) -> None:
        """Best with about a thousand, whose Python objects then never leave the processor's cache."""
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
            self._lanes_of.append(np.full(len(lanes), self.lanes[lanes[0]], np.uint32))
        else:
            self._lanes_of.append(np.fromiter(map(self.lanes.__getitem__, lanes), np.uint32, len(lanes)))
        self.events, self.size = self.events + len(piece), self.size + piece.size

    def parcels(self) -> dict[str, list[Parcel]]:
        if len(self.lanes) <= 1:
            return {lane: [it for piece in self._pieces for it in _cut_at_actions(piece)] for lane in self.lanes}
        lanes_of = np.concatenate(self._lanes_of)
        order = lanes_of.astype(np.min_scalar_type(len(self.lanes))).argsort(kind="stable")  # narrow, for a radix sort
        whole, ends = Parcel.join(self._pieces).reordered(order), np.bincount(lanes_of).cumsum().tolist()
        return {
            lane: _cut_at_actions(whole.part(*rows))
            for lane, rows in zip(self.lanes, pairwise([0, *ends]), strict=True)
        }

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
    sorter = Sorter(settings, partition)
    if records:
        sorter.add(records)
    return sorter.parcels()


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
