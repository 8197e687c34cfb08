"""Reading a ladder's ledger and what goes with it."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from upsilon.ladder.amendments import Amendment, unpack_amendment
from upsilon.ladder.entry import Entry, NamedEntry, unpack_entry
from upsilon.ladder.ladder import Ladder
from upsilon.store.connection import CHUNK, Conflict, Damaged, Store
from upsilon.store.keys import Key, Keys
from upsilon.store.packing import command_parts, pack_columns, pack_command
from upsilon.store.stored import WAY_OUT, Stored
from upsilon.store.transaction import replies
from upsilon.texts import Texts

Result = TypeVar("Result")
_PAGE_BYTES = 4 << 20
_SECONDS = 10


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
        self, tokens: Sequence[bytes], worker: bytes, ladder: Ladder[str], ids: Sequence[str], names: Sequence[str]
    ) -> dict[str, bytes]:
        """Adds the stored ones among these players to the roster, and returns the receipts of these ids."""
        keys, ids, missing = self.keys, Texts.of(ids), Texts.of(names)
        missing = missing[:0] if ladder.complete else missing.take(np.flatnonzero(ladder.roster.find(missing) < 0))
        asked = [(keys[key], fields) for key, fields in ((Key.IDS, ids), (Key.PLAYERS, missing)) if fields]
        parts = [part for key, fields in asked for part in command_parts("HMGET", key, *pack_columns(fields))]
        # Tokens are never reused, so if one of ours stands after the reading, nobody else has committed.
        parts += map(pack_command, [("GET", keys[Key.HOLD]), ("HGET", keys[Key.HEAD], "token")])

        async def send() -> list[Any]:
            async with self.store.connection(keys[Key.HEAD]) as connection, asyncio.timeout(_SECONDS):
                await connection.send_packed_command(b"".join(parts))
                return await replies(connection, len(asked) + 2)

        *found, holder, standing = await self.store.attempt(send)
        if holder not in (None, worker):
            raise Held
        if (standing or b"") not in tokens:
            raise Conflict
        if missing:
            stored = np.flatnonzero(np.fromiter(map(bool, found[-1]), bool, len(missing)))
            put_rows(ladder, missing.take(stored), list(filter(None, found[-1])))
            ladder.complete = len(ladder.roster.slot) == ladder.head.players
        return (
            {it: receipt for it, receipt in zip(ids, found[0], strict=True) if receipt} if ids and any(found[0]) else {}
        )

    async def load_everyone(self, ladder: Ladder[str]) -> None:
        if not ladder.complete:
            async for fields, rows in self.scan(Key.PLAYERS):
                names = Texts.of_values(fields)
                new = np.flatnonzero(ladder.roster.find(names) < 0)
                put_rows(ladder, names.take(new), [rows[index] for index in new.tolist()])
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
                    self._reader.prepare([self._token], self._worker, ladder, [], names[start : start + 4 * CHUNK])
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
