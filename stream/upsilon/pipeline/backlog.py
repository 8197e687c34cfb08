"""The events that wait in one lane."""

from collections import deque
from collections.abc import Iterator
from itertools import chain

from upsilon.pipeline.parcels import Parcel
from upsilon.pipeline.partition import Partition
from upsilon.pipeline.staging import first_step


class Backlog:
    def __init__(self) -> None:
        self._queue: deque[tuple[Partition, Parcel, int]] = deque()
        self.size = 0  # bytes, roughly

    def __bool__(self) -> bool:
        return bool(self._queue)

    @property
    def head(self) -> tuple[Partition, Parcel]:
        return self._queue[0][:2]

    def add(self, partition: Partition, parcel: Parcel) -> None:
        self._queue.append((partition, parcel, size := parcel.size))
        self.size += size

    def first_of(self, partition: Partition) -> int | None:
        return next((parcel.first for source, parcel, _ in self._queue if source is partition), None)

    def step(self, after: int = 0) -> Parcel | None:
        """The next commit's matches from the head's partition, from an offset on; None if anything else is next."""
        run = self._run(after)
        return None if (first := next(run, None)) is None else first_step(chain([first], run))

    def has_matches(self, after: int) -> bool:
        """Whether there is such a step."""
        return next(self._run(after), None) is not None

    def drop(self, before: float) -> None:
        """Removes the head partition's leading events, up to an offset."""
        queue, partition = self._queue, self._queue[0][0]
        while queue and queue[0][0] is partition and queue[0][1].first < before:
            _, parcel, size = queue.popleft()
            self.size -= size
            if parcel.end > before:
                rest = parcel.part(parcel.index_of(int(before)))
                queue.appendleft((partition, rest, size := rest.size))
                self.size += size

    def _run(self, after: int) -> Iterator[Parcel]:
        for partition, parcel, _ in self._queue:
            if partition is not self._queue[0][0] or parcel.is_action:
                return
            if parcel.end > after:
                yield parcel if parcel.first >= after else parcel.part(parcel.index_of(after))
