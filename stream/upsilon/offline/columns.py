"""The quick way from a table to a history, with no Python object for each row."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from upsilon.analysis.history import History, LateIds, names_in, screened
from upsilon.errors import Refusal
from upsilon.events import check_ids
from upsilon.files.chunks import Checker, Chunk, Problem
from upsilon.files.matches import MatchTable, check_all
from upsilon.files.tables.sheet import Sheet
from upsilon.ladder.arranging import arrange
from upsilon.models.common.table import MATCH, SEAT, TEAM, Table, kind_code, starts
from upsilon.numbering import hashes_of
from upsilon.texts import Texts

_PART_MATCHES = 32_768
_MOST_ROUNDS = 4


def history_of_sheet(
    whole: Sheet, new_checker: Callable[[], Checker], wanted: str | None, model: str | None
) -> tuple[History, list[Problem]] | None:
    """The rules are those of any file, put to a few witnesses and to each distinct name.

    None where that cannot settle it: with many kinds of bad match, several ladders, or ids for only some rows.
    """

    def checked(part: Sheet) -> list[Chunk]:
        return list(check_all(MatchTable(part, [], 0), new_checker()))

    sheet, problems = whole, list[Problem]()
    for _ in range(_MOST_ROUNDS):
        if not len(sheet) or (sheet.ids is not None and (sheet.ids == "").any()):
            return None
        sample = checked(sheet.witnesses())
        if not (found := [problem for chunk in sample for problem in chunk.problems]):
            break
        bad = np.isin(sheet.lines, [problem.line for problem in found])
        if bad.sum() > len(found):  # a JSON array may hold many rows on one line
            return None
        sheet, problems = sheet.take(np.flatnonzero(~bad)), problems + found
    ladders = {ladder for chunk in sample for ladder in chunk.ladders}
    if found or len(ladders | {wanted or min(ladders)}) > 1:
        return None
    table, fingerprints = _tabulate(sheet)
    names = names_in(table, sheet.names)
    try:
        check_ids(names, "a player id")
        if (given := sheet.ids) is not None:
            odd = given.filter(given.str.contains(r"[^ -~]"))
            check_ids([*odd, given[int(given.str.len_bytes().arg_max() or 0)]], "the match id")
    except Refusal:
        return None
    if given is None:  # generated ids never repeat
        ids = LateIds(lambda: [match_id for chunk in checked(whole) for match_id in chunk.flat.ids])
        hashes = np.arange(len(sheet))
    else:
        ids, hashes = (
            LateIds(given.to_list),
            hashes_of(Texts.of_lines(given.str.join("\n").item().encode(), len(given))),
        )
    kinds = {kind_code(kind): kind for kind in sheet.kinds.texts[1:]}
    history = screened(History(ids, names, kinds, table), fingerprints, hashes, sheet.lines.item, model)
    return replace(history, ladder=ladders.pop()), problems


def _tabulate(sheet: Sheet) -> tuple[Table, np.ndarray]:
    table = Table(np.empty(len(sheet), MATCH), np.empty(len(sheet.sizes), TEAM), np.empty(len(sheet.players), SEAT))
    first_team, first_seat = starts(sheet.team_counts), starts(sheet.sizes)
    names = Texts.of_values([name.encode(errors="replace") for name in sheet.names])
    kind_codes = np.array(list(map(kind_code, sheet.kinds.texts)))

    def fill(start: int) -> np.ndarray:
        rows = slice(start, min(start + _PART_MATCHES, len(sheet)))
        teams = slice(first_team[rows.start], first_team[rows.stop])
        seats = slice(first_seat[teams.start], first_seat[teams.stop])
        matches, players = table.matches[rows], sheet.players[seats]
        matches["teams"], matches["home"], matches["at"] = sheet.team_counts[rows], sheet.homes[rows], sheet.at[rows]
        matches["kind"] = kind_codes[sheet.kinds.codes[rows]]
        matches["weight"] = np.nan_to_num(sheet.weights[rows], nan=1)
        seated = names.take(players)
        by_team = sheet.sizes[teams].astype(np.int64), sheet.ranks[teams].astype(float), sheet.scores[teams].copy()
        by_seat = sheet.shares[seats].copy(), sheet.left[seats].astype(float)
        fingerprints = arrange(
            seated.data, seated.spans, *by_team, *by_seat, matches, table.teams[teams], table.seats[seats]
        )
        table.seats["player"][seats] = players[table.seats["player"][seats]]
        return fingerprints

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return table, np.concatenate(list(threads.map(fill, range(0, len(sheet), _PART_MATCHES))))
