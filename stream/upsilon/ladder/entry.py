"""The ledger's entries. Every change to a published rating has a position, and an entry holds a run of them."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import cramjam
import msgspec
import numpy as np

from upsilon.ladder.steps import Step
from upsilon.models.common.change import CHANGE
from upsilon.models.common.table import MATCH, SEAT, TEAM, Table

# Reading one change means fetching its whole entry, so entries stay small.
ENTRY_CHANGES = 1024
# By team: its mean expected score under the published model, and under the forecaster.
CHANCE = np.dtype([("expected", "<f8"), ("forecast", "<f8")])


class Entry(msgspec.Struct, array_like=True, gc=False):
    """Tables are kept as their bytes, and seats hold player numbers. An operator's entry has seats but no matches."""

    position: int  # of the first change
    cause: str
    ids: str  # of the matches, a line each; or of the operator's action
    seats: bytes = b""
    changes: bytes = b""
    matches: bytes = b""
    teams: bytes = b""
    chances: bytes = b""
    kinds: dict[int, str] = {}
    step: Step | None = None  # what a replay must do here
    at: float | None = None  # the time of an operator's entry

    @property
    def end(self) -> int:
        """The last position. An entry with no change still takes one."""
        return self.position + max(len(self.changes) // CHANGE.itemsize, 1) - 1

    def table(self) -> Table:
        return join_tables([self])

    def players(self) -> np.ndarray:
        return np.frombuffer(self.seats, SEAT)["player"]

    def match_ids(self) -> list[str]:
        return self.ids.split("\n") if self.matches else []

    def change_rows(self) -> np.ndarray:
        return np.frombuffer(self.changes, CHANGE)


def join_tables(entries: Sequence[Entry]) -> Table:
    return Table(
        np.frombuffer(bytearray().join([entry.matches for entry in entries]), MATCH),
        np.frombuffer(bytearray().join([entry.teams for entry in entries]), TEAM),
        np.frombuffer(bytearray().join([entry.seats for entry in entries]), SEAT),
    )


_decode = msgspec.msgpack.Decoder(Entry).decode
# An entry of a match or two repeats too little of itself, so it is deflated against a plain duel's. Stored entries
# depend on these bytes, which must never change.
_PLAIN_DUEL = bytes.fromhex(
    "9b01 a56d61746368 a0"
    "c42a 00000000 00 000000000000f03f 000000000000f87f 01000000 00 000000000000f03f 000000000000f87f"
    "c442 0000000000000000 00dc0bffffffffff 0000000000000000 0000000000000000 00"
    "     0000000000000000 0024f40000000000 0000000000000000 0000000000000000 00"
    "c41a 0200 0200 ffff 00000000 000000406e55da41 000000000000f03f"
    "c41c 0100 0200 0100 000000000000f87f 0100 0100 0000 000000000000f87f"
    "c420 000000000000e03f 000000000000e03f 000000000000e03f 000000000000e03f 80c0c0"
)
_DEFLATED = bytes(4)  # where lz4 has the size
_SMALL_BYTES = 1500


def pack_entry(entry: Entry) -> bytes:
    plain = msgspec.msgpack.encode(entry)
    if len(plain) > _SMALL_BYTES:
        return bytes(cramjam.lz4.compress_block(plain))
    deflate = zlib.compressobj(wbits=-11, memLevel=3, zdict=_PLAIN_DUEL)
    return _DEFLATED + deflate.compress(plain) + deflate.flush()


def unpack_entry(packed: bytes) -> Entry:
    if packed.startswith(_DEFLATED):
        return _decode(zlib.decompressobj(-11, _PLAIN_DUEL).decompress(packed[len(_DEFLATED) :]))
    return _decode(cramjam.lz4.decompress_block(packed))


class NamedEntry(NamedTuple):
    entry: Entry
    names: Sequence[str | None]  # by seat; None for a player who is no longer there
