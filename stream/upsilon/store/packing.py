"""Columns of values as the arguments of a Redis command, without a Python object for each."""

from typing import Any

import hiredis
import numpy as np

from upsilon.models.common.compiled import inline, kernel
from upsilon.texts import Texts, copy_item, unzip

pack_command: Any = hiredis.pack_command  # its stub takes a command for one word
_FRAME_BYTES = 16  # the most that RESP adds to a value


def pack_columns(*columns: Texts) -> tuple[int, memoryview]:
    """The number of arguments, and their bytes. Two columns give a value each in turn."""
    count = len(columns) * len(columns[0])
    packed = np.empty(sum([column.size for column in columns]) + count * _FRAME_BYTES, np.uint8)
    return count, packed[: _interleave(*unzip(columns), packed)].data


def command_parts(command: str, key: bytes, count: int, arguments: memoryview) -> list[bytes | memoryview]:
    start = pack_command((command, key))
    return [b"*%d" % (count + 2), start[start.index(b"\r") :], arguments]


@kernel
def _interleave(data: tuple, spans: tuple, packed: np.ndarray) -> int:
    at = 0
    for row in range(len(spans[0])):
        at = _frame(data[0], spans[0], row, packed, at)
        if len(data) > 1:
            at = _frame(data[-1], spans[-1], row, packed, at)
    return at


@inline
def _frame(data: np.ndarray, spans: np.ndarray, row: int, packed: np.ndarray, at: int) -> int:
    size = spans[row, 1] - spans[row, 0]
    digits, scale = 1, 10
    while size >= scale:
        digits, scale = digits + 1, 10 * scale
    packed[at] = 36  # $
    for place in range(digits, 0, -1):
        packed[at + place], size = 48 + size % 10, size // 10
    at += digits + 3
    end = copy_item(data, spans, row, packed, at)
    packed[at - 2] = packed[end] = 13
    packed[at - 1] = packed[end + 1] = 10
    return end + 2
