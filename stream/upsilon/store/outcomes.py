"""What each operator's action did. Its id is kept here, which is what makes it apply once."""

import zlib
from typing import Self

import msgspec
import numpy as np

from upsilon.actions import Action
from upsilon.answers import Move, Outcome
from upsilon.models.common.table import MICRO
from upsilon.signing import signer_of
from upsilon.store.keys import Key
from upsilon.store.reader import Reader
from upsilon.store.writes import Writes

_SPENT = "\n"  # no id holds it; the rest of such a field is a signature that has been seen
_MOVES_KEPT = 100
_DRY_MOVES_KEPT = 1000


def digest(action: Action) -> int:
    bare = msgspec.structs.replace(action, id="", dry_run=False, signature=None)
    return zlib.crc32(msgspec.json.encode(bare, order="sorted"))


class StoredOutcome(msgspec.Struct, array_like=True):
    """Players are known by number, so that erasing one need not touch this."""

    id: str
    verb: str
    reason: str
    dry_run: bool
    digest: int
    at: float | None
    place: tuple[int, int]  # its event's partition and offset
    signer: str
    matches: int = 0
    unknown: list[str] = []
    moved: int = 0
    moves: list[tuple[int, float, float]] = []

    @classmethod
    def of(cls, action: Action, at: float | None, place: tuple[int, int]) -> Self:
        signer = signer_of(action.signature)
        return cls(str(action.id), action.verb, action.reason, action.dry_run, digest(action), at, place, signer)

    def note_moves(self, numbers: np.ndarray, before: np.ndarray, after: np.ndarray, start: float) -> None:
        self.moved = int(np.count_nonzero(after != before))
        kept = min(self.moved, _DRY_MOVES_KEPT if self.dry_run else _MOVES_KEPT)
        largest = np.argsort(-abs(after - before), kind="stable")[:kept]
        shown = [(start + ratings[largest] / MICRO).tolist() for ratings in (before, after)]
        self.moves = list(zip(numbers[largest].tolist(), *shown, strict=True))

    async def answer(self, reader: Reader, with_moves: bool = True) -> Outcome:
        moves = self.moves if with_moves else []
        names = await reader.names([number for number, _, _ in moves])
        named = [Move(name, before, after) for name, (_, before, after) in zip(names, moves, strict=True)]
        status = "dry_run" if self.dry_run else "applied"
        return Outcome(self.id, self.verb, status, self.reason, self.at, self.matches, self.moved, named, self.unknown)


unpack_outcome = msgspec.msgpack.Decoder(StoredOutcome).decode


async def read_outcomes(reader: Reader, ids: list[str]) -> dict[str, StoredOutcome]:
    return {
        id: unpack_outcome(packed)
        for id, packed in zip(ids, await reader.values(Key.ACTIONS, ids), strict=True)
        if packed
    }


async def _fields(reader: Reader) -> dict[str, bytes]:
    return {name.decode(): value async for page in reader.scan(Key.ACTIONS) for name, value in zip(*page, strict=True)}


async def all_outcomes(reader: Reader) -> list[StoredOutcome]:
    return [unpack_outcome(packed) for name, packed in (await _fields(reader)).items() if not name.startswith(_SPENT)]


async def is_spent(reader: Reader, signature: str) -> bool:
    return (await reader.values(Key.ACTIONS, [_SPENT + signature]))[0] is not None


def spend(writes: Writes, signature: str) -> None:
    writes.add("HSET", Key.ACTIONS, _SPENT + signature, 1)


async def keep_lasting(reader: Reader, writes: Writes) -> None:
    """For writes that replace the actions. Spent signatures stay, and so do deletions, or a copy would delete again."""
    lasting = {
        name: packed
        for name, packed in (await _fields(reader)).items()
        if name.startswith(_SPENT) or unpack_outcome(packed).verb == "delete"
    }
    writes.set_fields(Key.ACTIONS, lasting)
