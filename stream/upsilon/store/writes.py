"""The writes that make up a commit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from upsilon.ladder.entry import pack_entry
from upsilon.ladder.journal import Journal
from upsilon.ladder.ladder import Ladder, touched
from upsilon.ladder.row import GONE, RANKED
from upsilon.store.connection import Store
from upsilon.store.keys import Key, Keys
from upsilon.store.packing import pack_columns
from upsilon.store.transaction import Transaction
from upsilon.texts import Texts

SEASON_PAGE = 1000
# Rewriting more players than this would block readers too long, so a whole ladder is written aside and renamed.
_ROWS_AT_ONCE = 8000


@dataclass
class Writes(Transaction):
    aside: list[Transaction] = field(default_factory=list)  # commits to make first, which change nothing that counts

    def take_from(self, source: Keys, token: bytes) -> None:
        """Lets the writes name a rebuild's keys too, numbered on from the ladder's own, if it is still at `token`."""
        self.source = source, token

    def add_many(self, command: str, key: int, values: Sequence[Any]) -> None:
        if values:
            self.writes.append((command, key, tuple(values), 0))

    def set_fields(self, key: Key, fields: dict[Any, Any]) -> None:
        self.add_many("HSET", key, list(chain.from_iterable(fields.items())))

    def replace(self, key: Key, source: int) -> None:
        self.add("UNLINK", key)  # frees in the background, which RENAME would not
        self.add("RENAME", source, key)

    async def commit(self, store: Store, keys: Keys, expected: bytes) -> None:
        for part in self.aside:
            await part.commit(store, keys, expected)
            expected = part.token
        await super().commit(store, keys, expected)

    def add_journal(self, ladder: Ladder[str], journal: Journal) -> None:
        self.add_many("HDEL", Key.PLAYERS, journal.dropped_names)
        self.add_many("ZREM", Key.BOARD, journal.dropped_names)
        self.add_many("HDEL", Key.NAMES, journal.dropped_numbers)
        if journal.touched:
            self.add_players(ladder, touched(journal))
        for slots in journal.born:
            numbers = Texts.of_numbers(ladder.roster.people["number"][slots])
            self.add_packed("HSET", Key.NAMES, *pack_columns(numbers, _names(ladder, slots)))
        for ids, receipts in journal.rated:
            self.add_packed("HSET", Key.IDS, *pack_columns(ids, Texts.of_rows(receipts)))
        self.set_fields(Key.IDS, dict(zip(journal.ids, journal.receipts, strict=True)))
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
            for page, start in enumerate(range(0, len(board), SEASON_PAGE)):
                self.add("HSET", Key.SEASONS, f"{season}:{page}", board[start : start + SEASON_PAGE].tobytes())
            self.add("HSET", Key.SEASONS, season, len(board))

    def add_players(self, ladder: Ladder[str], slots: np.ndarray) -> None:
        was_ranked = ladder.rank(slots)
        flags = ladder.roster.people["flags"][slots]
        if flags.max(initial=0) >= GONE:
            present = flags & GONE == 0
            slots, was_ranked, flags = slots[present], was_ranked[present], flags[present]
        if len(slots) > _ROWS_AT_ONCE * 4 and len(slots) == ladder.head.players:
            self.aside += (parts := [Transaction() for _ in range(len(slots) // _ROWS_AT_ONCE)])
            parts[0].add("UNLINK", Key.NEXT_PLAYERS)
            parts[0].add("UNLINK", Key.NEXT_BOARD)
            for transaction, part in zip(parts, np.array_split(slots, len(parts)), strict=True):
                _add_rows(transaction, ladder, part, Key.NEXT_PLAYERS, Key.NEXT_BOARD)
            self.replace(Key.PLAYERS, Key.NEXT_PLAYERS)
            self.replace(Key.BOARD, Key.NEXT_BOARD)
        elif len(slots):
            _add_rows(self, ladder, slots, Key.PLAYERS, Key.BOARD)
            if len(leaving := slots[was_ranked & (flags & RANKED == 0)]):
                self.add_packed("ZREM", Key.BOARD, *pack_columns(_names(ladder, leaving)))


def _add_rows(transaction: Transaction, ladder: Ladder[str], slots: np.ndarray, players: Key, board: Key) -> None:
    # In order of rating, each insertion finds the sorted set's nodes still in the processor's cache.
    slots = slots[ladder.ratings[slots].argsort()]
    names, rows = _names(ladder, slots), Texts.of_rows(ladder.roster.rows.take(slots, 0))
    transaction.add_packed("HSET", players, *pack_columns(names, rows))
    ranked = ladder.roster.people["flags"][slots] & RANKED != 0
    if not ranked.all():
        names = _names(ladder, slots := slots[ranked])
    transaction.add_packed("ZADD", board, *pack_columns(Texts.of_numbers(ladder.ratings[slots]), names))


def _names(ladder: Ladder[str], slots: np.ndarray) -> Texts:
    return Texts.of(ladder.roster.keys_at(slots))
