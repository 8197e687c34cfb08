"""Ordered lists, one on each line from best to worst: as a row of CSV, or as a JSON array."""

import csv
import io
from collections import Counter
from itertools import chain

import msgspec

from upsilon.errors import Refusal
from upsilon.events import Id, check_ids
from upsilon.files.opening import WORKBOOKS, FilePath, read_blocks

_OTHER_SEPARATORS = {";": "';'", "\t": "tab", "|": "'|'"}
_decode = msgspec.json.Decoder(list[Id]).decode


def read_lists(
    path: FilePath,
    separator: str | None = None,
    header: bool | None = None,
    labels: bool | None = None,
    encoding: str = "utf-8",
) -> list[list[str]]:
    """`header` says whether the first row is headings, and `labels` whether each row starts with the list's name.

    Nothing but their looks tells those from items, so a file that seems to have them is refused until it is said.
    """
    data = b"".join(block.data for block in read_blocks(path, encoding))
    if data.startswith(WORKBOOKS):
        raise Refusal("lists are read from text; save the workbook as CSV")
    try:
        text = data.decode()
    except UnicodeDecodeError:
        raise Refusal("the file is not UTF-8; name its encoding, as in --encoding cp1252 or utf-16") from None
    if text.lstrip().startswith("["):
        rows = _json_rows(text)
    else:
        rows = _without_margins(_csv_rows(text, separator), header, labels)
    lists = {line: [item for item in row if item] for line, row in rows.items()}
    for line, items in lists.items():
        check_ids(items, f"on line {line}, the item")
        if len(set(items)) < len(items):
            raise Refusal(f"line {line} names {Counter(items).most_common(1)[0][0]!r} twice")
    return list(lists.values())


def _json_rows(text: str) -> dict[int, list[str]]:
    rows = {}
    for line, row in enumerate(text.split("\n"), 1):
        try:
            if row.strip():
                rows[line] = list(map(str, _decode(row)))
        except msgspec.DecodeError as error:
            raise Refusal(f"line {line} is not one JSON array of names: {error}") from None
    return rows


def _csv_rows(text: str, separator: str | None) -> dict[int, list[str]]:
    delimiter = "\t" if separator == "tab" else separator or ","
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise Refusal(f"a separator is one character, or the word tab, not {separator!r}")
    reader = csv.reader(io.StringIO(text, None), delimiter=delimiter, skipinitialspace=delimiter != " ", strict=True)
    try:
        numbered = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise Refusal(f"line {reader.line_num} cannot be read: {error}") from None
    rows = {line: row for line, row in numbered if any(row)}
    for other, name in _OTHER_SEPARATORS.items():
        if not separator and 2 * sum(other in "".join(row) for row in rows.values()) > len(rows):
            raise Refusal(f"most lines hold a {name}; say what parts the items, with --separator {name} or ','")
    return rows


def _without_margins(rows: dict[int, list[str]], header: bool | None, labels: bool | None) -> dict[int, list[str]]:
    """Drops headings and labels, and rows of one cell, which are titles or notes and order nothing."""
    rows = {line: row for line, row in rows.items() if sum(map(bool, row)) > 1}
    seen, top = Counter(chain.from_iterable(rows.values())), min(rows, default=0)
    if header is None and len(rows) > 2 and all(seen[cell] == 1 for cell in rows[top] if cell):
        raise Refusal(f"line {top} shares no item with any other; if it is headings give --header, else --no-header")
    if header:
        rows.pop(top, None)
    if labels is None and len(rows) > 2 and all(seen[row[0]] == 1 for row in rows.values()):
        raise Refusal("each line starts with something that no other has; give --labels if so named, else --no-labels")
    return {line: row[1:] for line, row in rows.items()} if labels else rows
