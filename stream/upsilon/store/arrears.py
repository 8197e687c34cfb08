"""Rows that are committed, but have yet to reach the players' hash and the leaderboard.

Setting a row and its place costs Redis ten times what appending the row to a log does. So while a large ladder is far
behind, each commit logs its rows, and the rows owed at the start of a round of commits are set in the course of it.
An active player is then set once for many matches. A row and its place are always set together.
"""

from collections import deque

import numpy as np

from upsilon.ladder.head import Head
from upsilon.ladder.journal import Journal
from upsilon.ladder.ladder import Ladder, touched
from upsilon.ladder.row import RANKED
from upsilon.store.keys import Key
from upsilon.store.reader import Reader
from upsilon.store.stored import Stored
from upsilon.store.writes import Writes
from upsilon.texts import Texts

_ROUND = 24
_LOGGED = 2 * _ROUND  # commits; a row waits for the next round, and then for its part of it
_ROWS_AT_ONCE = 4000
_FIELDS = "owed_position", "owed_offset"

_FEWEST_PLAYERS = 16_000  # with fewer, each commit sets most of the active ones anyway
_SHORTEST_LEDGER = 1_000_000  # matches; the audit must find in it what the rows lack


def suits_arrears(head: Head) -> bool:
    """A ladder that ages can change everyone in one step."""
    kept = head.rules.keep_matches or _SHORTEST_LEDGER
    return head.players > _FEWEST_PLAYERS and kept >= _SHORTEST_LEDGER and not head.rules.ages


class Arrears:
    def __init__(self) -> None:
        self._owed = np.zeros(0, bool)  # by slot
        self._starts: deque[tuple[int, int]] = deque(maxlen=_LOGGED)  # the first position and offset of each
        self._parts: list[np.ndarray] = []  # what is left of this round

    def __bool__(self) -> bool:
        return bool(self._starts)

    def postpone(self, writes: Writes, ladder: Ladder[str], journal: Journal, offset: int) -> None:
        """Takes the journal's rows out of it. Whoever is new, or joins or leaves the leaderboard, is still set now."""
        slots, journal.touched = touched(journal), []
        self._mark(ladder, slots, owed=True)
        people = ladder.roster.people_at(slots)
        urgent = (people["flags"] & RANKED != 0) != ladder.policies.on_board(people, ladder.head.swept)
        known = slots < (journal.born[0][0] if journal.born else len(ladder.roster))
        now = slots[urgent | ~known]
        self._owed[now] = False
        self._parts = self._parts or np.array_split(self._by_rating(ladder), _ROUND)
        due = self._parts.pop()
        due = due[self._owed[due]]
        self._owed[due] = False
        writes.add_players(ladder, np.concatenate([now, due]))
        # After that, which has changed their flags.
        slots = slots[known]
        names = Texts.of(ladder.roster.keys_at(slots)).lines()
        writes.add("RPUSH", Key.ARREARS, names, ladder.roster.rows.take(slots, 0).tobytes())
        writes.add("LTRIM", Key.ARREARS, -2 * _LOGGED, -1)
        self._starts.append((journal.entries[0].entry.position, offset))
        writes.set_fields(Key.HEAD, dict(zip(_FIELDS, self._starts[0], strict=True)))

    def settle(self, writes: Writes, ladder: Ladder[str], journal: Journal) -> None:
        """Sets all that is owed ahead of these writes, but for the journal's rows, which are not committed yet."""
        self._mark(ladder, touched(journal), owed=False)
        slots = self._by_rating(ladder)
        for start in range(0, len(slots), _ROWS_AT_ONCE):
            writes.aside.append(part := Writes())
            part.add_players(ladder, slots[start : start + _ROWS_AT_ONCE])
        writes.add("UNLINK", Key.ARREARS)
        writes.add("HDEL", Key.HEAD, *_FIELDS)
        self._owed[:] = False
        self._starts.clear()
        self._parts.clear()

    async def take_over(self, reader: Reader, ladder: Ladder[str], stored: Stored) -> None:
        """Loads the rows that another worker has left in the log."""
        key = reader.keys[Key.ARREARS]
        for start in range(0, 2 * _LOGGED, 2):
            names, rows = await reader.store.call("LRANGE", key, start, start + 1) or (b"", b"")
            if names:
                table = np.frombuffer(rows, np.int64).reshape(-1, len(ladder.newcomer))
                ladder.roster.put(names.decode().split("\n"), table)
        self._mark(ladder, np.arange(len(ladder.roster)), owed=True)
        self._starts.append((stored.owed_position, stored.owed_offset))

    def _by_rating(self, ladder: Ladder[str]) -> np.ndarray:
        """The owed slots. Within one stretch of the leaderboard, places take Redis little more than half as long."""
        slots = np.flatnonzero(self._owed)
        return slots[ladder.ratings[slots].argsort()]

    def _mark(self, ladder: Ladder[str], slots: np.ndarray, owed: bool) -> None:
        if lacking := len(ladder.roster.rows) - len(self._owed):
            self._owed = np.pad(self._owed, (0, lacking))
        self._owed[slots] = owed
