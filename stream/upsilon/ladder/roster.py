"""The rows of some or all of a ladder's players."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import count, repeat
from typing import Any, Generic, TypeVar

import numpy as np

from upsilon.ladder.row import PLAYER, PLAYER_WORDS
from upsilon.numbering import Numbering
from upsilon.texts import Texts

Key = TypeVar("Key", bound=Hashable)


class Roster(Generic[Key]):
    """Gives each key a slot in `rows`. Keys are player ids, or player numbers in a replay."""

    def __init__(self, words: int) -> None:
        self.slot: Any = defaultdict(count().__next__)  # has the keys that can be reached
        self.keys: Any = []  # by slot
        self.replace_rows(np.zeros((16, words), np.int64))

    def __len__(self) -> int:
        return len(self.keys)

    def replace_rows(self, rows: np.ndarray) -> None:
        self.rows = rows
        self.people = rows[:, :PLAYER_WORDS].view(PLAYER)[:, 0]

    def people_at(self, slots: np.ndarray) -> np.ndarray:
        """As people[slots], which would copy field by field."""
        return self.people.view(f"V{PLAYER.itemsize}")[slots].view(PLAYER)

    def slots(self, keys: Sequence[Key]) -> np.ndarray:
        """Unknown keys get the next slots in order, whose rows the caller must fill."""
        known = len(self.keys)
        slots = self._add(keys)
        if len(self.keys) > len(self.rows):
            # Untouched pages of zeros take no memory, so doubling is cheap.
            rows = np.zeros((2 * len(self.keys), self.rows.shape[1]), np.int64)
            rows[:known] = self.rows[:known]
            self.replace_rows(rows)
        return slots

    def put(self, keys: Sequence[Key], rows: np.ndarray) -> None:
        slots = self.slots(keys)
        self.rows[slots] = rows

    def _add(self, keys: Sequence[Key]) -> np.ndarray:
        keys, reachable = list(keys), len(self.slot)
        slots = np.fromiter(map(self.slot.__getitem__, keys), np.int64, len(keys))
        if len(self.slot) > reachable:
            self.keys += dict.fromkeys([keys[index] for index in np.flatnonzero(slots >= len(self.keys)).tolist()])
        return slots

    def find(self, keys: Sequence[Key]) -> np.ndarray:
        """An unknown key gives −1."""
        return np.fromiter(map(self.slot.get, keys, repeat(-1)), np.int64, len(keys))

    def keys_at(self, slots: np.ndarray) -> Sequence[Key]:
        return list(map(self.keys.__getitem__, slots.tolist()))

    def rekey(self, slot: int, key: Key | None) -> None:
        """With None, the slot stays behind, unreachable."""
        del self.slot[self.keys[slot]]
        if key is not None:
            self.slot[key], self.keys[slot] = slot, key


class LargeRoster(Roster[str]):
    """For a worker: dearer than a dict for one id, and far cheaper for thousands at a time."""

    def __init__(self, words: int) -> None:
        super().__init__(words)
        self.slot = Numbering()
        self.keys = self.slot.ids

    def _add(self, keys: Sequence[str]) -> np.ndarray:
        slots = self.slot.numbers(Texts.of(keys))
        self.keys = self.slot.ids
        return slots

    def find(self, keys: Sequence[str]) -> np.ndarray:
        return self.slot.find(Texts.of(keys))

    def keys_at(self, slots: np.ndarray) -> Texts:
        return self.keys.take(slots)

    def rekey(self, slot: int, key: str | None) -> None:
        self.slot.rename(slot, key)
        self.keys = self.slot.ids
