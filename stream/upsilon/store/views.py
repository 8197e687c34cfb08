"""Players and leaderboards, each read together with the ladder's head at one moment."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from upsilon.errors import NotFound
from upsilon.events import check_ladder_name
from upsilon.ladder.head import Head
from upsilon.ladder.row import STANDING
from upsilon.store.connection import CHUNK, Store, pack, unpack
from upsilon.store.keys import Key
from upsilon.store.reader import Reader
from upsilon.store.stored import open_head
from upsilon.store.writes import SEASON_PAGE

PAGE = 1000  # players a call, which keeps Redis for a few milliseconds at most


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
        self._asked: dict[tuple[str, bool], list[tuple[Sequence[str], asyncio.Future[Rows]]]] = {}
        self._reading: set[asyncio.Task[None]] = set()

    def reader(self, ladder: str) -> Reader:
        check_ladder_name(ladder)
        return Reader(self._store, self._store.keyspace.ladder(ladder))

    async def look_up(self, ladder: str, names: Sequence[str], ranks: bool = True) -> Rows:
        """Small lookups that come in together share one call to Redis, which costs more than the rest of each."""
        if len(names) > PAGE // 50:
            return await self._look_up_many(ladder, list(names), ranks)
        if (ladder, ranks) not in self._asked or len(self._asked[ladder, ranks]) >= 50:
            asked = self._asked[ladder, ranks] = []
            self._reading.add(task := asyncio.create_task(self._answer(ladder, ranks, asked)))
            task.add_done_callback(self._reading.discard)
        answer: asyncio.Future[Rows] = asyncio.get_running_loop().create_future()
        self._asked[ladder, ranks].append((names, answer))
        return await answer

    async def _answer(self, ladder: str, ranks: bool, asked: list[tuple[Sequence[str], asyncio.Future[Rows]]]) -> None:
        if self._asked[ladder, ranks] is asked:
            del self._asked[ladder, ranks]
        try:
            head, names, rows, places = await self._read(ladder, [name for own, _ in asked for name in own], ranks)
        except Exception as error:
            for _, answer in asked:
                if not answer.done():
                    answer.set_exception(error)
            return
        start = 0
        for own, answer in asked:
            part = slice(start, start := start + len(own))
            if not answer.done():
                answer.set_result(Rows(head, names[part], rows[part], places[part]))

    async def _look_up_many(self, ladder: str, names: list[str], ranks: bool) -> Rows:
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
