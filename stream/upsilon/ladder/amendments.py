"""The ledger is never rewritten. Voids, corrections and merges are kept beside it, and laid over it in a replay."""

from bisect import bisect_left

import msgspec
import numpy as np

from upsilon.ladder.entry import Entry
from upsilon.models.common.table import Table, starts


class Voided(msgspec.Struct, tag=True, array_like=True):
    action: str


class Corrected(msgspec.Struct, tag=True, array_like=True):
    action: str
    entry: Entry  # of one match
    # For a match that was moved: the position before which it is rated, and its turn among the others moved there.
    place: tuple[int, int] | None = None


class Merged(msgspec.Struct, tag=True, array_like=True):
    player: int
    into: int
    last: int  # where the merged player's own history ends


# Stored under the position of the match's first change, or of the merge's own entry.
Amendment = Voided | Corrected | Merged
unpack_amendment = msgspec.msgpack.Decoder(Amendment).decode


class Overlay:
    def __init__(self, amendments: dict[int, Amendment]) -> None:
        self.amendments = amendments
        self.moved_before: dict[int, list[Corrected]] = {}
        moved = {it.place: it for it in amendments.values() if isinstance(it, Corrected) and it.place}
        for place in sorted(moved):
            self.moved_before.setdefault(place[0], []).append(moved[place])
        self._positions = sorted(
            {at for at, it in amendments.items() if not isinstance(it, Merged)} | {*self.moved_before}
        )
        self.merges = [merge for _, merge in sorted(amendments.items()) if isinstance(merge, Merged)]
        into: dict[int, int] = {}
        for merge in reversed(self.merges):
            into[merge.player] = into.get(merge.into, merge.into)
        self._merged = np.array(sorted(into), np.int64)
        self._into = np.array([into[player] for player in sorted(into)], np.int64)

    def numbers(self, players: np.ndarray) -> np.ndarray:
        """The players' numbers once merged."""
        if not self.merges:
            return players
        index = np.searchsorted(self._merged, players).clip(max=len(self._merged) - 1)
        return np.where(self._merged[index] == players, self._into[index], players)

    def standing_at(self, position: int) -> list[Entry | None]:
        """The matches that are rated where this one was recorded, in order. None stands for the one recorded."""
        standing: list[Entry | None] = [moved.entry for moved in self.moved_before.get(position, ())]
        if not (amendment := self.amendments.get(position)):
            standing.append(None)
        elif isinstance(amendment, Corrected) and not amendment.place:
            standing.append(amendment.entry)
        return standing

    def amend(self, table: Table, position: int) -> Table:
        """The matches that count, out of those recorded one after another from `position`."""
        positions = position + starts(table.matches["seats"])
        amended = self._positions[bisect_left(self._positions, position) : bisect_left(self._positions, positions[-1])]
        if amended:
            indexes = np.searchsorted(positions, amended)
            parts = table.split([0, *np.column_stack([indexes, indexes + 1]).ravel().tolist(), len(table.matches)])
            counting = parts[:1]
            for at, recorded, following in zip(amended, parts[1::2], parts[2::2], strict=True):
                counting += [*(entry.table() if entry else recorded for entry in self.standing_at(at)), following]
            columns = zip(table, *counting, strict=True)
            table = Table(
                *(np.frombuffer(bytearray().join(map(np.ndarray.tobytes, rest)), it.dtype) for it, *rest in columns)
            )
        if self.merges:
            table.seats["player"] = self.numbers(table.seats["player"])
            table = table.select(~self.against_themselves(table))
        return table

    def against_themselves(self, table: Table) -> np.ndarray:
        merged = np.isin(table.seats["player"], self._into) & np.isnan(table.seats["fixed"])
        match = table.seats_of(np.arange(len(table.matches)))[merged]
        appearances, counts = np.unique(match << 32 | table.seats["player"][merged], return_counts=True)
        twice = np.zeros(len(table.matches), bool)
        twice[appearances[counts > 1] >> 32] = True
        return twice
