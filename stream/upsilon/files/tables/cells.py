"""The columns of a grid as arrays, and what is wrong with which row."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import polars as pl

from upsilon.errors import Refusal
from upsilon.files.chunks import Problem
from upsilon.files.guard import unguarded
from upsilon.files.options import ReadOptions
from upsilon.files.tables.dates import Doubt, date_parser
from upsilon.files.tables.grid import LIST_SEPARATOR, Grid
from upsilon.files.tables.numbers import flag, number_parser

Parser = Callable[[str], float]
_LONGEST_VALUE = 200  # no date or number is longer, and patterns can be slow to fail on long text


class Coded(NamedTuple):
    """A column as its distinct texts and each row's index into them. The first text is the empty one."""

    texts: list[str]
    codes: np.ndarray

    def take(self, rows: np.ndarray) -> "Coded":
        return Coded(self.texts, self.codes[rows])


def coded(column: pl.Series, tidy: Callable[[str], str]) -> Coded:
    column = column.fill_null("")
    distinct = column.unique(maintain_order=True)
    numbers = defaultdict(count(1).__next__, {"": 0})
    merged = np.fromiter(map(numbers.__getitem__, map(tidy, distinct.to_list())), np.int32, len(distinct))
    return Coded(list(numbers), merged[column.cast(pl.Enum(distinct)).to_physical().to_numpy()])


class Cells:
    """A role that no column has reads as blank, and a blank number is NaN."""

    def __init__(self, grid: Grid, options: ReadOptions, is_typed: bool) -> None:
        self._tidy: Callable[[str], str] = str if is_typed else unguarded
        self.grid, self.options, self.count = grid, options, len(grid.cells)
        self.faults: dict[int, str] = {}
        if grid.cells.width > len(grid.headings):
            spilt = grid.cells.to_series(-1).str.strip_chars().fill_null("") != ""
            self.fault(spilt.to_numpy(), f"the row has more cells than the {len(grid.headings)} headings")

    def __contains__(self, role: str) -> bool:
        return role in self.grid.roles

    def heading(self, role: str) -> str:
        return self.grid.headings[self.grid.roles[role][0]].strip()

    def column(self, role: str) -> pl.Series:
        return self.grid.cells.to_series(self.grid.roles[role][0])

    def fault(self, rows: np.ndarray, cause: str, role: str | None = None) -> None:
        """Marks the rows that are true. With a role, the cause follows that column's heading and cell."""
        if not len(marked := np.flatnonzero(rows)):
            return
        texts = self.column(role).gather(marked).fill_null("").to_list() if role else [""] * len(marked)
        for row, text in zip(marked.tolist(), texts, strict=True):
            if row not in self.faults:
                cell = f"{text.strip()[:60]!r} {cause}" if text.strip() else "is empty"
                self.faults[row] = f"{self.heading(role)} {cell}" if role else cause

    def problems(self) -> list[Problem]:
        """Empty rows and repeats of the headings are at fault too, but nothing is lost with them."""
        rows, headings = list(self.faults), [heading.strip() for heading in self.grid.headings]
        problems = list(self.grid.problems)
        for row, cells in zip(rows, self.grid.cells[rows].fill_null("").iter_rows() if rows else [], strict=True):
            if "".join(cells).strip() and [cell.strip() for cell in cells[: len(headings)]] != headings:
                text = self.grid.separator.join(cells).rstrip(self.grid.separator)
                problems.append(Problem(int(self.grid.lines[row]), self.faults[row], text))
        return sorted(problems)

    def sound(self) -> np.ndarray:
        rows = np.ones(self.count, bool)
        rows[list(self.faults)] = False
        return rows

    def texts(self, role: str, tidy: Callable[[str], str] | None = None) -> Coded:
        if role not in self:
            return Coded([""], np.zeros(self.count, np.int32))
        return coded(self.column(role), tidy or self._tidy)

    def ids(self) -> pl.Series | None:
        """Nearly all are distinct, so only the few that may need it are tidied in Python."""
        if "id" not in self:
            return None
        ids = self.column("id").fill_null("")
        untidy = ids.str.contains(r"[^!-&(-~]").arg_true()
        return ids.scatter(untidy, list(map(self._tidy, ids.gather(untidy)))) if len(untidy) else ids

    def parsed(self, role: str, parser_for: Callable[[Sequence[str]], Parser], complaint: str) -> np.ndarray:
        if role not in self:
            return np.broadcast_to(np.nan, self.count)
        texts, codes = self.texts(role, str.strip)
        try:
            parse = parser_for(texts[1:])
        except Doubt as doubt:
            line = self.grid.lines[np.argmax(codes == texts.index(doubt.text))]
            raise Refusal(f"line {line}: {self.heading(role)} {doubt.text!r} {doubt}") from None
        values, unread = np.full(len(texts), np.nan), np.zeros(len(texts), bool)
        for code in range(1, len(texts)):
            try:
                if len(texts[code]) > _LONGEST_VALUE:
                    raise ValueError
                values[code] = parse(texts[code])
            except (ValueError, OverflowError):
                unread[code] = True
        if unread.any():
            self.fault(unread[codes], complaint, role)
        return values[codes]

    def numbers(self, role: str) -> np.ndarray:
        decimal, separator = self.options.decimal, self.grid.separator
        return self.parsed(role, lambda texts: number_parser(texts, decimal, separator), "is not a number")

    def dates(self, role: str) -> np.ndarray:
        complaint = "is not a date; its format can be given with --dates"
        return self.parsed(role, lambda texts: date_parser(texts, self.options.dates), complaint)

    def flags(self, role: str) -> np.ndarray:
        return self.parsed(role, lambda _: flag, "is neither yes nor no") == 1

    def players(self, roles: Sequence[str]) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The distinct names; each row's players, role by role, as indexes into them; and how many those are."""
        grid = self.grid
        columns = [column for role in roles for column in grid.roles[role]]
        texts, codes = coded(pl.concat([grid.cells.to_series(column) for column in columns]), self._tidy)
        codes = codes.reshape(len(columns), self.count).T
        separator = self.options.team_separator or LIST_SEPARATOR
        names, players, sizes = _members(texts, codes.ravel(), separator)
        firsts = np.cumsum([0, *(len(grid.roles[role]) for role in roles[:-1])])
        sizes = sizes.reshape(codes.shape)
        sizes = np.add.reduceat(sizes, firsts, axis=1) if len(columns) > len(roles) else sizes
        for index, role in enumerate(roles):
            self.fault(sizes[:, index] == 0, "names nobody", role)
        if all(heading in texts for heading in map(self.heading, roles)):
            repeats = codes[:, firsts] == [texts.index(self.heading(role)) for role in roles]
            self.fault(repeats.all(axis=1), "the row repeats the headings")
        return names, players, sizes


def _members(texts: list[str], codes: np.ndarray, separator: str) -> tuple[list[str], np.ndarray, np.ndarray]:
    if separator not in (joined := "\n".join(texts)) and LIST_SEPARATOR not in joined:
        return texts[1:], codes[codes > 0] - 1, (codes > 0).astype(np.int32)
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    parts = (text.replace(separator, LIST_SEPARATOR).split(LIST_SEPARATOR) for text in texts)
    teams = [[numbers[name] for name in map(str.strip, team) if name] for team in parts]
    sizes = np.array(list(map(len, teams)))
    members = np.array([member for team in teams for member in team], np.int32)
    return list(numbers), members[runs(sizes, codes)], sizes[codes]


def runs(sizes: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Of runs with these sizes laid end to end, the indexes of the items in the chosen runs."""
    lengths = sizes[chosen]
    shifts = (np.cumsum(sizes) - sizes)[chosen] - (np.cumsum(lengths) - lengths)
    return np.repeat(shifts, lengths) + np.arange(lengths.sum())
