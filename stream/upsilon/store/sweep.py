"""Auditing small ladders many at a time, so that each of thousands is looked at often and at little cost.

A sweep can only pass a ladder. One that is large, damaged or faulty is left to the full audit, which names the faults.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.resources import files

import msgspec
import numpy as np

from upsilon.answers import Audit
from upsilon.errors import UpsilonError
from upsilon.ladder.row import FRONT, RANKED
from upsilon.store.audit import verdict_of
from upsilon.store.connection import Store, unpack
from upsilon.store.stored import Stored

# A batch keeps Redis for a few milliseconds at most.
SMALL_PLAYERS = 250
BATCH = 40
_SCRIPT = (files("upsilon.store") / "lua" / "read_small_ladder.lua").read_bytes()


@dataclass
class Swept:
    passed: list[Audit] = field(default_factory=list)
    suspect: list[str] = field(default_factory=list)
    large: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)  # registered, but deleted or never rated
    changed: int = 0  # ladders whose rows had to be added up again


class Sweep:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._passed: dict[str, tuple[int, Audit]] = {}  # with a hash of all that was read

    async def over(self, names: Sequence[str]) -> Swept:
        # EVAL, because a pipeline cannot load a script when Redis turns out to lack it.
        keys = (self._store.keyspace.ladder(name).all[:3] for name in names)
        replies = await self._store.call_each([("EVAL", _SCRIPT, 3, *it, SMALL_PLAYERS, FRONT.itemsize) for it in keys])
        swept = Swept()
        for name, reply in zip(names, replies, strict=True):
            known = self._passed.pop(name, None)
            if reply is None:
                swept.large.append(name)
            elif isinstance(reply, Exception):
                swept.suspect.append(name)
            elif known and known[0] == hash(reply):
                self._passed[name] = known
                swept.passed.append(msgspec.structs.replace(known[1], at=time.time()))
            else:
                self._add_up(name, reply, swept)
        return swept

    def _add_up(self, name: str, reply: bytes, swept: Swept) -> None:
        head, board_size, fronts, scores = unpack(reply)
        rows = np.frombuffer(fronts, FRONT)
        try:
            stored = Stored.of(head, len(rows), board_size)
        except (UpsilonError, ValueError):
            swept.suspect.append(name)
            return
        if not stored.head:
            swept.absent.append(name)
            return
        swept.changed += 1
        board = np.array([float(score or "nan") for score in scores])
        agree = np.array_equal(board, np.where(rows["flags"] & RANKED, rows["rating"], np.nan), equal_nan=True)
        verdict = verdict_of(name, stored, rows, int(rows["rating"].sum()), [])
        if agree and verdict.ok:
            self._passed[name] = hash(reply), verdict
            swept.passed.append(verdict)
        else:
            swept.suspect.append(name)
