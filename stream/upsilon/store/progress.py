"""How far each partition has been rated.

A ladder's offsets are committed with its ratings. A partition's record, written afterwards, has the floor below which
all is done and a copy of each ladder's offset, by which a ladder that has gone back in time is noticed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple, Self

from upsilon.store.connection import Conflict, Store, chunks, new_token
from upsilon.store.keys import Key, Keys
from upsilon.store.registry import partitions
from upsilon.store.stored import offset_field

_COPY = "ladder:"


class LaneState(NamedTuple):
    offset: int | None  # 0 if it has none; None if the ladder is damaged
    has_mail: bool  # changes or dead letters that are not yet published


@dataclass
class Progress:
    partition: int
    token: bytes = b""
    floor: int = 0
    target: int = 0  # what had been rated before Redis last lost data
    mark: bytes = b""  # of the last record read, to tell a topic that has been created anew
    copies: dict[str, int] = field(default_factory=dict)

    @classmethod
    async def read(cls, store: Store, partition: int) -> Self:
        flat = await store.call("HGETALL", store.keyspace.partition(partition))
        fields = dict(zip(map(bytes.decode, flat[::2]), flat[1::2], strict=True))
        copies = {name.removeprefix(_COPY): int(value) for name, value in fields.items() if name.startswith(_COPY)}
        floor, target = (int(fields.get(name, 0)) for name in ("floor", "target"))
        return cls(partition, fields.get("token", b""), floor, target, fields.get("mark", b""), copies)

    async def save(self, store: Store, floor: int, copies: dict[str, int]) -> None:
        fields = {"floor": floor, "target": self.target, "mark": self.mark} | {
            _COPY + name: at for name, at in copies.items()
        }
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
        LaneState(None, False)
        if isinstance(reply, Exception)
        else LaneState(int(reply[0] or 0), reply[1::2] != reply[2::2])
        for reply in replies
    ]


async def floors(store: Store) -> dict[int, tuple[int, int]]:
    """Each partition's floor and target."""
    known = await partitions(store)
    replies = await store.call_each(
        [("HMGET", store.keyspace.partition(number), "floor", "target") for number in known]
    )
    return {number: (int(floor or 0), int(target or 0)) for number, (floor, target) in zip(known, replies, strict=True)}


async def restart(store: Store, partition: int, offset: int) -> None:
    """Makes workers read a partition from this offset, whatever they had read of it."""
    for name in (await Progress.read(store, partition)).copies:
        keys = store.keyspace.lane(name)
        await store.call("HSET", keys[Key.HEAD], offset_field(partition), offset, "gap", 1, "token", new_token())
    await store.call("UNLINK", store.keyspace.partition(partition))
    await Progress(partition).save(store, offset, {})


async def discard(store: Store, keys: Keys) -> bool:
    """To the workers, the ladder has then gone back to the start of time."""
    return bool(await store.call("UNLINK", *keys.all))
