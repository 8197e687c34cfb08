"""Results as a fit sees them: for each two sides that met, how often each won. A draw is half a win each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy import sparse

from upsilon.errors import Refusal, check_limit

if TYPE_CHECKING:
    from upsilon.analysis.history import History

MAX_COMPARISONS = 30_000_000


@dataclass(frozen=True)
class Results:
    """A side is a player, or a team whose strength is the mean of its players'."""

    names: Sequence[str]
    first: np.ndarray  # by pair of sides
    second: np.ndarray
    wins: np.ndarray  # of the first side
    losses: np.ndarray
    meetings: np.ndarray  # the number of comparisons, draws among them
    draws: np.ndarray
    lineups: sparse.csr_array | None = None  # [side, player]: shares that sum to 1. None if sides are players
    independent: bool = True  # false if one match or list gave several comparisons

    @classmethod
    def of_scores(cls, names: Sequence[str], one: np.ndarray, other: np.ndarray, scores: np.ndarray) -> Self:
        """From single comparisons, in each of which side `one` scored 1, ½ or 0 against side `other`."""
        low, high = np.minimum(one, other).astype(np.int64), np.maximum(one, other)
        scores = np.where(one < other, scores, 1 - scores)
        codes, pair = np.unique(low << 32 | high, return_inverse=True)
        meetings, wins, draws = np.bincount(pair), np.bincount(pair, scores), np.bincount(pair, scores == 0.5)
        return cls(names, codes >> 32, codes & 0xFFFFFFFF, wins, meetings - wins, meetings, draws)

    @classmethod
    def of_wins(cls, pairs: Iterable[tuple[str, str]]) -> Self:
        """From (winner, loser) pairs."""
        names, items = numbered(chain.from_iterable(pairs))
        sides = items.reshape(-1, 2)
        if not len(sides) or (sides[:, 0] == sides[:, 1]).any():
            raise Refusal("a fit needs one result or more, each between two different players")
        return cls.of_scores(names, sides[:, 0], sides[:, 1], np.ones(len(sides)))

    @classmethod
    def of_matrix(cls, wins: np.ndarray, names: Sequence[str] | None = None) -> Self:
        """From wins[i, j], the wins of i over j."""
        wins = np.asarray(wins, float)
        if wins.shape != (len(wins), len(wins)) or not (np.isfinite(wins) & (wins >= 0)).all():
            raise Refusal("a matrix of wins is square, and its entries are numbers of 0 or more")
        first, second = np.nonzero(np.triu(wins + wins.T, 1))
        won, lost = wins[first, second], wins[second, first]
        return cls(names or list(map(str, range(len(wins)))), first, second, won, lost, won + lost, 0 * won)

    @classmethod
    def of_history(cls, history: "History") -> Self:
        """A match of several teams gives a comparison for each two of them. Weights, scores and home play no part."""
        matches, teams, seats = history.table
        one, other = pairs_within(matches["teams"])
        ranks = teams["rank"].astype(np.int32)
        scores = (1 + np.sign(ranks[other] - ranks[one])) / 2
        side, lineups = seats["player"], None
        if len(seats) > len(teams):
            side, lineups = _sides(teams["size"], seats, len(history.names))
        results = cls.of_scores(history.names, side[one], side[other], scores)
        return replace(results, lineups=lineups, independent=len(one) == len(matches))

    def design(self) -> sparse.csr_array:
        """The matrix that takes players' strengths to each pair's gap."""
        lineups = sparse.eye_array(len(self.names), format="csr") if self.lineups is None else self.lineups
        return lineups[self.first] - lineups[self.second]

    def by_player(self, of_first: np.ndarray, of_second: np.ndarray) -> np.ndarray:
        """Sums values that each side of each pair has."""
        sides = len(self.names) if self.lineups is None else self.lineups.shape[0]
        by_side = np.bincount(self.first, of_first, sides) + np.bincount(self.second, of_second, sides)
        return by_side if self.lineups is None else by_side @ self.lineups.sign()

    def among(self, chosen: np.ndarray) -> Self:
        """Only the results between the players for whom `chosen` is true. Sides must be players."""
        kept, number = chosen[self.first] & chosen[self.second], np.cumsum(chosen) - 1
        counts = {name: getattr(self, name)[kept] for name in ("wins", "losses", "meetings", "draws")}
        names = [self.names[player] for player in np.flatnonzero(chosen).tolist()]
        return replace(self, names=names, first=number[self.first[kept]], second=number[self.second[kept]], **counts)


def numbered(names: Iterable[str]) -> tuple[list[str], np.ndarray]:
    """The distinct names, and each given one's index among them."""
    index: defaultdict[str, int] = defaultdict(count().__next__)
    items = np.fromiter(map(index.__getitem__, names), np.int64)
    return list(index), items


def pairs_within(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For runs of these sizes laid end to end, the two indexes of each pair that lies within a run."""
    sizes = sizes.astype(np.int64)
    check_limit(total := int((sizes * (sizes - 1) // 2).sum()), MAX_COMPARISONS, "comparisons of two")
    places = np.arange(sizes.sum())
    later = np.repeat(np.cumsum(sizes), sizes) - places - 1
    one = np.repeat(places, later)
    return one, one + 1 + np.arange(total) - np.repeat(np.cumsum(later) - later, later)


def _sides(sizes: np.ndarray, seats: np.ndarray, players: int) -> tuple[np.ndarray, sparse.csr_array]:
    """Each team's side, and each side's lineup. Teams with the same players and shares are one side."""
    bounds = np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
    shares = seats["share"] / np.repeat(np.add.reduceat(seats["share"], bounds[:-1]), sizes)
    packed, edges = np.column_stack([seats["player"], shares]).tobytes(), (16 * bounds).tolist()
    seen: dict[bytes, int] = {}
    earliest = [seen.setdefault(packed[edges[team] : edges[team + 1]], team) for team in range(len(sizes))]
    teams, side = np.unique(earliest, return_inverse=True)
    return side, sparse.csr_array((shares, seats["player"].copy(), bounds), (len(sizes), players))[teams]
