"""Cutting JSON lines, or a JSON document, into records that know their lines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from upsilon.errors import Refusal
from upsilon.events import MAX_EVENT_BYTES
from upsilon.files.chunks import CHUNK_MATCHES
from upsilon.files.opening import Block, joined

# A table may start with a bracket too, as in "[Club] results".
starts_as_json = re.compile(rb'\s*(\[\s*)?\{\s*["}]|\s*\[\s*\]\s*$|(?:[^\n]*\n){1,20}?(\{"|\[\s*\{\s*")').match
_STARTS_AS_DOCUMENT = re.compile(rb'\s*([/#`].*+\s*)?(\[\s*[{\]]|\{\s*\n|\{\s*"\w+"\s*:\s*\[\s*\{)').match
_decode_values = msgspec.json.Decoder(msgspec.Raw).decode_lines
_decode_list = msgspec.json.Decoder(list[msgspec.Raw]).decode
_decode_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class Records(NamedTuple):
    payloads: list[bytes]
    lines: Sequence[int]
    bytes_read: int


def split_records(head: bytes, blocks: Iterable[Block]) -> Iterator[Records]:
    """`head` is a copy of the start of the blocks."""
    if _STARTS_AS_DOCUMENT(head):
        return _of_document(*joined(blocks))
    return _of_lines(blocks, b"\r" if b"}\r{" in head and b"\n" not in head else b"\n")


def _of_lines(blocks: Iterable[Block], line_end: bytes) -> Iterator[Records]:
    line, unfinished = 1, b""
    for data, bytes_read in blocks:
        payloads = data.split(line_end)
        payloads[0] = unfinished + payloads[0]
        # Of a line that is too long, only enough is kept to have it refused.
        unfinished = payloads.pop()[: MAX_EVENT_BYTES + 1]
        yield Records(payloads, range(line, line + len(payloads)), bytes_read)
        line += len(payloads)
    if unfinished:
        yield Records([unfinished], [line], 0)


def _of_document(text: bytes, bytes_read: int) -> Iterator[Records]:
    """An array, an object that wraps one, or indented objects one after another."""
    try:
        records = [record for value in _decode_values(text) for record in _records_in(bytes(value))]
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        byte = re.search(r"byte (\d+)", str(error))
        line = text.count(b"\n", 0, int(byte[1]) if byte else len(text)) + 1
        raise Refusal(f"line {line}: the file is not JSON: {error}") from None
    if not records:
        yield Records([], [], bytes_read)
    line, counted, searched = 1, 0, 0
    for start in range(0, len(records), CHUNK_MATCHES):
        payloads, lines = list(map(bytes, records[start : start + CHUNK_MATCHES])), []
        for payload in payloads:
            found = text.find(payload, searched)
            line += text.count(b"\n", counted, found)
            lines.append(line)
            counted, searched = found, found + len(payload)
        share = bytes_read * (start + len(payloads)) // len(records) - bytes_read * start // len(records)
        yield Records(payloads, lines, share)


def _records_in(value: bytes) -> Sequence[msgspec.Raw | bytes]:
    if value.startswith(b"["):
        return _decode_list(value)
    fields = _decode_fields(value) if value.startswith(b"{") else {}
    lists = [field for field in fields.values() if re.match(rb"\[\s*\{", field)]
    return _decode_list(lists[0]) if len(lists) == 1 and not {"teams", "type"} & fields.keys() else [value]
