"""The ledger's entries. Every change to a published rating has a position, and an entry holds a run of them."""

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


def pack_entry(entry: Entry) -> bytes:
    return bytes(cramjam.lz4.compress_block(msgspec.msgpack.encode(entry)))


def unpack_entry(packed: bytes) -> Entry:
    return _decode(cramjam.lz4.decompress_block(packed))


class NamedEntry(NamedTuple):
    entry: Entry
    names: Sequence[str | None]  # by seat; None for a player who is no longer there
