"""The matches of a table, in columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from upsilon.encoding import dumps
from upsilon.files.chunks import BLANK, CHUNK_MATCHES
from upsilon.files.tables.cells import Coded, runs

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_CROWD = 120  # with no more players than this, a match is within the limit on an event's size


@dataclass(frozen=True)
class Sheet:
    """Teams and seats are laid end to end. An absent number is NaN, and an absent text is empty."""

    names: list[str]
    # By match:
    lines: np.ndarray
    ids: pl.Series | None
    ladders: Coded
    kinds: Coded
    at: np.ndarray
    weights: np.ndarray
    homes: np.ndarray  # -1 on neutral ground
    team_counts: np.ndarray
    # By team:
    sizes: np.ndarray
    ranks: np.ndarray
    scores: np.ndarray
    # By seat:
    players: np.ndarray  # indexes into `names`
    shares: np.ndarray
    left: np.ndarray

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: np.ndarray) -> "Sheet":
        if len(rows) == len(self) and (rows == np.arange(len(self))).all():
            return self
        teams = runs(self.team_counts, rows)
        seats = runs(self.sizes, teams)
        return Sheet(
            self.names,
            self.lines[rows],
            None if self.ids is None else self.ids.gather(rows),
            self.ladders.take(rows),
            self.kinds.take(rows),
            *(column[rows] for column in (self.at, self.weights, self.homes, self.team_counts)),
            *(column[teams] for column in (self.sizes, self.ranks, self.scores)),
            *(column[seats] for column in (self.players, self.shares, self.left)),
        )

    def in_date_order(self, keep: np.ndarray) -> "Sheet":
        """The matches to keep. In a newest-first table, those of one date are taken to be newest first too.

        An undated match stays beside the dated one before it.
        """
        rows = np.flatnonzero(keep)
        steps = np.diff(self.at[rows[~np.isnan(self.at[rows])]])
        if not (steps < 0).any():
            return self.take(rows)
        if (steps < 0).sum() > (steps > 0).sum():
            rows = rows[::-1]
        at = pl.Series(self.at[rows], nan_to_null=True).forward_fill().fill_null(-np.inf).to_numpy()
        return self.take(rows[np.argsort(at, kind="stable")])

    def witnesses(self) -> "Sheet":
        """A few matches among which one breaks a rule if any does, but for the rules on ids and names.

        They hold the extremes of each number, each kind and ladder, and every crowd and repeated player.
        """
        itself = np.arange(len(self), dtype=np.int32)
        team_owners = np.repeat(itself, self.team_counts)
        seat_owners = np.repeat(team_owners, self.sizes)
        chosen = np.bincount(seat_owners) > _CROWD
        for owners, columns in (
            (itself, (self.at, self.weights, self.team_counts)),
            (team_owners, (self.sizes, self.ranks, self.scores)),
            (seat_owners, (self.shares,)),
        ):
            for column in columns:
                for extreme in (np.fmin.reduce(column), np.fmax.reduce(column)):
                    chosen[owners[np.argmax(column == extreme)]] = True
        for texts, codes in (self.kinds, self.ladders):
            chosen[np.unique(codes, return_index=True)[1] if len(texts) > 1 else 0] = True
        if len(self.players) == 2 * len(self):
            chosen |= self.players[::2] == self.players[1::2]
        else:
            seats = np.sort(seat_owners.astype(np.int64) * len(self.names) + self.players)
            chosen[seats[1:][seats[1:] == seats[:-1]] // len(self.names)] = True
        return self.take(np.flatnonzero(chosen))

    def events(self, ladder: str | None) -> Iterator[tuple[list[bytes], list[int]]]:
        """The JSON of the matches, some thousands at a time, with their lines. `ladder` is for those with none."""
        first_team = first_seat = 0
        for start in range(0, len(self), CHUNK_MATCHES):
            rows = slice(start, start + CHUNK_MATCHES)
            teams = slice(first_team, first_team := first_team + int(self.team_counts[rows].sum()))
            seats = slice(first_seat, first_seat := first_seat + int(self.sizes[teams].sum()))
            events = self._plain_events(rows, teams, seats, ladder or BLANK)
            self._add_options(events, rows, teams, seats)
            yield list(map(dumps, events)), self.lines[rows].tolist()

    def _plain_events(self, rows: slice, teams: slice, seats: slice, ladder: str) -> list[dict[str, Any]]:
        counts = self.team_counts[rows]
        names = [self.names[player] for player in self.players[seats].tolist()]
        # As text, because a number of milliseconds from before 1973 would be read as seconds.
        times = {at: _EPOCH + timedelta(seconds=at) for at in set(self.at[rows].tolist()) if at == at}
        return [
            {
                "id": match_id or BLANK,
                "ladder": self.ladders.texts[code] or ladder,
                "at": times.get(at),
                "teams": lineup,
                "ranks": ranks,
            }
            for match_id, code, at, lineup, ranks in zip(
                [""] * len(counts) if self.ids is None else self.ids[rows].to_list(),
                self.ladders.codes[rows].tolist(),
                self.at[rows].tolist(),
                _grouped(_grouped(names, self.sizes[teams]), counts),
                _grouped(self.ranks[teams].astype(np.int64).tolist(), counts),
                strict=True,
            )
        ]

    def _add_options(self, events: list[dict[str, Any]], rows: slice, teams: slice, seats: slice) -> None:
        counts, scores = self.team_counts[rows], self.scores[teams]
        scored = ~np.isnan(scores[np.cumsum(counts) - 1])
        kinds, homes, weights = self.kinds.codes[rows], self.homes[rows], self.weights[rows]
        for field, given, values in (
            ("scores", scored, _grouped(scores.tolist(), counts) if scored.any() else []),
            ("home", homes >= 0, homes.tolist()),
            ("kind", kinds > 0, [self.kinds.texts[code] for code in kinds.tolist()]),
            ("weight", ~np.isnan(weights), weights.tolist()),
        ):
            for index in np.flatnonzero(given).tolist():
                events[index][field] = values[index]
        owners = np.repeat(np.repeat(np.arange(len(counts)), counts), self.sizes[teams])
        players, shares = self.players[seats], self.shares[seats]
        for seat in np.flatnonzero(shares != 1).tolist():
            events[owners[seat]].setdefault("played", {})[self.names[players[seat]]] = shares[seat]
        for seat in np.flatnonzero(self.left[seats]).tolist():
            events[owners[seat]].setdefault("left", []).append(self.names[players[seat]])


def _grouped(items: list[Any], sizes: np.ndarray) -> list[tuple[Any, ...]]:
    remaining = iter(items)
    if sizes.min() == sizes.max():
        return list(zip(*[remaining] * sizes[0], strict=True))
    return [tuple(islice(remaining, size)) for size in sizes.tolist()]
