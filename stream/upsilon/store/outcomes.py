"""What each operator's action did. Its id is kept here, which is what makes it apply once."""

import zlib
from typing import Self

import msgspec
import numpy as np

from upsilon.actions import Action
from upsilon.answers import Move, Outcome
from upsilon.models.common.table import MICRO
from upsilon.store.keys import Key
from upsilon.store.reader import Reader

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
    matches: int = 0
    unknown: list[str] = []
    moved: int = 0
    moves: list[tuple[int, float, float]] = []

    @classmethod
    def of(cls, action: Action, at: float | None) -> Self:
        return cls(str(action.id), action.verb, action.reason, action.dry_run, digest(action), at)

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


async def all_outcomes(reader: Reader) -> list[StoredOutcome]:
    packed = {id: value async for page in reader.scan(Key.ACTIONS) for id, value in zip(*page, strict=True)}
    return list(map(unpack_outcome, packed.values()))
