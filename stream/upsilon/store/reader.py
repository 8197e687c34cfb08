"""Reading a ladder's ledger and what goes with it."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from upsilon.ladder.amendments import Amendment, unpack_amendment
from upsilon.ladder.entry import Entry, NamedEntry, unpack_entry
from upsilon.ladder.ladder import Ladder
from upsilon.store.connection import CHUNK, Conflict, Damaged, Store, chunks, unpack
from upsilon.store.keys import Key, Keys
from upsilon.store.stored import WAY_OUT, Stored

Result = TypeVar("Result")
_PAGE_BYTES = 4 << 20


class Held(Exception):
    """Another worker has asked for the ladder to be left alone for a moment."""


class Line(NamedTuple):
    """An entry of one of our streams."""

    id: int
    token: bytes  # of the commit that wrote it
    packed: bytes


def put_rows(ladder: Ladder[str], names: Sequence[str], rows: Sequence[bytes]) -> None:
    if rows:
        if set(map(len, rows)) != {ladder.newcomer.nbytes}:
            raise Damaged(f"a player's row has the wrong size; {WAY_OUT}")
        ladder.roster.put(names, np.frombuffer(b"".join(rows), np.int64).reshape(len(rows), -1))


class Reader:
    def __init__(self, store: Store, keys: Keys) -> None:
        self.store, self.keys = store, keys

    async def stored(self) -> Stored:
        return await Stored.read(self.store, self.keys)

    async def prepare(
        self, token: bytes, worker: bytes, ladder: Ladder[str], ids: Sequence[str], names: Sequence[str]
    ) -> dict[str, bytes]:
        """Adds the stored ones among these players to the roster, and returns the receipts of these ids."""
        id_chunks, missing = chunks(ids), [] if ladder.complete else ladder.roster.missing(names)
        reply = await self.store.run(
            "prepare", self.keys.all[:5], token, worker, len(id_chunks), *id_chunks, *chunks(missing)
        )
        if isinstance(reply, bytes):
            raise Held if reply == b"held" else Conflict
        receipts, players = map(unpack, reply)
        put_rows(ladder, list(map(bytes.decode, players[::2])), players[1::2])
        ladder.complete = ladder.complete or len(ladder.roster.slot) == ladder.head.players
        return dict(zip(map(bytes.decode, receipts[::2]), receipts[1::2], strict=True))

    async def load_everyone(self, ladder: Ladder[str]) -> None:
        if not ladder.complete:
            async for names, rows in self.scan(Key.PLAYERS):
                new = {
                    name: row
                    for name, row in zip(map(bytes.decode, names), rows, strict=True)
                    if name not in ladder.roster.slot
                }
                put_rows(ladder, list(new), list(new.values()))
            ladder.complete = True

    async def scan(self, key: Key, *options: Any) -> AsyncIterator[tuple[list[bytes], list[bytes]]]:
        """A hash's fields and values, a page at a time. A field may come twice."""
        cursor = None
        while cursor != b"0":
            cursor, page = await self.store.call("HSCAN", self.keys[key], cursor or 0, "COUNT", CHUNK, *options)
            yield page[::2], page[1::2]

    async def values(self, key: Key, fields: Sequence[str | int]) -> list[bytes | None]:
        found = []
        for start in range(0, len(fields), CHUNK):
            found += await self.store.call("HMGET", self.keys[key], *fields[start : start + CHUNK])
        return found

    async def names(self, numbers: Sequence[int]) -> list[str | None]:
        return [name.decode() if name else None for name in await self.values(Key.NAMES, numbers)]

    async def named(self, entries: Sequence[Entry]) -> list[NamedEntry]:
        seated = [entry.players().tolist() for entry in entries]
        numbers = list(set().union(*seated))
        name_of = dict(zip(numbers, await self.names(numbers), strict=True))
        return [
            NamedEntry(entry, [name_of[number] for number in seats])
            for entry, seats in zip(entries, seated, strict=True)
        ]

    async def receipts(self, ids: Sequence[str]) -> dict[str, bytes]:
        return {match_id: found for match_id, found in zip(ids, await self.values(Key.IDS, ids), strict=True) if found}

    async def amendments(self) -> dict[int, Amendment]:
        return {
            int(position): unpack_amendment(packed)
            async for page in self.scan(Key.AMENDMENTS)
            for position, packed in zip(*page, strict=True)
        }

    async def amendments_at(self, positions: Sequence[int]) -> dict[int, Amendment]:
        found = zip(positions, await self.values(Key.AMENDMENTS, positions), strict=True)
        return {position: unpack_amendment(packed) for position, packed in found if packed}

    async def lines(self, key: Key, after: int, count: int, until: int | str = "+") -> list[Line]:
        return _lines(await self.store.call("XRANGE", self.keys[key], after + 1, until, "COUNT", count))

    async def latest_lines(self, key: Key, before: int | None, count: int) -> list[Line]:
        newest = "+" if before is None else before - 1
        return _lines(await self.store.call("XREVRANGE", self.keys[key], newest, "-", "COUNT", count))

    async def pages(self, after: int) -> AsyncIterator[list[Entry]]:
        """The ledger after a position. An entry holds one match or hundreds, so pages are sized as they come."""
        count = 64
        while lines := await self.lines(Key.LEDGER, after, count):
            yield [unpack_entry(line.packed) for line in lines]
            after, size = lines[-1].id, sum(len(line.packed) for line in lines)
            count = max(16, min(CHUNK, _PAGE_BYTES * len(lines) // size))

    async def entry_at(self, position: int) -> Entry | None:
        entries = [unpack_entry(line.packed) for line in await self.lines(Key.LEDGER, position - 1, 1)]
        return entries[0] if entries and entries[0].position <= position else None


def _lines(reply: list[Any]) -> list[Line]:
    return [Line(int(line_id[: line_id.index(b"-")]), *fields) for line_id, fields in reply]


class ThreadArchive:
    """A Reader for operations, which run in a thread so that other ladders keep moving."""

    def __init__(self, reader: Reader, stored: Stored, worker: bytes) -> None:
        self._reader, self._token, self._worker = reader, stored.token, worker
        self._loop = asyncio.get_running_loop()
        self.trimmed = stored.trimmed

    def _wait(self, reading: Coroutine[Any, Any, Result]) -> Result:
        return asyncio.run_coroutine_threadsafe(reading, self._loop).result()

    def load(self, ladder: Ladder[str], names: Sequence[str] | None = None) -> None:
        if names is None:
            self._wait(self._reader.load_everyone(ladder))
        elif not ladder.complete:
            for start in range(0, len(names), 4 * CHUNK):
                self._wait(
                    self._reader.prepare(self._token, self._worker, ladder, [], names[start : start + 4 * CHUNK])
                )

    def names(self, numbers: Sequence[int]) -> list[str | None]:
        return self._wait(self._reader.names(numbers))

    def receipts(self, ids: Sequence[str]) -> dict[str, bytes]:
        return self._wait(self._reader.receipts(ids))

    def entries(self, after: int) -> Iterator[Entry]:
        pages = self._reader.pages(after)

        async def turn() -> list[Entry]:
            return await anext(pages, [])

        while page := self._wait(turn()):
            yield from page

    def entry_at(self, position: int) -> Entry | None:
        return self._wait(self._reader.entry_at(position))

    def checkpoint(self, number: int) -> list[bytes]:
        key, blocks = self._reader.keys[Key.checkpoint(number)], list[bytes]()
        while page := self._wait(
            self._reader.store.call("LRANGE", key, len(blocks), len(blocks) + max(7, len(blocks) // 4))
        ):
            blocks += page
        return blocks

    def amendments(self) -> dict[int, Amendment]:
        return self._wait(self._reader.amendments())
