"""Rows as CSV or JSON, written as they come."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import IO, Any, Literal

from upsilon.encoding import dumps
from upsilon.files.guard import guarded

Format = Literal["csv", "json"]
_ROWS_A_WRITE = 4000


def write_table(
    rows: Iterable[Sequence[Any] | Mapping[str, Any]], columns: Sequence[str], stream: IO[bytes], format: Format = "csv"
) -> None:
    """A row is a value for each column, in order or by name. JSON is an array of objects, a line each."""
    values = ([row.get(column) for column in columns] if isinstance(row, Mapping) else row for row in rows)
    stream.write(_csv([columns]) if format == "csv" else b"[")
    before = b"\n"
    while batch := list(islice(values, _ROWS_A_WRITE)):
        if format == "csv":
            stream.write(_csv(batch))
        else:
            stream.write(before + b",\n".join([dumps(dict(zip(columns, row, strict=True))) for row in batch]))
            before = b",\n"
    stream.write(b"" if format == "csv" else b"\n]\n")


def _csv(rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([[_cell(value) for value in row] for row in rows])
    return text.getvalue().encode()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return guarded(value)
    if isinstance(value, datetime | list | tuple | dict):
        return dumps(value).decode().strip('"')
    return value
