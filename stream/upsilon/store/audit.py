"""The audit: add up the stored rows, and hold them against the books and the leaderboard.

The ladder is not paused. Rows are read over some time, then each is brought up to one position by the ledger.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import NamedTuple

import numpy as np

from upsilon.answers import Audit
from upsilon.errors import NotFound, Unavailable
from upsilon.ladder.row import FRONT, RANKED
from upsilon.models.common.table import DAY, MICRO
from upsilon.store.connection import Conflict, Damaged, unpack
from upsilon.store.keys import Key
from upsilon.store.reader import Reader
from upsilon.store.stored import Stored

ACTIVE_DAYS = 30
_FAULTS_LISTED = 20
_ATTEMPTS = 5


class Scanned(NamedTuple):
    names: list[bytes]
    rows: np.ndarray  # of FRONT
    scores: np.ndarray  # NaN if off the leaderboard


async def scan_players(reader: Reader) -> AsyncIterator[Scanned]:
    cursor = None
    while cursor != b"0":
        cursor, packed = await reader.store.run("scan_players", reader.keys.all[:3], cursor or 0, FRONT.itemsize)
        names, rows, scores = unpack(packed)
        yield Scanned(names, np.frombuffer(rows, FRONT), np.array([float(score or "nan") for score in scores]))


async def audit(reader: Reader, ladder: str) -> Audit:
    """A fault is reported when two passes in a row find one: a pass that meets a whole-ladder change can miss rows."""
    failed = False
    for _ in range(_ATTEMPTS):
        try:
            verdict = await _one_pass(reader, ladder)
        except Conflict:
            continue
        except Damaged as damage:
            return Audit(ladder, False, 0, 0, {}, 0, 0, None, [str(damage)], 0, time.time())
        if verdict.ok or failed:
            return verdict
        failed = True
        await asyncio.sleep(0.05)
    raise Unavailable(f"ladder {ladder!r} was replaced, or Redis went back in time, during every pass of its audit")


async def _one_pass(reader: Reader, ladder: str) -> Audit:
    first = await reader.stored()
    if not first.head:
        raise NotFound(f"there is no ladder {ladder!r}")
    landmark = [line[:2] for line in await reader.lines(Key.LEDGER, first.position - 1, 1, first.position)]
    faults: list[str] = []
    pages = []
    async for names, rows, scores in scan_players(reader):
        pages.append(rows)
        wrong = np.where(rows["flags"] & RANKED, scores != rows["rating"], ~np.isnan(scores))
        for i in np.flatnonzero(wrong)[: _FAULTS_LISTED - len(faults)].tolist():
            row, board = (first.head.rules.start + value / MICRO for value in (rows["rating"][i], scores[i]))
            shown = "nothing" if np.isnan(board) else f"{board:.6f}"
            faults.append(f"{names[i].decode(errors='replace')!r} is rated {row:.6f}, but the leaderboard has {shown}")
    last = await reader.stored()
    scanned = np.concatenate(pages)
    rows = scanned[np.unique(scanned["number"], return_index=True)[1]]
    total = int(rows["rating"].sum()) + await _since_scanned(reader, rows, first, last)
    if not last.head or last.position < first.position or last.trimmed > first.rows_position:
        raise Conflict
    if landmark != [line[:2] for line in await reader.lines(Key.LEDGER, first.position - 1, 1, first.position)]:
        raise Conflict
    return verdict_of(ladder, last, rows, total, faults)


async def _since_scanned(reader: Reader, rows: np.ndarray, first: Stored, last: Stored) -> int:
    """What the ledger adds to these rows, sorted by number, up to the last position; and any player they miss."""
    total, missed = 0, dict[int, int]()
    numbers, seen_at = np.append(rows["number"], np.iinfo(np.uint32).max), np.append(rows["last"], 0)
    async for page in reader.pages(first.rows_position):
        for entry in page:
            if entry.position > last.position:
                return total + sum(missed.values())
            changes, players = entry.change_rows(), entry.players()
            index = np.searchsorted(numbers, players)
            found = numbers[index] == players
            later = entry.position + np.arange(len(changes)) > seen_at[index]
            total += int(changes["change"][found & later].sum())
            missed.update(
                zip(players[~found].tolist(), (changes["before"] + changes["change"])[~found].tolist(), strict=True)
            )
    return total + sum(missed.values())


def verdict_of(ladder: str, stored: Stored, rows: np.ndarray, total: int, faults: list[str]) -> Audit:
    head = stored.head
    assert head
    unexplained = total - sum(head.books.values())
    if unexplained:
        faults.insert(0, f"the ratings hold {unexplained / MICRO:+.6f} points that the books do not explain")
    if stored.players_stored != head.players:
        faults.append(f"{stored.players_stored:,} players are stored, and there should be {head.players:,}")
    if stored.board_size != head.ranked:
        faults.append(f"the leaderboard has {stored.board_size:,} players, and should have {head.ranked:,}")
    active = rows["rating"][(rows["flags"] & RANKED != 0) & ~(rows["at"] < head.now - ACTIVE_DAYS * DAY)]
    mean = head.rules.start + float(active.mean()) / MICRO if len(active) else None
    books = {cause: points / MICRO for cause, points in head.books.items() if points}
    return Audit(
        ladder,
        not faults,
        total / MICRO,
        unexplained / MICRO,
        books,
        head.players,
        len(active),
        mean,
        faults,
        stored.position,
        time.time(),
    )
