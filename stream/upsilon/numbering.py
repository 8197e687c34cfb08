"""Numbering and hashing millions of ids.

A dict would do, but looking players up in one takes longer than rating their matches, and five times the memory.
"""

import secrets

import numpy as np

from upsilon.models.common.compiled import inline, kernel
from upsilon.texts import Texts, copy_item

_SEED = np.uint64(secrets.randbits(64))  # so that nobody can choose ids that collide
_MIXER = np.uint64(0x9E3779B97F4A7C15)
# A cell of the table holds 31 bits of an id's hash, and below them its number plus 1.
_EMPTY, _DROPPED, _NUMBER = 0, -1, 0xFFFFFFFF
_FEWEST_AT_ONCE = 400


class Numbering:
    """Numbers distinct ids from 0, in order of appearance."""

    def __init__(self) -> None:
        self._count = self._used = self._filled = self._dropped = 0
        self._cells = np.zeros(16, np.int64)
        self._data, self._spans = np.zeros(0, np.uint8), np.zeros((0, 2), np.int64)

    def __len__(self) -> int:
        """Leaves out the dropped."""
        return self._count - self._dropped

    def __contains__(self, name: str) -> bool:
        return bool(self.find(Texts.of([name]))[0] >= 0)

    @property
    def ids(self) -> Texts:
        """By number."""
        return Texts(self._data, self._spans[: self._count])

    def find(self, ids: Texts) -> np.ndarray:
        """An unknown id gives −1."""
        return self._run(ids, add=False)

    def numbers(self, ids: Texts) -> np.ndarray:
        """Room is made for all ids at once, though most are known; so a small table takes a few at a time."""
        parts = [self._add(ids[:0])] if not ids else []
        while ids:
            parts.append(self._add(ids[: (size := max(_FEWEST_AT_ONCE, self._count))]))
            ids = ids[size:]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _add(self, ids: Texts) -> np.ndarray:
        self._data = _room(self._data, self._used + ids.size)
        self._spans = _room(self._spans, self._count + len(ids))
        if 3 * (most := self._filled + len(ids)) > 2 * len(self._cells):
            self._cells = _spread(self._cells, 1 << (3 * most // 2).bit_length())
        return self._run(ids, add=True)

    def rename(self, number: int, name: str | None) -> None:
        """`name` must be unknown. With None, the number is dropped and can no longer be found."""
        self._cells[self._cell_of(number)] = _DROPPED
        if name is None:
            self._dropped += 1
        else:
            (last,) = self.numbers(Texts.of([name]))
            self._cells[self._cell_of(last)] += number - last
            self._spans[number] = self._spans[last]
            self._count -= 1

    def _cell_of(self, number: int) -> int:
        cell = int(hashes_of(self.ids[number : number + 1])[0]) >> 33
        while self._cells[cell % len(self._cells)] & _NUMBER != number + 1:
            cell += 1
        return cell % len(self._cells)

    def _run(self, ids: Texts, add: bool) -> np.ndarray:
        known = self._cells, self._data, self._spans, self._count, self._used
        numbers, count, self._used = _number(ids.data, ids.spans, hashes_of(ids), *known, add)
        self._count, self._filled = count, self._filled + count - self._count
        return numbers


def hashes_of(ids: Texts) -> np.ndarray:
    """They hold within one process."""
    return _hash(ids.data, ids.spans, _SEED)


def _room(array: np.ndarray, size: int) -> np.ndarray:
    if size <= len(array):
        return array
    grown = np.zeros((2 * size, *array.shape[1:]), array.dtype)  # untouched pages take no memory
    grown[: len(array)] = array
    return grown


@kernel
def _hash(data: np.ndarray, spans: np.ndarray, seed: np.uint64) -> np.ndarray:
    hashes = np.empty(len(spans), np.uint64)
    for row in range(len(spans)):
        digest = seed
        for byte in data[spans[row, 0] : spans[row, 1]]:
            digest = (digest ^ np.uint64(byte)) * _MIXER
        hashes[row] = (digest ^ (digest >> np.uint64(32))) * _MIXER
    return hashes


@kernel
def _spread(old: np.ndarray, size: int) -> np.ndarray:
    cells = np.zeros(size, np.int64)
    for held in old:
        if held > _EMPTY:
            cell = (held >> 32) & (size - 1)
            while cells[cell]:
                cell = (cell + 1) & (size - 1)
            cells[cell] = held
    return cells


@inline
def _same(data: np.ndarray, span: np.ndarray, other: np.ndarray, other_span: np.ndarray) -> bool:
    if span[1] - span[0] != other_span[1] - other_span[0]:
        return False
    differences = 0
    for i in range(span[1] - span[0]):
        differences |= data[np.uint64(span[0] + i)] ^ other[np.uint64(other_span[0] + i)]
    return differences == 0


@kernel
def _number(
    data: np.ndarray,
    spans: np.ndarray,
    hashes: np.ndarray,
    cells: np.ndarray,
    known: np.ndarray,
    known_spans: np.ndarray,
    count: int,
    used: int,
    add: bool,
) -> tuple[np.ndarray, int, int]:
    numbers, mask = np.empty(len(spans), np.int64), len(cells) - 1
    # A loop without branches lets the processor wait for many cache misses at once.
    for row in range(len(spans)):
        number = (cells[np.int64(hashes[row] >> np.uint64(33)) & mask] & _NUMBER) - 1
        numbers[row] = known[known_spans[number, 0]] if 0 <= number < count else 0
    for row in range(len(spans)):
        tag = np.int64(hashes[row] >> np.uint64(33))
        cell = tag & mask
        while cells[cell] and not (
            cells[cell] >> 32 == tag and _same(data, spans[row], known, known_spans[(cells[cell] & _NUMBER) - 1])
        ):
            cell = (cell + 1) & mask
        if add and not cells[cell]:
            known_spans[count, 0] = used
            known_spans[count, 1] = used = copy_item(data, spans, row, known, used)
            count += 1
            cells[cell] = tag << 32 | count
        numbers[row] = (cells[cell] & _NUMBER) - 1
    return numbers, count, used
