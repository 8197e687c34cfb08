"""Columns of values as the arguments of a Redis command, without a Python object for each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import orjson

from upsilon.models.common.compiled import inline, kernel

_FRAME_BYTES = 16  # the most that RESP adds to a value


class Column(NamedTuple):
    data: np.ndarray
    width: int  # of each value; 0 if they are a line each


def column(data: bytes, width: int = 0) -> Column:
    return Column(np.frombuffer(data, np.uint8), width)


def of_text(ids: Sequence[str]) -> Column:
    """No id holds a line break."""
    return column("\n".join(ids).encode())


def of_numbers(numbers: np.ndarray) -> Column:
    return column(orjson.dumps(numbers.astype(np.int64), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].replace(b",", b"\n"))


def of_rows(rows: np.ndarray) -> Column:
    data = rows.view(np.uint8).ravel()
    data.flags.writeable = False  # as the others are, or Numba would compile a second kernel
    return Column(data, rows.strides[0])


def pairs(count: int, first: Column, second: Column) -> tuple[int, memoryview]:
    """The number of arguments, and their bytes: a value of each column in turn."""
    packed = np.empty(len(first.data) + len(second.data) + 2 * count * _FRAME_BYTES, np.uint8)
    return 2 * count, packed[: _interleave(count, *first, *second, packed)].data


@inline
def _frame(data: np.ndarray, start: int, width: int, packed: np.ndarray, at: int) -> tuple[int, int]:
    """Writes one value. Returns where the next one starts, and where to write it."""
    size = width
    while not width and start + size < len(data) and data[start + size] != 10:
        size += 1
    digits, scale = 1, 10
    while size >= scale:
        digits, scale = digits + 1, 10 * scale
    packed[at], rest = 36, size  # $
    for place in range(digits, 0, -1):
        packed[at + place], rest = 48 + rest % 10, rest // 10
    at += digits + 3
    source, target = data[start : start + size], packed[at : at + size]
    for i in range(len(source)):
        target[i] = source[i]
    packed[at - 2] = packed[at + size] = 13
    packed[at - 1] = packed[at + size + 1] = 10
    return start + size + (not width), at + size + 2


@kernel
def _interleave(
    count: int, first: np.ndarray, first_width: int, second: np.ndarray, second_width: int, packed: np.ndarray
) -> int:
    in_first = in_second = at = 0
    for _ in range(count):
        in_first, at = _frame(first, in_first, first_width, packed, at)
        in_second, at = _frame(second, in_second, second_width, packed, at)
    return at
