"""The writes that make up a commit, and the commit itself."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from upsilon.ladder.entry import pack_entry
from upsilon.ladder.journal import Journal
from upsilon.ladder.ladder import Ladder, distinct
from upsilon.ladder.row import GONE, RANKED
from upsilon.store.connection import CHUNK, Conflict, Store, new_token, pack
from upsilon.store.keys import Key, Keys

SEASON_PAGE = 1000
# Rewriting more players than this would block readers too long, so a whole ladder is written aside and renamed.
_ROWS_AT_ONCE = 8000


class Writes:
    def __init__(self) -> None:
        self.token = new_token()
        self.packed: list[bytes] = []
        self.aside: list[list[bytes]] = []  # commits to make first, which no reader sees
        self._source_keys: list[bytes] = []
        self._source_token = b""

    def take_from(self, source: Keys, token: bytes) -> None:
        """Lets the writes name a rebuild's keys too, numbered on from the ladder's own, if it is still at `token`."""
        self._source_keys, self._source_token = source.all, token

    def add(self, command: str, key: int, *arguments: Any) -> None:
        self.packed.append(pack([command, key, *arguments]))

    def add_many(self, command: str, key: int, values: list[Any]) -> None:
        self.packed += _packed(command, key, values)

    def set_fields(self, key: Key, fields: dict[Any, Any]) -> None:
        self.add_many("HSET", key, _interleave(list(fields), list(fields.values())))

    def replace(self, key: Key, source: int) -> None:
        self.add("UNLINK", key)  # frees in the background, which RENAME would not
        self.add("RENAME", source, key)

    async def commit(self, store: Store, keys: Keys, expected: bytes) -> None:
        for packed in [*self.aside, self.packed]:
            token = self.token if packed is self.packed else new_token()
            reply = await store.run(
                "commit", keys.all + self._source_keys, expected, token, self._source_token, *packed
            )
            if reply != b"committed":
                raise Conflict
            expected = token

    def add_journal(self, ladder: Ladder[str], journal: Journal) -> None:
        self.add_many("HDEL", Key.PLAYERS, journal.dropped_names)
        self.add_many("ZREM", Key.BOARD, journal.dropped_names)
        self.add_many("HDEL", Key.NAMES, journal.dropped_numbers)
        if journal.touched:
            self._add_players(ladder, distinct(np.concatenate(journal.touched)))
        for slots in journal.born:
            self.add_many(
                "HSET", Key.NAMES, _interleave(ladder.roster.people["number"][slots].tolist(), _names(ladder, slots))
            )
        self.add_many("HSET", Key.IDS, _interleave(journal.ids, journal.receipts))
        for entry, _ in journal.entries:
            self.add("XADD", Key.LEDGER, f"{entry.end}-0", self.token, pack_entry(entry))
        for number, head in journal.checkpoint_heads.items():
            self.add("UNLINK", Key.checkpoint(number))
            self.add("RPUSH", Key.checkpoint(number), head)
        for number, blocks in journal.checkpoint_rows.items():
            self.add_many("RPUSH", Key.checkpoint(number), blocks)
        if journal.amendments:
            self.set_fields(Key.AMENDMENTS, {at: msgspec.msgpack.encode(it) for at, it in journal.amendments.items()})
        for season, board in journal.seasons.items():
            pages = range(0, len(board), SEASON_PAGE)
            self.set_fields(
                Key.SEASONS, {f"{season}:{at // SEASON_PAGE}": board[at : at + SEASON_PAGE].tobytes() for at in pages}
            )
            self.add("HSET", Key.SEASONS, season, len(board))

    def _add_players(self, ladder: Ladder[str], slots: np.ndarray) -> None:
        was_ranked = ladder.rank(slots)
        present = ladder.roster.people["flags"][slots] & GONE == 0
        slots, was_ranked = slots[present], was_ranked[present]
        if len(slots) > _ROWS_AT_ONCE * 4 and len(slots) == ladder.head.players:
            self.aside.append([pack(["UNLINK", Key.NEXT_PLAYERS]), pack(["UNLINK", Key.NEXT_BOARD])])
            for part in np.array_split(slots, len(slots) // _ROWS_AT_ONCE):
                self.aside.append(_rows(ladder, part, Key.NEXT_PLAYERS, Key.NEXT_BOARD))
            self.replace(Key.PLAYERS, Key.NEXT_PLAYERS)
            self.replace(Key.BOARD, Key.NEXT_BOARD)
        else:
            self.packed += _rows(ladder, slots, Key.PLAYERS, Key.BOARD)
            self.add_many(
                "ZREM",
                Key.BOARD,
                _names(ladder, slots[was_ranked & (ladder.roster.people["flags"][slots] & RANKED == 0)]),
            )


def _rows(ladder: Ladder[str], slots: np.ndarray, players: Key, board: Key) -> list[bytes]:
    # In order of rating, each insertion finds the sorted set's nodes still in the processor's cache.
    slots = slots[np.argsort(ladder.ratings[slots])]
    rows, names = ladder.roster.rows[slots], _names(ladder, slots)
    packed = _packed("HSET", players, _interleave(names, rows.view(f"V{rows.strides[0]}").ravel().tolist()))
    ranked = ladder.roster.people["flags"][slots] & RANKED != 0
    if not ranked.all():
        rows, names = rows[ranked], _names(ladder, slots[ranked])
    return packed + _packed("ZADD", board, _interleave(ladder.published.ratings(rows).tolist(), names))


def _names(ladder: Ladder[str], slots: np.ndarray) -> list[str]:
    return list(map(ladder.roster.keys.__getitem__, slots.tolist()))


def _packed(command: str, key: int, values: list[Any]) -> list[bytes]:
    return [pack([command, key, *values[start : start + CHUNK]]) for start in range(0, len(values), CHUNK)]


def _interleave(first: Sequence[Any], second: Sequence[Any]) -> list[Any]:
    both: list[Any] = [None] * (2 * len(first))
    both[::2], both[1::2] = first, second
    return both
