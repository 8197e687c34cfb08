"""A ladder's head hash, as read at one moment."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

import msgspec

from upsilon.errors import Halt
from upsilon.ladder.head import FORMAT, Head, unpack_head
from upsilon.store.connection import Damaged, Store, unpack
from upsilon.store.keys import Key, Keys
from upsilon.store.registry import ladder_names

WAY_OUT = "`upsilon rebuild --from-scratch` discards the ladder and rates it again from the topic"


def offset_field(partition: int) -> str:
    return f"next:{partition}"


def open_head(stored_format: bytes, packed: bytes) -> Head:
    if stored_format != b"%d" % FORMAT:
        raise Halt(f"Redis holds format {stored_format.decode()}, and this Upsilon reads format {FORMAT}: upgrade it")
    try:
        return unpack_head(packed)
    except msgspec.DecodeError as error:
        raise Damaged(f"the ladder's head is unreadable ({error}); {WAY_OUT}") from None


@dataclass
class Stored:
    """These fields outlive the Head, so that a deleted ladder's events are not applied again."""

    head: Head | None = None
    token: bytes = b""
    offsets: dict[int, int] = field(default_factory=dict)  # by partition: events before this one are done
    templates: bytes = b""  # for a partition's strays
    players_stored: int = 0
    board_size: int = 0
    partition: int = -1  # of the latest commit
    match_partition: int = -1  # of the latest match
    position: int = 0
    # With rows in arrears: the first position that a stored row may lack, and its offset in `partition`. Otherwise 0.
    owed_position: int = 0
    owed_offset: int = 0
    relayed: int = 0
    letters: int = 0
    letters_relayed: int = 0
    skips: int = 0
    duplicates: int = 0
    rejected: int = 0
    gap: int = 0  # 1 if an operator has skipped part of the topic, which then cannot rebuild the ladder
    trimmed: int = 0
    trimmed_matches: int = 0

    @property
    def rows_position(self) -> int:
        """Every stored row has its changes up to here."""
        return self.owed_position - 1 if self.owed_position else self.position

    @classmethod
    async def read(cls, store: Store, keys: Keys) -> Self:
        flat, players, board = unpack(await store.run("read_head", keys.all[:3]))
        return cls.of(flat, players, board)

    @classmethod
    def of(cls, flat: list[bytes], players: int = 0, board: int = 0) -> Self:
        fields = {name.decode(): value for name, value in zip(flat[::2], flat[1::2], strict=True)}
        stored = cls(token=fields.pop("token", b""), templates=fields.pop("templates", b""))
        stored.players_stored, stored.board_size = players, board
        if stored.token == b"torn":
            raise Damaged(f"a commit failed midway; {WAY_OUT}")
        stored_format = fields.pop("format", b"%d" % FORMAT)
        if packed := fields.pop("head", None):
            stored.head = open_head(stored_format, packed)
        for name, value in fields.items():
            if name.startswith("next:"):
                stored.offsets[int(name[5:])] = int(value)
            else:
                setattr(stored, name, int(value))
        return stored


async def read_ladders(store: Store) -> dict[str, Stored]:
    """Every registered ladder but the damaged, which the audit reports. Some have no head."""
    names, found = await ladder_names(store), {}
    for start in range(0, len(names), 100):
        part = names[start : start + 100]
        replies = await store.call_each([("HGETALL", store.keyspace.ladder(name)[Key.HEAD]) for name in part])
        for name, flat in zip(part, replies, strict=True):
            with suppress(Damaged):
                found[name] = Stored() if isinstance(flat, Exception) else Stored.of(flat)
    return found
