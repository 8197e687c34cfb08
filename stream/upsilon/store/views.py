"""Players and leaderboards, each read together with the ladder's head at one moment."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from upsilon.errors import NotFound
from upsilon.events import check_ladder_name
from upsilon.ladder.head import Head
from upsilon.ladder.row import STANDING
from upsilon.sharing import Sharing
from upsilon.store.connection import CHUNK, Store, pack, unpack
from upsilon.store.keys import Key
from upsilon.store.reader import Reader
from upsilon.store.stored import open_head
from upsilon.store.writes import SEASON_PAGE

PAGE = 1000  # players a call, which keeps Redis for a few milliseconds at most
FEW = 20  # players that may share a call with those of other callers


class Rows(NamedTuple):
    head: Head
    names: list[str]
    rows: list[bytes]  # false for an unknown player
    ranks: list[int | None]


def no_ladder(ladder: str) -> NotFound:
    return NotFound(f"there is no ladder {ladder!r}")


class Views:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._sharing = Sharing(self._look_up_all)

    def reader(self, ladder: str) -> Reader:
        check_ladder_name(ladder)
        return Reader(self._store, self._store.keyspace.ladder(ladder))

    async def look_up(self, ladder: str, names: Sequence[str], ranks: bool = True) -> Rows:
        """Small lookups that come in together share one call to Redis, which costs more than the rest of each."""
        if len(names) > FEW:
            return await self.look_up_many(ladder, list(names), ranks)
        return await self._sharing.ask((ladder, ranks), names)

    async def _look_up_all(self, of: tuple[str, bool], asked: list[Sequence[str]]) -> list[Rows]:
        head, names, rows, places = await self._read(of[0], [name for own in asked for name in own], of[1])
        parts = map(slice, ends := [0, *accumulate(map(len, asked))], ends[1:])
        return [Rows(head, names[part], rows[part], places[part]) for part in parts]

    async def look_up_many(self, ladder: str, names: list[str], ranks: bool) -> Rows:
        """In several calls, so that others get a turn. They start again if the rows change shape meanwhile."""
        while True:
            parts = [await self._read(ladder, names[at : at + PAGE], ranks) for at in range(0, len(names), PAGE)]
            if all(part.head.rules == parts[0].head.rules for part in parts):
                rows, places = [row for it in parts for row in it.rows], [rank for it in parts for rank in it.ranks]
                return Rows(parts[-1].head, names, rows, places)

    async def _read(self, ladder: str, names: list[str], ranks: bool) -> Rows:
        reply = await self._store.run("look_up", self.reader(ladder).keys.all[:3], int(ranks), pack(names))
        if not reply:
            raise no_ladder(ladder)
        stored_format, head, rows, above = unpack(reply)
        places = [None if count is False else count + 1 for count in above]
        return Rows(open_head(stored_format, head), names, rows, places)

    async def board(self, ladder: str, first: int, count: int, near: str = "") -> Rows:
        """`count` players from index `first`, which counts from the top, or from the player `near`."""
        reply = await self._store.run("read_board", self.reader(ladder).keys.all[:3], first, count, near)
        if not reply:
            raise no_ladder(ladder)
        stored_format, head, first, above, names, rows, scores = unpack(reply)
        ranks: list[int | None] = [above + 1] * len(names)
        for i in range(1, len(names)):
            ranks[i] = ranks[i - 1] if scores[i] == scores[i - 1] else first + i + 1
        return Rows(open_head(stored_format, head), list(map(bytes.decode, names)), rows, ranks)

    async def count_from(self, ladder: str, ratings: Sequence[int]) -> list[int]:
        """How many on the leaderboard have each of these centred ratings, or more."""
        board = self.reader(ladder).keys[Key.BOARD]
        return await self._store.call_each([("ZCOUNT", board, rating, "+inf") for rating in ratings])

    async def search(self, ladder: str, text: str, limit: int) -> list[str]:
        """The player of that id, and others whose ids hold the text in either case, among the first half million."""
        pattern = "".join(
            f"[{c.lower()}{c.upper()}]" if c.isascii() and c.isalpha() else f"\\{c}" if c in "*?[]\\" else c
            for c in text
        )
        found, calls = {text: None}, 0
        async for names, _ in self.reader(ladder).scan(Key.PLAYERS, "MATCH", f"*{pattern}*"):
            found |= dict.fromkeys(map(bytes.decode, names))
            if len(found) > limit or (calls := calls + 1) * CHUNK >= 500_000:
                break
        return list(found)[: limit + 1]

    async def season(self, ladder: str, season: int, first: int, count: int) -> tuple[np.ndarray, int]:
        """Part of a past season's leaderboard, as rows of STANDING, and its size."""
        pages = range(first // SEASON_PAGE, (first + count) // SEASON_PAGE + 1)
        size, *packed = await self.reader(ladder).values(Key.SEASONS, [season, *(f"{season}:{page}" for page in pages)])
        if size is None:
            raise NotFound(f"ladder {ladder!r} has no finished season {season}")
        return np.frombuffer(b"".join(filter(None, packed)), STANDING)[first % SEASON_PAGE :][:count], int(size)
