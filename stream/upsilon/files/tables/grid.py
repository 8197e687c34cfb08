"""A table's cells as text, under the row that holds its headings."""

import csv
import io
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from itertools import islice
from typing import Any, NamedTuple, NoReturn

import numpy as np
import polars as pl

from upsilon.errors import Refusal, check_limit
from upsilon.files.chunks import Problem
from upsilon.files.opening import WORKBOOKS
from upsilon.files.tables.headings import Roles, folded

Recognise = Callable[[Sequence[str]], Roles | None]
LIST_SEPARATOR = "\x1f"  # between the items of a cell that was a list

_SEPARATORS = ",;\t|"
_TITLE_ROWS = 50
_MOST_COLUMNS = 2000


class Grid(NamedTuple):
    headings: list[str]
    roles: Roles
    cells: pl.DataFrame
    lines: np.ndarray
    problems: list[Problem]
    separator: str = ","


def _refuse_headings(rows: Sequence[Sequence[str]]) -> NoReturn:
    check_limit(max(map(len, rows), default=0), _MOST_COLUMNS, "columns")
    likeliest = max(([cell.strip()[:40] for cell in row if cell.strip()] for row in rows), key=len, default=[])
    raise Refusal(
        f"the columns {', '.join(map(repr, likeliest[:30]))} are not enough or not known; "
        "name them with --column ROLE=HEADING"
    )


def of_file(data: bytes, recognise: Recognise, sheet: str | None) -> Grid:
    return _of_workbook(data, recognise, sheet) if data.startswith(WORKBOOKS) else _of_csv(data, recognise)


def of_columns(columns: Mapping[str, Iterable[Any]], lines: Sequence[int], recognise: Recognise) -> Grid:
    """From Python's values, or from the columns of a polars frame."""
    if not (roles := recognise(list(columns))):
        _refuse_headings([list(columns)])
    used = {column for columns in roles.values() for column in columns}
    cells = {
        str(column): _texts(values) if column in used else pl.repeat(None, len(lines), dtype=pl.String, eager=True)
        for column, values in enumerate(columns.values())
    }
    return Grid(list(columns), roles, pl.DataFrame(cells), np.array(lines, np.int64), [])


def _texts(values: Iterable[Any]) -> pl.Series:
    if isinstance(values, pl.Series) and (values.dtype == pl.String or values.dtype.is_integer()):
        return values.cast(pl.String)
    return pl.Series([value if type(value) is str else _text(value) for value in values], dtype=pl.String)


def _text(value: Any) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, list | tuple | np.ndarray | pl.Series):
        return LIST_SEPARATOR.join(map(_text, value))
    return "" if value is None else value.isoformat() if isinstance(value, date) else str(value)


def _find_headings(rows: Sequence[Sequence[str]], recognise: Recognise) -> tuple[int, Roles] | None:
    for index, row in enumerate(rows):
        if 1 < len(row) <= _MOST_COLUMNS and (roles := recognise(row)):
            keys = [folded(heading) for heading in row]
            if twice := [row[columns[0]] for columns in roles.values() if keys.count(keys[columns[0]]) > 1]:
                raise Refusal(f"two columns have the heading {twice[0]!r}; rename one")
            return index, roles
    return None


def _of_workbook(data: bytes, recognise: Recognise, wanted: str | None) -> Grid:
    import fastexcel

    grids, seen = {}, []
    try:
        book = fastexcel.read_excel(data)
        if wanted is not None and wanted not in book.sheet_names:
            raise Refusal(f"there is no sheet {wanted!r}; the sheets are {', '.join(map(repr, book.sheet_names))}")
        for name in book.sheet_names if wanted is None else [wanted]:
            cells = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            seen += (rows := cells.head(_TITLE_ROWS).fill_null("").rows())
            if found := _find_headings(rows, recognise):
                index, roles = found
                grids[name] = Grid(
                    list(rows[index]), roles, cells[index + 1 :], np.arange(index + 1, len(cells)) + 1, []
                )
    except fastexcel.FastExcelError as error:
        raise Refusal(f"the workbook cannot be read: {str(error).splitlines()[0]}") from None
    if len(grids) > 1:
        raise Refusal(f"choose one of the sheets with --sheet: {', '.join(map(repr, grids))}")
    if not grids:
        _refuse_headings(seen)
    return next(iter(grids.values()))


def _of_csv(data: bytes, recognise: Recognise) -> Grid:
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    try:
        data.isascii() or data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Refusal(
            f"line {line} is not UTF-8; name the file's encoding, as in --encoding cp1252 or utf-16"
        ) from None
    top, seen = list(islice(io.BytesIO(data), _TITLE_ROWS)), []
    for separator in _SEPARATORS:
        texts = (line[: csv.field_size_limit()].decode(errors="ignore") for line in top)
        seen += (rows := [next(csv.reader([text], delimiter=separator, skipinitialspace=True), []) for text in texts])
        if found := _find_headings(rows, recognise):
            index, roles = found
            body, width = memoryview(data)[sum(map(len, top[: index + 1])) :], len(rows[index])
            cut = _cut_regular if b'"' not in data or _is_regular(body, separator) else _cut_irregular
            cells, lines, problems = cut(body, separator, width + 1, index + 2)
            return Grid(rows[index], roles, cells, lines, problems, separator)
    _refuse_headings(seen)


def _is_regular(body: memoryview, separator: str) -> bool:
    """Whether each line is a row, with quotes only round whole cells. polars takes no other kind."""
    cell = rf'(?:"(?:[^"\n]|"")*"|[^"\n{separator}]*)'
    return pl.Series([bytes(body)]).cast(pl.String).str.contains(rf"\A{cell}(?:[\n{separator}]{cell})*\z").item()


def _cut_regular(
    body: memoryview, separator: str, width: int, line: int
) -> tuple[pl.DataFrame, np.ndarray, list[Problem]]:
    # polars takes the number of columns from the first row, and looks at it for signs of compression.
    top = separator.join(map(str, range(width))).encode() + b"\n"
    cells = pl.read_csv(b"".join([top, body]), separator=separator, infer_schema=False, truncate_ragged_lines=True)
    return cells, np.arange(len(cells)) + line, []


def _cut_irregular(
    body: memoryview, separator: str, width: int, top: int
) -> tuple[pl.DataFrame, np.ndarray, list[Problem]]:
    reader = csv.reader(io.StringIO(str(body, "utf-8")), delimiter=separator, skipinitialspace=True, strict=True)
    schema = dict.fromkeys(map(str, range(width)), pl.String)
    parts, rows, lines, problems = [], [], [], []
    while True:
        line = top + reader.line_num
        try:
            row = next(reader, None)
        except csv.Error as error:
            problems.append(
                Problem(line, f"the quotes from here to line {top + reader.line_num - 1} are amiss: {error}")
            )
            continue
        if row is not None:
            rows.append(row[:width] + [""] * (width - len(row)))
            lines.append(line)
        if row is None or len(rows) == 10_000:
            parts.append(pl.DataFrame(rows, schema, orient="row"))
            rows = []
        if row is None:
            return pl.concat(parts), np.array(lines, np.int64), problems
