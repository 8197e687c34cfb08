"""Matches as three tables of fixed-width rows: what kernels read and the ledger stores.

Players stand in id order within a team, and teams in the order of their first players. So the way in which a
match was listed never affects a rating, and a replay needs no names.
"""

import zlib
from typing import NamedTuple, Self

import numpy as np

MICRO = 1_000_000
DAY = 86_400.0

# home: a team of the match, or -1. kind: its kind_code, or 0. at: epoch seconds, or NaN.
MATCH = np.dtype(
    [("teams", "<u2"), ("seats", "<u2"), ("home", "<i2"), ("kind", "<u4"), ("at", "<f8"), ("weight", "<f8")]
)
# rank: 1, 2, 2, 4. listed: the team's index in the event. score: NaN if absent.
TEAM = np.dtype([("size", "<u2"), ("rank", "<u2"), ("listed", "<u2"), ("score", "<f8")])
# player: an index into whatever holds the players. fixed: a bot's centred rating in points, or NaN.
SEAT = np.dtype([("player", "<i4"), ("left", "u1"), ("share", "<f8"), ("fixed", "<f8")])

_PLAIN_SEAT = np.array([(0, 0, 1.0, np.nan)], SEAT).tobytes()


def kind_code(kind: str | None) -> int:
    return (zlib.crc32(kind.encode()) or 1) if kind else 0


def plain_seats(players: np.ndarray) -> np.ndarray:
    seats = np.frombuffer(bytearray(_PLAIN_SEAT * len(players)), SEAT)
    seats["player"] = players
    return seats


def starts(counts: np.ndarray) -> np.ndarray:
    """Where each run begins, and then where the last one ends."""
    bounds = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=bounds[1:])
    return bounds


class Table(NamedTuple):
    matches: np.ndarray
    teams: np.ndarray
    seats: np.ndarray

    @classmethod
    def of_equal_teams(cls, players: np.ndarray, ranks: np.ndarray | None = None) -> Self:
        """Undated matches on neutral ground, from players[match, team, seat] and ranks[match, team]."""
        count, team_count, size = players.shape
        matches = np.frombuffer(
            bytearray(np.array([(team_count, team_count * size, -1, 0, np.nan, 1)], MATCH).tobytes() * count), MATCH
        )
        one_match = np.array([(size, 1, listed, np.nan) for listed in range(team_count)], TEAM)
        teams = np.frombuffer(bytearray(one_match.tobytes() * count), TEAM)
        if ranks is not None:
            teams["rank"] = ranks.ravel()
        return cls(matches, teams, plain_seats(players.ravel()))

    def select(self, keep: np.ndarray) -> "Table":
        """A copy with only the matches for which `keep` is true."""
        return Table(
            self.matches[keep], self.teams[np.repeat(keep, self.matches["teams"])], self.seats[self.seats_of(keep)]
        )

    def seats_of(self, per_match: np.ndarray) -> np.ndarray:
        return np.repeat(per_match, self.matches["seats"])

    def split(self, cuts: list[int]) -> list["Table"]:
        """Views of the matches between each index in `cuts` and the next."""
        teams, seats = starts(self.matches["teams"])[cuts].tolist(), starts(self.matches["seats"])[cuts].tolist()
        return [
            Table(
                self.matches[cuts[i] : cuts[i + 1]],
                self.teams[teams[i] : teams[i + 1]],
                self.seats[seats[i] : seats[i + 1]],
            )
            for i in range(len(cuts) - 1)
        ]

    def pair_counts(self) -> np.ndarray:
        teams = self.matches["teams"].astype(np.int64)
        return teams * (teams - 1) // 2
