"""The rows of some or all of a ladder's players."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import count
from typing import Generic, TypeVar

import numpy as np

from upsilon.ladder.row import PLAYER, PLAYER_WORDS

Key = TypeVar("Key", bound=Hashable)


class Roster(Generic[Key]):
    """Gives each key a slot in `rows`. Keys are player ids, or player numbers in a replay."""

    def __init__(self, words: int) -> None:
        self.slot: defaultdict[Key, int] = defaultdict(count().__next__)
        self.keys: list[Key] = []
        self.replace_rows(np.zeros((16, words), np.int64))

    def __len__(self) -> int:
        return len(self.keys)

    def replace_rows(self, rows: np.ndarray) -> None:
        self.rows = rows
        self.people = rows[:, :PLAYER_WORDS].view(PLAYER)[:, 0]

    def slots(self, keys: Sequence[Key]) -> np.ndarray:
        """Unknown keys get the next slots in order, whose rows the caller must fill."""
        known, reachable = len(self.keys), len(self.slot)
        slots = np.fromiter(map(self.slot.__getitem__, keys), np.int64, len(keys))
        if len(self.slot) > reachable:
            self.keys += dict.fromkeys([keys[index] for index in np.flatnonzero(slots >= known).tolist()])
            if len(self.keys) > len(self.rows):
                # Untouched pages of zeros take no memory, so doubling is cheap.
                rows = np.zeros((2 * len(self.keys), self.rows.shape[1]), np.int64)
                rows[:known] = self.rows[:known]
                self.replace_rows(rows)
        return slots

    def missing(self, keys: Sequence[Key]) -> list[Key]:
        slot = self.slot
        return list(dict.fromkeys([key for key in keys if key not in slot]))

    def rekey(self, slot: int, key: Key | None) -> None:
        """With None, the slot stays behind, unreachable."""
        del self.slot[self.keys[slot]]
        if key is not None:
            self.slot[key], self.keys[slot] = slot, key

    def put(self, keys: Sequence[Key], rows: np.ndarray) -> None:
        slots = self.slots(keys)
        self.rows[slots] = rows
