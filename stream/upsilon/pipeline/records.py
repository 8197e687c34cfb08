"""Fetching whole record batches, which stay compressed until their turn comes.

aiokafka would unpack every record in Python, in the consumer's thread, at more than the cost of rating it.
"""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
from aiokafka.consumer import fetcher


class Record(Protocol):
    offset: int
    timestamp: int | None
    value: bytes | None
    headers: list[tuple[str, bytes]]


class RecordBatch:
    """Poses as a batch of one record, so that aiokafka still skips aborted transactions and checks sums for us."""

    __slots__ = ("_batch", "offset")

    def __init__(self, batch: Any) -> None:
        self._batch = batch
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
    def __init__(self, records: Any) -> None:
        self._records, self.has_next = records, records.has_next

    def next_batch(self) -> RecordBatch:
        return RecordBatch(self._records.next_batch())


class _WholeBatches(fetcher.PartitionRecords):
    def __init__(self, tp: Any, records: Any, *arguments: Any) -> None:
        super().__init__(tp, _Batches(records), *arguments)

    def _consumer_record(self, tp: Any, record: RecordBatch) -> RecordBatch:
        return record


fetcher.PartitionRecords = _WholeBatches


def offsets_of(records: list[Record]) -> np.ndarray:
    first, last = records[0].offset, records[-1].offset
    return np.arange(first, last + 1) if last - first < len(records) else np.array([it.offset for it in records])


def times_of(records: list[Record]) -> np.ndarray:
    """In epoch seconds. A producer may send any timestamp, or none, which gives NaN."""
    stamps = np.array([record.timestamp for record in records], float)
    return np.where((stamps >= 0) & (stamps <= 2.5e14), stamps / 1000, np.nan)
