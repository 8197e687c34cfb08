"""A column of strings in one buffer. A Python object for each id would cost more than rating its match."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import orjson

from upsilon.models.common.compiled import inline, kernel

_NEWLINE, _COMMA = b"\n,"


class Texts(Sequence[str]):
    """Item i is data[spans[i, 0]:spans[i, 1]]. Slicing and taking share the data."""

    __slots__ = ("data", "spans")

    def __init__(self, data: np.ndarray, spans: np.ndarray) -> None:
        self.data, self.spans = data, spans

    @classmethod
    def of(cls, ids: Sequence[str]) -> "Texts":
        """No id holds a line break."""
        return ids if isinstance(ids, Texts) else cls.of_lines("\n".join(ids).encode(), len(ids))

    @classmethod
    def of_lines(cls, lines: bytes, count: int) -> Self:
        data = _array(lines)
        return cls(data, _split(data, count, _NEWLINE))

    @classmethod
    def of_values(cls, values: Sequence[bytes]) -> Self:
        return cls(_array(b"".join(values)), _lay(np.fromiter(map(len, values), np.int64, len(values))))

    @classmethod
    def of_numbers(cls, numbers: np.ndarray) -> Self:
        """As JSON writes them."""
        data = _array(orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY))[1:-1]
        return cls(data, _split(data, len(numbers), _COMMA))

    @classmethod
    def of_rows(cls, rows: np.ndarray) -> Self:
        """The bytes of each row."""
        return cls(rows.view(np.uint8).ravel(), _lay(np.full(len(rows), rows.strides[0])))

    @classmethod
    def join(cls, parts: Sequence["Texts"]) -> Self:
        """A copy that has a line for each item, and nothing else."""
        spans = np.concatenate([part.spans for part in parts])
        data, row, at = np.empty(_size(spans) + len(spans), np.uint8), 0, 0
        for part in parts:
            row, at = _gather(part.data, len(part.spans), spans, row, data, at)
        return cls(data, spans)

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, index: Any) -> Any:
        return Texts(self.data, self.spans[index]) if isinstance(index, slice) else self.value(index).decode()

    def __iter__(self) -> Iterator[str]:
        return iter(self.lines().split("\n") if len(self.spans) else ())

    def value(self, index: int) -> bytes:
        start, end = self.spans[index].tolist()
        return self.data[start:end].tobytes()

    def take(self, indexes: np.ndarray) -> "Texts":
        return Texts(self.data, self.spans.take(indexes, 0))

    def lines(self) -> str:
        return str(Texts.join([self]).data[:-1].data, "utf-8")

    @property
    def size(self) -> int:
        """The bytes of all items."""
        return _size(self.spans)


def weave(glue: Texts, columns: Sequence[Texts]) -> np.ndarray:
    """Row by row, each column's item after its piece of the glue; the last piece ends the row."""
    woven = np.empty(len(columns[0]) * glue.size + sum(column.size for column in columns), np.uint8)
    _weave(glue.data, glue.spans, *unzip(columns), woven)
    return woven


def unzip(columns: Sequence[Texts]) -> tuple[tuple[np.ndarray, ...], tuple[np.ndarray, ...]]:
    """Columns as a kernel takes them."""
    return tuple([column.data for column in columns]), tuple([column.spans for column in columns])


def _array(data: bytes) -> np.ndarray:
    return np.frombuffer(bytearray(data), np.uint8)  # writable, or Numba would compile each kernel twice


@inline
def copy_item(data: np.ndarray, spans: np.ndarray, index: int, target: np.ndarray, at: int) -> int:
    """Returns where the copy ends."""
    start, size = np.uint64(spans[index, 0]), spans[index, 1] - spans[index, 0]
    for i in range(np.uint64(size)):  # unsigned indexes spare the test for counting from the end
        target[np.uint64(at) + i] = data[start + i]
    return at + size


@kernel
def _split(data: np.ndarray, count: int, separator: int) -> np.ndarray:
    spans, row = np.zeros((count + 1, 2), np.int64), 0
    for i in range(len(data)):
        spans[row, 1] = i
        row = min(row + (data[i] == separator), count)
    spans[row, 1] = len(data)
    spans[1:, 0] = spans[:-1, 1] + 1
    return spans[:count]


@kernel
def _lay(sizes: np.ndarray) -> np.ndarray:
    spans, at = np.empty((len(sizes), 2), np.int64), 0
    for row in range(len(sizes)):
        spans[row, 0] = at
        spans[row, 1] = at = at + sizes[row]
    return spans


@kernel
def _size(spans: np.ndarray) -> int:
    size = 0
    for row in range(len(spans)):
        size += spans[row, 1] - spans[row, 0]
    return size


@kernel
def _gather(
    data: np.ndarray, count: int, spans: np.ndarray, first: int, target: np.ndarray, at: int
) -> tuple[int, int]:
    """Copies items of `data`, and points their spans at the copies."""
    for row in range(first, first + count):
        end = copy_item(data, spans, row, target, at)
        spans[row, 0], spans[row, 1], target[end] = at, end, _NEWLINE
        at = end + 1
    return first + count, at


@kernel
def _weave(glue: np.ndarray, pieces: np.ndarray, data: tuple, spans: tuple, woven: np.ndarray) -> None:
    ends = np.empty(len(spans[0]), np.int64)  # of each row so far
    ends[:] = _size(pieces)
    for column in spans:
        for row in range(len(ends)):
            ends[row] += column[row, 1] - column[row, 0]
    ends = np.cumsum(ends) - ends
    for index in range(len(data)):
        items, column = data[index], spans[index]
        for row in range(len(ends)):
            ends[row] = copy_item(items, column, row, woven, copy_item(glue, pieces, index, woven, ends[row]))
    for row in range(len(ends)):
        copy_item(glue, pieces, len(data), woven, ends[row])
