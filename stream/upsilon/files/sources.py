"""Telling events from tables, in a file or in Python's own values."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain, islice
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import msgspec

from upsilon.actions import Action
from upsilon.encoding import dumps
from upsilon.errors import Refusal
from upsilon.files.chunks import CHUNK_MATCHES, Problem
from upsilon.files.json_text import Records, split_records, starts_as_json
from upsilon.files.opening import Block, FilePath, joined, read_blocks, size_of
from upsilon.files.options import ReadOptions

if TYPE_CHECKING:
    from upsilon.files.tables.grid import Grid, Recognise

Source = Any  # a path or "-", a pandas or polars frame, or dicts

_VERBS = "|".join(action.__struct_config__.tag for action in get_args(Action))
_HOLDS_EVENTS = re.compile(rf'"teams"\s*:|"specversion"|"type"\s*:\s*"({_VERBS})"'.encode()).search
_LONG_BYTES = 4 << 20
_decode_record = msgspec.json.Decoder(dict[str, Any]).decode


class Tabular(NamedTuple):
    grid: "Grid"
    bytes_read: int
    is_typed: bool  # whether its texts are exact, and were never cells of a spreadsheet


def is_path(source: Source) -> bool:
    return isinstance(source, str | PathLike)


def is_long_json(path: FilePath, options: ReadOptions) -> bool:
    """Whether it seems to hold so many events that a second process would pay. A table has threads of its own."""
    # On macOS, a look at a file through /dev/fd would use up its start.
    if (size_of(path) or 0) < _LONG_BYTES or os.path.realpath(path).startswith("/dev/fd/"):
        return False
    head = next(read_blocks(path, options.encoding)).data
    return bool(starts_as_json(head) and _HOLDS_EVENTS(head))


def open_source(source: Source, options: ReadOptions, recognise: "Recognise") -> Iterator[Records] | Tabular:
    """The JSON of events as it comes, or a whole table. In Python's values, the first row is line 1."""
    if is_path(source):
        return _open_file(source, options, recognise)
    if hasattr(source, "columns"):
        columns = {str(name): _values(source[name]) for name in source.columns}
        if "teams" not in columns and len(source):
            return _table(columns, range(1, len(source) + 1), recognise)
        source = (dict(zip(columns, row, strict=True)) for row in zip(*map(_listed, columns.values()), strict=True))
    if isinstance(source, Mapping) or not isinstance(source, Iterable):
        raise Refusal(f"matches come as a path, a data frame or a list of dicts, and not a {type(source).__name__}")
    rows = iter(source)
    head = list(islice(rows, CHUNK_MATCHES))
    if not head or any(not isinstance(row, Mapping) or "teams" in row for row in head):
        return _as_json(chain(head, rows))
    head += rows
    if not all(isinstance(row, Mapping) for row in head):
        raise Refusal("some of the matches are dicts and some are not")
    return _table(_transposed(head), range(1, len(head) + 1), recognise)


def _open_file(path: FilePath, options: ReadOptions, recognise: "Recognise") -> Iterator[Records] | Tabular:
    blocks = read_blocks(path, options.encoding)
    head, bytes_read = b"", 0
    for block in blocks:
        head, bytes_read = head + block.data, bytes_read + block.bytes_read
        if b"\n" in head.lstrip()[2:] or len(head) > 4096:
            break
    whole = chain([Block(head, bytes_read)], blocks)
    if not head.strip():
        return split_records(head, whole)
    if not starts_as_json(head):
        from upsilon.files.tables.grid import of_file

        data, bytes_read = joined(whole)
        return Tabular(of_file(data, recognise, options.sheet), bytes_read, False)
    batches = split_records(head, whole)
    first = []
    for batch in batches:
        first.append(batch)
        if batch.payloads:
            break
    if not first[-1].payloads or any(map(_HOLDS_EVENTS, first[-1].payloads)):
        return chain(first, batches)
    return _json_table(chain(first, batches), recognise)


def _json_table(batches: Iterable[Records], recognise: "Recognise") -> Tabular:
    rows, lines, problems, bytes_read = [], [], [], 0
    for batch in batches:
        bytes_read += batch.bytes_read
        for payload, line in zip(batch.payloads, batch.lines, strict=True):
            try:
                rows.append(_decode_record(payload))
                lines.append(line)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                if payload.strip():
                    problems.append(
                        Problem(line, f"the row is no JSON object: {error}", payload.decode(errors="replace"))
                    )
    if problems and not rows:
        raise Refusal(str(problems[0]))
    return Tabular(_table(_transposed(rows), lines, recognise).grid._replace(problems=problems), bytes_read, True)


def _table(columns: Mapping[str, Any], lines: Sequence[int], recognise: "Recognise") -> Tabular:
    from upsilon.files.tables.grid import of_columns

    return Tabular(of_columns(columns, lines, recognise), 0, True)


class _Column:
    """Taken from the rows only if read, since records may have any number of keys that play no role."""

    def __init__(self, rows: list[Any], key: Any) -> None:
        self._rows, self._key = rows, key

    def __iter__(self) -> Iterator[Any]:
        return (row.get(self._key) for row in self._rows)


def _transposed(rows: list[Any]) -> dict[str, _Column]:
    return {str(key): _Column(rows, key) for key in dict.fromkeys(chain.from_iterable(rows))}


def _values(column: Any) -> Any:
    """A pandas column has several ways to say that a value is absent."""
    return column.astype(object).where(column.notna(), None).tolist() if hasattr(column, "notna") else column


def _listed(column: Any) -> list[Any]:
    """pandas makes floats of the integers in a column that has gaps."""
    values = column if isinstance(column, list) else column.to_list()
    return [int(value) if isinstance(value, float) and value.is_integer() else value for value in values]


def _plain(value: Any) -> Any:
    """pandas' times, and NumPy's arrays and numbers."""
    if isinstance(value, datetime):
        return value.isoformat()
    if not hasattr(value, "tolist"):
        raise TypeError(f"a match cannot hold a {type(value).__name__}")
    return value.tolist()


def _as_json(rows: Iterator[Any]) -> Iterator[Records]:
    line = 1
    while batch := list(islice(rows, CHUNK_MATCHES)):
        payloads = []
        for row in batch:
            try:
                payloads.append(dumps(msgspec.to_builtins(row, enc_hook=_plain)))
            except TypeError as error:
                raise Refusal(f"line {line + len(payloads)}: {error}") from None
        yield Records(payloads, range(line, line := line + len(batch)), 0)
