"""From checked match events to a table in canonical order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from upsilon.events import Flat
from upsilon.ladder.arranging import arrange
from upsilon.ladder.listing import Listing, listing_of
from upsilon.models.common.table import MATCH, SEAT, TEAM, Table, starts
from upsilon.texts import Texts


@dataclass
class Batch:
    """Matches that are yet to meet their ladder, so a seat's `player` means nothing."""

    ids: Texts
    names: Texts  # by seat
    kinds: dict[int, str]
    table: Table
    fingerprints: np.ndarray  # of all but the id and the time, whatever the order of listing

    @classmethod
    def join(cls, parts: Sequence["Batch"]) -> "Batch":
        """A copy."""
        return cls(
            Texts.join([part.ids for part in parts]),
            Texts.join([part.names for part in parts]),
            {code: kind for part in parts for code, kind in part.kinds.items()},
            Table(*map(_join_rows, zip(*[part.table for part in parts], strict=True))),
            np.concatenate([part.fingerprints for part in parts]),
        )

    @cached_property
    def first_teams(self) -> np.ndarray:
        return starts(self.table.matches["teams"])

    @cached_property
    def first_seats(self) -> np.ndarray:
        return starts(self.table.matches["seats"])

    def part(self, start: int, stop: int) -> "Batch":
        """A view."""
        teams, seats = (slice(first.item(start), first.item(stop)) for first in (self.first_teams, self.first_seats))
        table = Table(self.table.matches[start:stop], self.table.teams[teams], self.table.seats[seats])
        kinds = self._kinds_in(table)
        return Batch(self.ids[start:stop], self.names[seats], kinds, table, self.fingerprints[start:stop])

    def take(self, rows: np.ndarray) -> "Batch":
        """A copy of these matches."""
        teams, seats = _runs(self.first_teams, rows), _runs(self.first_seats, rows)
        table = Table(self.table.matches.take(rows), self.table.teams.take(teams), self.table.seats.take(seats))
        return Batch(self.ids.take(rows), self.names.take(seats), self.kinds, table, self.fingerprints[rows])

    def spread(self, rows: np.ndarray, count: int) -> "Batch":
        """Puts the matches at these of `count` rows, in order. The other rows have no teams."""
        matches, spans, fingerprints = (
            np.zeros(count, MATCH),
            np.zeros((count, 2), np.int64),
            np.zeros(count, np.uint32),
        )
        matches[rows], spans[rows], fingerprints[rows] = self.table.matches, self.ids.spans, self.fingerprints
        table = self.table._replace(matches=matches)
        return replace(self, ids=Texts(self.ids.data, spans), table=table, fingerprints=fingerprints)

    def _kinds_in(self, table: Table) -> dict[int, str]:
        return self.kinds and {code: self.kinds[code] for code in set(table.matches["kind"].tolist()) if code}


def _join_rows(parts: Sequence[np.ndarray]) -> np.ndarray:
    """As np.concatenate, which would copy these field by field."""
    return np.frombuffer(bytearray().join([part.tobytes() for part in parts]), parts[0].dtype)


def _runs(first: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The indexes from first[row] up to first[row + 1], for each row in turn."""
    counts = first[rows + 1] - first[rows]
    return np.arange(counts.sum()) + (first[rows] - starts(counts)[:-1]).repeat(counts)


def tabulate(flat: Flat, arrived: np.ndarray | None = None) -> Batch:
    """`arrived` has the time, in epoch seconds, for each match that gives none."""
    return batch_of(listing_of(flat, arrived))


def batch_of(listing: Listing) -> Batch:
    """Takes over the listing's `matches`."""
    matches, id_bytes, name_bytes, seat_count, kinds, sizes, ranks, scores, shares, left = listing
    table = Table(matches, np.empty(len(sizes), TEAM), np.empty(seat_count, SEAT))
    ids, names = Texts.of_lines(id_bytes, len(matches)), Texts.of_lines(name_bytes, seat_count)
    fingerprints = arrange(names.data, names.spans, sizes, ranks, scores, shares, left, *table)
    return Batch(ids, names.take(table.seats["player"]), kinds, table, fingerprints)
