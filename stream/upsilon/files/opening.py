"""A file or standard input, plain or gzipped, as blocks of UTF-8."""

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO, NamedTuple

from upsilon.errors import Refusal

FilePath = str | os.PathLike[str]
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_BLOCK_BYTES = 128 * 1024  # about a thousand matches, which stay in the processor's cache
_GZIP = b"\x1f\x8b"


class Block(NamedTuple):
    data: bytes
    bytes_read: int  # of the file as stored


def size_of(path: FilePath) -> int | None:
    """What the `bytes_read` of a file's chunks add up to, if that is known."""
    return os.path.getsize(path) if path != "-" and os.path.isfile(path) else None


def name_of(path: FilePath) -> str | None:
    """`chess` for `results/chess.csv.gz`."""
    return None if path == "-" else Path(Path(path).name.removesuffix(".gz")).stem


def read_blocks(path: FilePath, encoding: str) -> Iterator[Block]:
    """A pipe's blocks come as soon as they are written. A workbook's are left as they are."""
    blocks = _unpacked(path)
    first = next(blocks, Block(b"", 0))
    try:
        if first.data.startswith(WORKBOOKS) or codecs.lookup(encoding).name == "utf-8":
            yield first._replace(data=first.data.removeprefix(codecs.BOM_UTF8))
            yield from blocks
            return
        "".encode(encoding)  # refuses the codecs that are not for text
        decode = codecs.getincrementaldecoder(encoding)().decode
        yield Block(decode(first.data).encode(), first.bytes_read)
        yield from (Block(decode(data).encode(), size) for data, size in blocks)
        decode(b"", True)
    except (LookupError, UnicodeError) as error:
        raise Refusal(f"the file cannot be read with --encoding {encoding}: {error}") from None


def joined(blocks: Iterable[Block]) -> Block:
    whole, bytes_read = io.BytesIO(), 0
    for data, size in blocks:
        whole.write(data)
        bytes_read += size
    return Block(whole.getvalue(), bytes_read)


def _unpacked(path: FilePath) -> Iterator[Block]:
    stream: IO[bytes]
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream:
        start = stream.read(len(_GZIP))
        if start != _GZIP:
            while data := start + stream.read1(_BLOCK_BYTES):  # type: ignore[union-attr]
                start = b""
                yield Block(data, len(data))
            return
        counted = _Counted(stream, start)
        try:
            with gzip.GzipFile(fileobj=counted, mode="rb") as unzipped:  # type: ignore[call-overload]
                while data := unzipped.read(_BLOCK_BYTES):
                    yield Block(data, counted.take())
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise Refusal(f"the gzip file is damaged: {error}") from None
        yield Block(b"", counted.take())


class _Counted:
    """Gives back the bytes already taken from a pipe, which can neither seek nor tell."""

    def __init__(self, stream: IO[bytes], start: bytes) -> None:
        self._stream, self._start, self._count = stream, start, 0

    def read(self, size: int) -> bytes:
        data, self._start = self._start or self._stream.read(size), b""
        self._count += len(data)
        return data

    def take(self) -> int:
        count, self._count = self._count, 0
        return count
