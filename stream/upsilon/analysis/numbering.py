"""Numbering and hashing millions of ids, given as UTF-8 with a line each.

A dict would do, but looking players up in one takes longer than decoding and rating their matches together.
"""

import numpy as np

from upsilon.models.common.compiled import kernel

_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_NEWLINE = 10


class Numbering:
    """Numbers distinct lines from 0, in order of appearance."""

    def __init__(self) -> None:
        self._count = 0
        self._slots = np.zeros(16, np.int32)  # open addressing: a line's number plus 1, or 0
        self._text = np.zeros(0, np.uint8)  # the distinct lines, each with its end
        self._bounds = np.zeros(1, np.int64)

    def numbers(self, lines: bytes) -> np.ndarray:
        text = np.frombuffer(lines + b"\n" if lines else b"", np.uint8)
        hashes, ends = _hash_lines(text)
        most, used = self._count + len(ends), self._bounds[self._count]
        self._text, self._bounds = _room(self._text, used + len(text)), _room(self._bounds, most + 1)
        if 2 * most > len(self._slots):
            self._slots = np.zeros(1 << (2 * most).bit_length(), np.int32)
            known = np.frombuffer(self._text[:used].tobytes(), np.uint8)
            _number(known, *_hash_lines(known), self._slots, self._text, self._bounds, 0)
        numbers, self._count = _number(text, hashes, ends, self._slots, self._text, self._bounds, self._count)
        return numbers

    def texts(self) -> list[str]:
        return self._text[: self._bounds[self._count]].tobytes().decode().split("\n")[:-1]


def hashes_of(lines: str) -> np.ndarray:
    return _hash_lines(np.frombuffer(f"{lines}\n".encode() if lines else b"", np.uint8))[0]


def _room(array: np.ndarray, size: int) -> np.ndarray:
    return array if size <= len(array) else np.concatenate([array, np.zeros(size, array.dtype)])


@kernel
def _hash_lines(text: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each line's hash, and where the next line starts."""
    count = 0
    for i in range(len(text)):
        count += text[i] == _NEWLINE
    hashes, ends, line, digest = np.empty(count, np.uint64), np.empty(count, np.int64), 0, _FNV_START
    for i in range(len(text)):
        digest = (digest ^ np.uint64(text[i])) * _FNV_PRIME
        if text[i] == _NEWLINE:
            hashes[line], ends[line] = digest ^ (digest >> np.uint64(29)), i + 1
            line, digest = line + 1, _FNV_START
    return hashes, ends


@kernel
def _number(
    text: np.ndarray,
    hashes: np.ndarray,
    ends: np.ndarray,
    slots: np.ndarray,
    known: np.ndarray,
    bounds: np.ndarray,
    count: int,
) -> tuple[np.ndarray, int]:
    numbers, mask, start = np.empty(len(ends), np.int32), len(slots) - 1, 0
    for line in range(len(ends)):
        slot, length = np.int64(hashes[line]) & mask, ends[line] - start
        while slots[slot]:
            # Both lines hold their ends, so the comparison stops within the shorter.
            first, same = bounds[slots[slot] - 1], 0
            while same < length and known[first + same] == text[start + same]:
                same += 1
            if same == length:
                break
            slot = (slot + 1) & mask
        if not slots[slot]:
            for i in range(length):
                known[bounds[count] + i] = text[start + i]
            bounds[count + 1] = bounds[count] + length
            slots[slot] = count = count + 1
        numbers[line], start = slots[slot] - 1, ends[line]
    return numbers, count
