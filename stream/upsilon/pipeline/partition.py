"""One reading of one partition, from the offset that Redis gives. Going back means closing it and opening another."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from upsilon.errors import Halt, Unavailable
from upsilon.pipeline.records import RecordBatch
from upsilon.pipeline.templates import Templates
from upsilon.pipeline.topic import Topic
from upsilon.settings import Settings
from upsilon.store.connection import Conflict, Store
from upsilon.store.keys import is_strays
from upsilon.store.progress import Progress, lane_states
from upsilon.store.registry import UNKNOWN_ORIGIN, Origin, register
from upsilon.store.stored import Stored

log = logging.getLogger(__name__)

WAY_OUT = "Restore Redis from a backup that the topic reaches, or accept the loss with `upsilon resume`"
_CHECKED_AT_ONCE = 100
_SILENCE_SECONDS = 2  # a broker answers each fetch within half a second
_LOOK_SECONDS = 2  # other partitions wait meanwhile
# A fetch brings about a megabyte. The next can be half a second away, behind a poll of the broker's idle partitions.
_FETCHES_AHEAD = 6
_FETCHES_IN_ALL = 64


@dataclass(eq=False)
class Partition:
    number: int
    progress: Progress
    templates: Templates
    known: dict[str, int]  # by lane: an offset that it has been seen to reach
    routed: int  # events before this offset have been given to their lanes
    with_mail: list[str]  # lanes that had unpublished changes at the last look
    position: int  # of the fetcher, which is past any transaction markers
    closed: bool = False
    lag: int = 0  # events not yet done
    lanes_met: int = 0  # in the latest stretch routed
    answered_at: float = field(default_factory=time.time)
    waiting: deque[RecordBatch] = field(default_factory=deque)
    fetches: deque[int] = field(default_factory=lambda: deque(maxlen=_FETCHES_AHEAD))  # where the latest ones ended
    queued_in: set[str] = field(default_factory=set)  # the lanes that may still hold events of ours
    origins: dict[str, Origin] = field(default_factory=dict)
    unsaved: dict[str, int] = field(default_factory=dict)
    unchecked: list[str] = field(default_factory=list)

    @classmethod
    async def open(
        cls, number: int, store: Store, settings: Settings, rated_before: int, old: "Partition | None"
    ) -> "Partition":
        """`rated_before` and `old` tell how far rating had come, in case Redis has forgotten."""
        progress = await Progress.read(store, number)
        remembered = dict(old.known) if old else {}  # its last commits may still be landing
        known, start, reached, with_mail = await progress.stock(store, remembered)
        async with Topic.open(settings) as topic:
            if fault := await topic.fault(number, start, reached, progress.mark):
                raise Halt(f"{fault[0].upper()}{fault[1:]}. {WAY_OUT}")
            end = (await topic.ends([number]))[number]
        lost = [offset for name, offset in remembered.items() if known[name] < offset]
        progress.target = min(end, max([progress.target, progress.floor, rated_before, *lost]))
        if start < progress.target:
            log.warning(
                "Redis is behind on partition %d; rating again from offset %d to %d", number, start, progress.target
            )
        # With the floor lowered, the copies may be too: else every later opening would go back as far.
        await progress.save(store, start, known)
        await progress.announce(store)
        strays = await Stored.read(store, store.keyspace.strays(number))
        partition = cls(number, progress, Templates(strays.templates), known, start, with_mail, start)
        await partition._register(store, known)
        return partition

    @property
    def is_waiting(self) -> bool:
        return bool(self.waiting) and not self.closed

    def is_sated(self, partitions: int) -> bool:
        """Whether enough is waiting, for one of so many partitions of a worker."""
        ahead = max(1, min(_FETCHES_AHEAD, _FETCHES_IN_ALL // partitions))
        return len(self.fetches) >= ahead and self.fetches[-ahead] > self.routed

    def reached(self, name: str, offset: int) -> None:
        self.progress.note_silence(name, self.known.get(name, 0))
        self.known[name] = self.unsaved[name] = offset

    async def note_answer(self, at: float | None, settings: Settings) -> None:
        """While Kafka was silent, the topic may have been created anew and have grown past our offset."""
        silence, self.answered_at = (at or 0) - self.answered_at, max(at or 0, self.answered_at)
        if silence > _SILENCE_SECONDS:
            try:
                async with asyncio.timeout(_LOOK_SECONDS), Topic.open(settings) as topic:
                    replaced = await topic.replacement(self.number, self.routed, self.progress.mark)
            except (Unavailable, TimeoutError):
                replaced = "perhaps"
            self.closed |= bool(replaced)  # opening it again settles that

    async def save(self, store: Store, floor: int) -> None:
        copies, self.unsaved = self.unsaved, {}
        await self.progress.save(store, floor, copies)

    async def verify(self, store: Store) -> None:
        """Raises Conflict if the record, or one of the next few ladders, has gone back in time."""
        await self.progress.verify(store)
        self.unchecked = self.unchecked or list(self.known)
        due = {name: self.known[name] for name in self.unchecked[-_CHECKED_AT_ONCE:]}
        del self.unchecked[-_CHECKED_AT_ONCE:]
        states = dict(zip(due, await lane_states(store, list(due), self.number), strict=True))
        if any(state.offset is not None and state.offset < due[name] for name, state in states.items()):
            raise Conflict
        self.with_mail = [name for name, state in states.items() if state.has_mail]
        await self.progress.announce(store)  # on a cluster, the list of partitions can go back by itself too
        await self._register(store, due)

    async def _register(self, store: Store, names: Iterable[str]) -> None:
        """The registry lies on a shard of its own, which can lose ladders that live on."""
        wanted = {
            name: self.origins.get(name, UNKNOWN_ORIGIN) for name in names if not is_strays(name) and self.known[name]
        }
        self.origins |= await register(store, dict(wanted))
