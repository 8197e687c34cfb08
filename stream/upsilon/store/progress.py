"""How far each partition has been rated.

A ladder's offsets are committed with its ratings. A partition's record, written afterwards, has the floor below which
all is done and a copy of each ladder's offset, by which a ladder that has gone back in time is noticed.
"""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple, Self

import msgspec

from upsilon.store.connection import Conflict, Store, chunks, new_token
from upsilon.store.keys import Key, Keys, strays_name
from upsilon.store.registry import forget_origins, ladder_names, partitions, read_place
from upsilon.store.stored import offset_field

_COPY, _SILENCE = "ladder:", "silence:"
_SILENCE_KEPT_SECONDS = 600  # longer than a failover can go back


class LaneState(NamedTuple):
    offset: int | None  # 0 if it has none; None if the ladder is damaged
    has_mail: bool  # changes or dead letters that are not yet published


class Silence(NamedTuple):
    """A stretch of the partition that holds no event of one ladder."""

    start: int = 0
    end: int = 0
    noted: float = 0.0


class Stock(NamedTuple):
    known: dict[str, int]  # each lane's offset
    start: int  # where reading must go on
    reached: int  # how far the partition is known to have gone
    with_mail: list[str]


@dataclass
class Progress:
    partition: int
    token: bytes = b""
    floor: int = 0
    target: int = 0  # what had been rated before Redis last lost data
    mark: bytes = b""  # of the last record read, to tell a topic that has been created anew
    copies: dict[str, int] = field(default_factory=dict)
    silences: dict[str, Silence] = field(default_factory=dict)

    @classmethod
    async def read(cls, store: Store, partition: int) -> Self:
        flat = await store.call("HGETALL", store.keyspace.partition(partition))
        fields = dict(zip(map(bytes.decode, flat[::2]), flat[1::2], strict=True))
        floor, target = (int(fields.get(name, 0)) for name in ("floor", "target"))
        progress = cls(partition, fields.get("token", b""), floor, target, fields.get("mark", b""))
        for name, value in fields.items():
            if name.startswith(_COPY):
                progress.copies[name.removeprefix(_COPY)] = int(value)
            elif name.startswith(_SILENCE):
                progress.silences[name.removeprefix(_SILENCE)] = Silence(*read_place(value), time.monotonic())
        return progress

    async def stock(self, store: Store, more_names: Iterable[str] = ()) -> Stock:
        """Holds the copies against the ladders' own offsets."""
        names = list(dict.fromkeys([*self.copies, *more_names]))
        states = dict(zip(names, await lane_states(store, names, self.partition), strict=True))
        known = {name: self.copies.get(name, 0) if it.offset is None else it.offset for name, it in states.items()}
        start = self.floor
        for name, copy in self.copies.items():
            if (offset := known[name]) < copy:
                silence = self.silences.get(name, Silence())
                start = min(start, max(offset, silence.end) if offset >= silence.start else offset)
        return Stock(known, start, max([self.floor, *known.values()]), [it for it in names if states[it].has_mail])

    def note_silence(self, name: str, offset: int) -> None:
        """To be called as a ladder leaves this offset.

        If that commit is lost, the ladder goes back to where its last event was, which Kafka may long have deleted.
        """
        kept, now = self.silences.get(name, Silence()), time.monotonic()
        if self.floor - offset > kept.end - kept.start or now - kept.noted > _SILENCE_KEPT_SECONDS:
            self.silences[name] = Silence(offset, max(self.floor, offset), now)

    async def save(self, store: Store, floor: int, copies: dict[str, int]) -> None:
        fields: dict[str, object] = {"floor": floor, "target": self.target, "mark": self.mark}
        for name, offset in copies.items():
            silence = self.silences.get(name, Silence())
            fields |= {_COPY + name: offset, _SILENCE + name: f"{silence.start}:{silence.end}"}
        token, flat = (
            new_token(),
            [value if isinstance(value, bytes) else str(value) for value in chain(*fields.items())],
        )
        if not await store.run(
            "save_partition", [store.keyspace.partition(self.partition)], self.token, token, *chunks(flat)
        ):
            raise Conflict
        self.token, self.floor = token, floor

    async def verify(self, store: Store) -> None:
        if await store.call("HGET", store.keyspace.partition(self.partition), "token") != self.token:
            raise Conflict

    async def announce(self, store: Store) -> None:
        await store.call("SADD", store.keyspace.partitions, self.partition)


async def lane_states(store: Store, names: Sequence[str], partition: int) -> list[LaneState]:
    fields = (offset_field(partition), "position", "relayed", "letters", "letters_relayed")
    replies = await store.call_each([("HMGET", store.keyspace.lane(name)[Key.HEAD], *fields) for name in names])
    return [
        LaneState(None, False) if isinstance(reply, Exception) else _lane_state(*(int(value or 0) for value in reply))
        for reply in replies
    ]


def _lane_state(offset: int, position: int, relayed: int, letters: int, letters_relayed: int) -> LaneState:
    return LaneState(offset, relayed < position or letters_relayed < letters)


async def floors(store: Store) -> dict[int, tuple[int, int]]:
    """Each partition's floor and target."""
    known = await partitions(store)
    replies = await store.call_each(
        [("HMGET", store.keyspace.partition(number), "floor", "target") for number in known]
    )
    return {number: (int(floor or 0), int(target or 0)) for number, (floor, target) in zip(known, replies, strict=True)}


async def restart(store: Store, partition: int, offset: int, anew: bool) -> None:
    """Makes workers go on from this offset. `anew` says that the offsets stored so far were of another log."""
    strays, copies = strays_name(partition), {}
    names = list({strays, *await ladder_names(store), *(await Progress.read(store, partition)).copies})
    for name, state in zip(names, await lane_states(store, names, partition), strict=True):
        if not state.offset:
            continue
        copies[name], keys = offset if anew else max(offset, state.offset), store.keyspace.lane(name)
        if anew or state.offset < offset:
            await store.call("HSET", keys[Key.HEAD], offset_field(partition), offset, "gap", 1, "token", new_token())
        if anew:
            await store.call("UNLINK", keys[Key.SKIPPED])
    if anew:
        await forget_origins(store, partition)
        await _backdate_templates(store, store.keyspace.lane(strays))
    await store.call("UNLINK", store.keyspace.partition(partition))
    await Progress(partition).save(store, offset, copies)


async def _backdate_templates(store: Store, strays: Keys) -> None:
    """They are kept by offset, and must come before every event of the new log."""
    if packed := await store.call("HGET", strays[Key.HEAD], "templates"):
        by_offset = msgspec.msgpack.decode(packed, type=dict[int, msgspec.Raw])
        earlier = {place: by_offset[old] for place, old in enumerate(sorted(by_offset), -len(by_offset))}
        await store.call("HSET", strays[Key.HEAD], "templates", msgspec.msgpack.encode(earlier))


async def discard(store: Store, keys: Keys) -> bool:
    """To the workers, the ladder has then gone back to the start of time."""
    return bool(await store.call("UNLINK", *keys.all))
