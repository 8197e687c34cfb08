"""Fetching whole record batches, which stay compressed until their turn comes.

aiokafka would unpack every record in Python, in the consumer's thread, at more than the cost of rating it.
"""

import zlib
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple, Protocol

import numpy as np
from aiokafka.consumer import fetcher
from aiokafka.record.memory_records import MemoryRecords


class Record(Protocol):
    offset: int
    timestamp: int | None
    value: bytes | None
    headers: list[tuple[str, bytes]]


class RecordBatch:
    """Poses as a batch of one record, so that aiokafka still skips aborted transactions and checks sums for us."""

    __slots__ = ("_batch", "fetched", "offset")

    def __init__(self, batch: Any, fetched: bytes) -> None:
        self._batch, self.fetched = batch, fetched
        self.offset: int = batch.next_offset - 1

    def __getattr__(self, name: str) -> Any:
        return getattr(self._batch, name)

    def __iter__(self) -> Iterator["RecordBatch"]:
        return iter((self,))

    def __next__(self) -> Record:
        return next(self._batch)  # aiokafka reads a transaction's marker this way

    def records(self, start: int) -> list[Record]:
        """A fetch begins with the whole batch that holds its offset."""
        records = list(self._batch)
        return records if self._batch.base_offset >= start else [record for record in records if record.offset >= start]


class _Batches:
    def __init__(self, fetched: bytes) -> None:
        self._fetched, self._records = fetched, MemoryRecords(fetched)
        self.has_next, self.size_in_bytes = self._records.has_next, self._records.size_in_bytes

    def next_batch(self) -> RecordBatch:
        return RecordBatch(self._records.next_batch(), self._fetched)


class _WholeBatches(fetcher.PartitionRecords):
    def _consumer_record(self, tp: Any, record: RecordBatch) -> RecordBatch:
        return record


fetcher.MemoryRecords, fetcher.PartitionRecords = _Batches, _WholeBatches


class Fetch(NamedTuple):
    """Some batches of one fetch, in a form that can go to another process."""

    fetched: bytes
    wanted: set[int]  # by their `offset`

    @classmethod
    def each_of(cls, batches: Iterable[RecordBatch]) -> list["Fetch"]:
        return [cls(data, {it.offset for it in run}) for data, run in groupby(batches, lambda it: it.fetched)]

    def batches(self) -> Iterator[RecordBatch]:
        batches = _Batches(self.fetched)
        while batches.has_next():
            if (batch := batches.next_batch()).offset in self.wanted:
                yield batch


def mark_of(record: Record) -> bytes:
    return b"%d:%d:%d" % (record.offset, record.timestamp or 0, zlib.crc32(record.value or b""))


def offsets_of(records: list[Record]) -> np.ndarray:
    first, last = records[0].offset, records[-1].offset
    return np.arange(first, last + 1) if last - first < len(records) else np.array([it.offset for it in records])


def times_of(records: list[Record]) -> np.ndarray:
    """In epoch seconds. A producer may send any timestamp, or none, which gives NaN."""
    stamps = np.array([record.timestamp for record in records], float)
    return np.where((stamps >= 0) & (stamps <= 2.5e14), stamps / 1000, np.nan)
