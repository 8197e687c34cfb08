"""Reading the ledger for users: a player's changes, single matches, and pages of either."""

import asyncio
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from msgspec.structs import replace

from upsilon.answers import Change, MatchPage, RatedMatch
from upsilon.ladder.amendments import Amendment, Corrected, Overlay, Voided
from upsilon.ladder.entry import Entry, NamedEntry, unpack_entry
from upsilon.ladder.explaining import Explained, as_event
from upsilon.ladder.policies import counted
from upsilon.ladder.receipts import position_in
from upsilon.ladder.row import PLAYER
from upsilon.store.keys import Key
from upsilon.store.reader import Reader

_CHANGES_A_PAGE = 1000
_CHANGES_A_TURN = 16  # explained before other requests get the event loop


async def _changes(explained: Explained, seats: range, amendments: dict[int, Amendment]) -> list[Change]:
    changes = []
    for seat in seats:
        changes.append(explained.change(seat, amendments))
        if (explained.entry.position + seat) % _CHANGES_A_TURN == 0:
            await asyncio.sleep(0)
    return changes


class History:
    def __init__(self, reader: Reader, ladder: str, start: float) -> None:
        self._reader, self._ladder, self._start = reader, ladder, start

    async def _explain(self, entries: Sequence[Entry]) -> list[Explained]:
        return [Explained(named, self._start) for named in await self._reader.named(entries)]

    async def _around(self, entry: Entry, position: int) -> tuple[Explained, int]:
        """The entry with only the names that one change needs, and the change's seat."""
        names: list[str | None] = [None] * len(entry.players())
        explained, seat = Explained(NamedEntry(entry, names), self._start), position - entry.position
        seats = explained.seats_of(explained.match_of(seat)) if explained.ids else range(seat, seat + 1)
        names[seats.start : seats.stop] = await self._reader.names(entry.players()[seats.start : seats.stop].tolist())
        return explained, seat

    async def of_player(self, number: int, position: int, limit: int) -> tuple[list[Change], int | None]:
        """Follows a player's chain back from a position. Also returns where it would go on."""
        found: list[tuple[Explained, int]] = []
        entry = None
        while position and len(found) < limit:
            entry = entry if entry and entry.position <= position else await self._reader.entry_at(position)
            if not entry or entry.players()[position - entry.position :][:1].tolist() != [number]:
                position = 0
                break
            found.append(await self._around(entry, position))
            position = int(entry.change_rows()["previous"][position - entry.position])
        amendments = await self._reader.amendments_at([it.positions[it.match_of(seat)] for it, seat in found if it.ids])
        return [explained.change(seat, amendments) for explained, seat in found], position or None

    async def match(self, match_id: str) -> RatedMatch | None:
        position = position_in((await self._reader.receipts([match_id])).get(match_id, b""))
        if not position or not (entry := await self._reader.entry_at(position)):
            return None
        explained, seat = await self._around(entry, position)
        amendment = (await self._reader.amendments_at([position])).get(position)
        match = explained.match(explained.match_of(seat), amendment)
        match.event = as_event(match, self._ladder)
        if isinstance(amendment, Corrected):
            match.correction = as_event((await self._explain([amendment.entry]))[0].match(0), self._ladder)
        return match

    async def some_players(self, cursor: str) -> tuple[list[str], str | None]:
        """A page of those who have a rating of their own, and the cursor of the next."""
        after, page = await self._reader.store.call("HSCAN", self._reader.keys[Key.PLAYERS], cursor, "COUNT", 1000)
        rows = b"".join(row[: PLAYER.itemsize].ljust(PLAYER.itemsize, b"\0") for row in page[1::2])
        names = compress(page[::2], counted(np.frombuffer(rows, PLAYER)).tolist())
        return [name.decode() for name in names], None if after == b"0" else after.decode()

    async def changes_of(self, ids: Sequence[str]) -> list[Change]:
        positions = sorted(filter(None, map(position_in, (await self._reader.receipts(ids)).values())))
        amendments, changes, explained = await self._reader.amendments_at(positions), [], None
        for position in positions:
            if not explained or explained.entry.end < position:
                if not (entry := await self._reader.entry_at(position)):
                    continue
                (explained,) = await self._explain([entry])
            seats = explained.seats_of(explained.match_of(position - explained.entry.position))
            changes += await _changes(explained, seats, amendments)
        return changes

    async def _page(self, after: int) -> list[Entry]:
        entries: list[Entry] = []
        size, count = 0, 1
        while size < _CHANGES_A_PAGE and (lines := await self._reader.lines(Key.LEDGER, after, count)):
            for line in lines:
                if size < _CHANGES_A_PAGE:
                    entries.append(entry := unpack_entry(line.packed))
                    size, after = size + entry.end - entry.position + 1, line.id
            count = min(4 * count, 128)
        return entries

    async def _amendments_in(self, page: list[Explained]) -> dict[int, Amendment]:
        return await self._reader.amendments_at([position for explained in page for position in explained.positions])

    async def changes_after(self, after: int) -> tuple[list[Change], int | None]:
        page = await self._explain(await self._page(after))
        amendments = await self._amendments_in(page)
        changes = [one for it in page for one in await _changes(it, range(len(it.entry.players())), amendments)]
        return [change for change in changes if change.position > after], page[-1].entry.end if page else None

    async def events_after(self, after: int) -> MatchPage:
        """The matches that count, in the order in which they do."""
        entries, overlay = await self._page(after), Overlay(await self._reader.amendments())
        page = MatchPage([], entries[-1].end if entries else None, trimmed=bool((await self._reader.stored()).trimmed))

        async def events_in(entries: list[Entry]) -> list[tuple[int, str, dict[str, Any] | None, bool]]:
            """Each match's position, id and event, and whether a merge has set a player against themselves."""
            tables = [entry.table() for entry in entries]
            for table in tables:
                table.seats["player"] = overlay.numbers(table.seats["player"].astype(np.int64))
            merged = [replace(it, seats=table.seats.tobytes()) for it, table in zip(entries, tables, strict=True)]
            return [
                (it.positions[index], it.ids[index], as_event(it.match(index), self._ladder), twice)
                for it, table in zip(await self._explain(merged), tables, strict=True)
                for index, twice in enumerate(overlay.against_themselves(table).tolist())
            ]

        recorded = [it for it in await events_in([entry for entry in entries if entry.matches]) if it[0] > after]
        standing = [(it, entry) for it in recorded for entry in overlay.standing_at(it[0])]
        corrected = iter(await events_in([entry for _, entry in standing if entry]))
        page.void = [match_id for at, match_id, *_ in recorded if isinstance(overlay.amendments.get(at), Voided)]
        for _, match_id, event, twice in (next(corrected) if entry else it for it, entry in standing):
            if twice:
                page.void.append(match_id)
            elif event:
                page.matches.append(event)
            else:
                page.erased.append(match_id)
        return page
