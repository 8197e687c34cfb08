"""A run of one partition's events, in columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isnan
from typing import Any

import numpy as np

from upsilon.actions import Operation
from upsilon.ladder.batch import Batch
from upsilon.texts import Texts

_BYTES_AN_EVENT = 200  # of its columns, if it is a duel


@dataclass(slots=True)
class Parcel:
    """A lane's parcel has one ladder's events in order: one action, or else matches and refusals."""

    partition: int
    offsets: np.ndarray
    times: np.ndarray  # of the records, in epoch seconds; NaN where there is none
    values: Texts  # as they came, for dead letters
    batch: Batch  # a row an event, which means nothing for the `others`
    others: dict[int, Any]  # by offset: what is not a match, but an action or a Refusal
    repeated: frozenset[str] = frozenset()  # players who may be twice in a match, as only a ladder's bots can

    @classmethod
    def join(cls, parts: Sequence["Parcel"]) -> "Parcel":
        """A copy."""
        return cls(
            parts[0].partition,
            np.concatenate([part.offsets for part in parts]),
            np.concatenate([part.times for part in parts]),
            Texts.join([part.values for part in parts]),
            Batch.join([part.batch for part in parts]),
            {offset: event for part in parts for offset, event in part.others.items()},
            frozenset().union(*[part.repeated for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.offsets)

    @property
    def first(self) -> int:
        return self.offsets.item(0)

    @property
    def end(self) -> int:
        return self.offsets.item(-1) + 1

    @property
    def size(self) -> int:
        """The bytes that it holds, roughly."""
        return 2 * self.values.size + _BYTES_AN_EVENT * len(self.offsets)

    @property
    def is_action(self) -> bool:
        return bool(self.others) and isinstance(self.event(0), Operation)

    def event(self, index: int) -> Any:
        """None for a match."""
        return self.others.get(self.offsets.item(index))

    def time(self, index: int) -> float | None:
        return None if isnan(at := self.times.item(index)) else at

    def index_of(self, offset: int) -> int:
        return int(self.offsets.searchsorted(offset))

    def as_event(self, event: Any) -> "Parcel":
        """A parcel of one, with another action or a Refusal in its place."""
        return replace(self, others={self.first: event})

    def part(self, start: int, stop: int | None = None) -> "Parcel":
        """A view."""
        start, stop, _ = (rows := slice(start, stop)).indices(len(self.offsets))
        if stop - start == len(self.offsets):
            return self
        offsets, others = self.offsets[rows], self.others
        if others:
            others = {offset: others[offset] for offset in offsets.tolist() if offset in others}
        batch = self.batch.part(start, stop)
        return Parcel(self.partition, offsets, self.times[rows], self.values[rows], batch, others, self.repeated)

    def reordered(self, order: np.ndarray) -> "Parcel":
        columns = self.offsets[order], self.times[order], self.values.take(order), self.batch.take(order)
        return Parcel(self.partition, *columns, self.others, self.repeated)
