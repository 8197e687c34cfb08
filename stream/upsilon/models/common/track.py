"""A model at work on one ladder."""

from typing import NamedTuple

import numpy as np

from upsilon.calibration import SUM_COUNT
from upsilon.models.common.change import CAUSES, CHANGE
from upsilon.models.common.model import Model
from upsilon.models.common.policy import NO_POLICY
from upsilon.models.common.table import MICRO, Table

_NO_CHANGES = np.zeros(0, CHANGE)
_NO_PAIRS = np.zeros(0)


class Rated(NamedTuple):
    changes: np.ndarray  # a CHANGE a seat
    expected: np.ndarray  # each team's mean expected score
    pairs: np.ndarray  # if asked for: the expected score of team a against team b, for each a < b of each match
    books: np.ndarray  # micro-points made, by change.CAUSES


class Track:
    """In an int64 array with a row a player, it keeps the rating at `column` and the model's state after that."""

    def __init__(self, model: Model, column: int = 0) -> None:
        self.model, self.column = model, column
        self.params, self.newcomer, self.shift = model.params(), model.newcomer(), model.shift()
        self.max_weight = model.max_weight()
        self.end = column + 1 + len(self.newcomer)
        self.shared, self.sums = model.shared(), np.zeros(SUM_COUNT)

    def new_rows(self, count: int) -> np.ndarray:
        """Newcomers, for a track that has its rows to itself."""
        rows = np.zeros((count, self.end), np.int64)
        self.state(rows)[:] = self.newcomer
        return rows

    def ratings(self, rows: np.ndarray) -> np.ndarray:
        return rows[:, self.column]

    def state(self, rows: np.ndarray) -> np.ndarray:
        return rows.view(np.float64)[:, self.column + 1 : self.end]

    def move(self, rows: np.ndarray, players: np.ndarray, micro_points: np.ndarray) -> None:
        self.ratings(rows)[players] += micro_points
        self.state(rows)[players] += np.outer(micro_points / MICRO, self.shift)

    def seed(self, rows: np.ndarray, players: np.ndarray, ratings: np.ndarray, matches: np.ndarray) -> None:
        self.ratings(rows)[players] = ratings
        self.state(rows)[players] = self.model.seed(ratings / MICRO, matches)

    def rate(
        self,
        table: Table,
        rows: np.ndarray,
        idle: np.ndarray,
        games: np.ndarray,
        policy: np.ndarray = NO_POLICY,
        weights: np.ndarray | None = None,
        with_pairs: bool = False,
    ) -> Rated:
        """Forecasts, scores and applies each match in turn. `idle` and `games` are by seat, as in Game."""
        pairs = np.empty(table.pair_counts().sum()) if with_pairs else _NO_PAIRS
        weights = np.minimum(table.matches["weight"] if weights is None else weights, self.max_weight)
        return self._run(table, rows, idle, games, policy, weights, np.empty(len(table.seats), CHANGE), pairs)

    def forecast(
        self, table: Table, rows: np.ndarray, idle: np.ndarray, games: np.ndarray, policy: np.ndarray = NO_POLICY
    ) -> np.ndarray:
        """The `pairs` that each match would be scored by if it came next. Changes nothing."""
        pairs = np.empty(table.pair_counts().sum())
        return self._run(table, rows, idle, games, policy, np.ones(len(table.matches)), _NO_CHANGES, pairs).pairs

    def _run(
        self,
        table: Table,
        rows: np.ndarray,
        idle: np.ndarray,
        games: np.ndarray,
        policy: np.ndarray,
        weights: np.ndarray,
        changes: np.ndarray,
        pairs: np.ndarray,
    ) -> Rated:
        books, expected = np.zeros(len(CAUSES), np.int64), np.zeros(len(table.teams))
        model = (self.params, self.newcomer, self.shift, self.shared, self.sums)
        type(self.model).rate(
            *table, weights, idle, games, rows, self.column, *model, policy, books, changes, expected, pairs
        )
        return Rated(changes, expected, pairs, books)
