"""Reading a file of matches in any of its forms."""

from collections.abc import Iterator
from itertools import chain

from upsilon.files.chunks import Checker, Chunk
from upsilon.files.json_text import STARTS_AS_JSON, split_records
from upsilon.files.opening import FilePath, name_of, read_blocks
from upsilon.files.options import ReadOptions


def read_matches(path: FilePath, options: ReadOptions | None = None) -> Iterator[Chunk]:
    """The matches of a file, or of standard input for "-", in the order in which to rate them.

    A row that cannot be read is one of a chunk's problems. A file that cannot be read at all raises Refusal.
    """
    options = options or ReadOptions()
    blocks = read_blocks(path, options.encoding)
    first = next(blocks)
    checker = Checker(options, name_of(path))
    assert STARTS_AS_JSON(first.data)
    for records in split_records(first.data, chain([first], blocks)):
        yield from checker.check(*records)
