"""Reading matches in any of their forms."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from upsilon.files.chunks import Checker, Chunk, Problem
from upsilon.files.json_text import Records
from upsilon.files.opening import name_of
from upsilon.files.options import ReadOptions
from upsilon.files.sources import Source, Tabular, is_path, open_source
from upsilon.files.tables.headings import Roles, match_roles

if TYPE_CHECKING:
    from upsilon.files.tables.sheet import Sheet


class MatchTable(NamedTuple):
    """The rows that could be read. They have yet to meet the rules of a match."""

    sheet: "Sheet"
    problems: list[Problem]
    bytes_read: int


def read_matches(source: Source, options: ReadOptions | None = None) -> Iterator[Chunk]:
    """The matches of a file, or of standard input for "-", in the order in which to rate them.

    A row that cannot be read is one of a chunk's problems. A file that cannot be read at all raises Refusal.
    """
    options = options or ReadOptions()
    checker = Checker(options, default_ladder(source))
    yield from check_all(open_matches(source, options), checker)


def default_ladder(source: Source) -> str | None:
    return name_of(source) if is_path(source) else None


def open_matches(source: Source, options: ReadOptions) -> Iterator[Records] | MatchTable:
    def recognise(headings: Sequence[str]) -> Roles | None:
        return match_roles(headings, options.columns)

    opened = open_source(source, options, recognise)
    if not isinstance(opened, Tabular):
        return opened
    from upsilon.files.tables.cells import Cells
    from upsilon.files.tables.pairs import read_pairs
    from upsilon.files.tables.participants import read_participants

    cells = Cells(opened.grid, options, opened.is_typed)
    sheet = read_participants(cells) if "player" in cells else read_pairs(cells)
    return MatchTable(sheet, cells.problems(), opened.bytes_read)


def check_all(opened: Iterator[Records] | MatchTable, checker: Checker) -> Iterator[Chunk]:
    if not isinstance(opened, MatchTable):
        for records in opened:
            yield from checker.check(*records)
        return
    sheet, problems, unread = opened
    yield next(checker.check([], [], 0 if len(sheet) else unread))._replace(problems=problems)
    remaining = len(sheet)
    for payloads, lines in sheet.events(checker.ladder):
        share = unread * len(lines) // remaining
        remaining, unread = remaining - len(lines), unread - share
        yield from checker.check(payloads, lines, share)
