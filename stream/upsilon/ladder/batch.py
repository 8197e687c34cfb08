"""From checked match events to a table in canonical order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import chain

import numpy as np
from msgspec import UNSET

from upsilon.events import Flat, epoch_seconds
from upsilon.ladder.arranging import arrange
from upsilon.models.common.table import MATCH, SEAT, TEAM, Table, kind_code, starts
from upsilon.texts import Texts

_NOTHING = np.zeros(0)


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
    count = len(flat.matches)
    events = () if flat.plain else flat.matches
    matches = np.empty(count, MATCH)
    matches["teams"] = flat.team_counts if len(flat.team_sizes) > 2 * count else 2
    matches["at"] = _times(flat, arrived)
    homes, weights, kinds = [m.home for m in events], [m.weight for m in events], [m.kind for m in events]
    codes = {kind: kind_code(kind) for kind in set(kinds)}
    matches["home"] = -1 if homes.count(None) == len(homes) else [-1 if home is None else home for home in homes]
    matches["weight"] = (
        1 if weights.count(None) == len(weights) else [1 if weight is None else weight for weight in weights]
    )
    matches["kind"] = list(map(codes.__getitem__, kinds)) if any(codes) else 0

    team_count = len(flat.team_sizes)
    sizes = np.array(flat.team_sizes) if len(flat.names) > team_count else np.ones(team_count, np.int64)
    ranks = np.fromiter(chain.from_iterable(flat.ranks), float, team_count)
    scores = shares = left = _NOTHING
    if any([m.scores for m in events]):  # noqa: C419  a list is quicker than a generator
        scores = np.fromiter(
            chain.from_iterable([m.scores or [np.nan] * len(m.teams) for m in events]), float, team_count
        )
    if [m for m in events if m.played or m.left]:
        shares, left = _participation(flat)

    table = Table(matches, np.empty(team_count, TEAM), np.empty(len(flat.names), SEAT))
    ids, names = Texts.of_lines(flat.id_bytes, count), Texts.of_lines(flat.name_bytes, len(flat.names))
    fingerprints = arrange(names.data, names.spans, sizes, ranks, scores, shares, left, *table)
    kinds_by_code = {code: kind for kind, code in codes.items() if kind}
    return Batch(ids, names.take(table.seats["player"]), kinds_by_code, table, fingerprints)


def _times(flat: Flat, arrived: np.ndarray | None) -> np.ndarray:
    given = [match.at for match in flat.matches]
    try:
        return np.fromiter(map(datetime.timestamp, given), float, len(given))  # type: ignore[arg-type]
    except TypeError:
        times = np.array([np.nan if at is None or at is UNSET else epoch_seconds(at) for at in given])
        return times if arrived is None else np.where([at is UNSET for at in given], arrived, times)


def _participation(flat: Flat) -> tuple[np.ndarray, np.ndarray]:
    shares, left = np.ones(len(flat.names)), np.zeros(len(flat.names))
    start = 0
    for match in flat.matches:
        end = start + sum(map(len, match.teams))
        if match.played:
            shares[start:end] = [match.played.get(name, 1) for name in flat.names[start:end]]
        if match.left:
            leavers = set(map(str, match.left))
            left[start:end] = [name in leavers for name in flat.names[start:end]]
        start = end
    return shares, left
