"""Forecasts of matches that have not been played."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from upsilon.errors import Refusal
from upsilon.events import Match, flatten
from upsilon.ladder.batch import tabulate
from upsilon.ladder.ladder import Ladder
from upsilon.models.common.scoring import draw_chance
from upsilon.models.common.table import DAY, MICRO, Table, kind_code

_SURE = 1e-12


class Forecast(NamedTuple):
    win: list[float]  # by team, as listed
    draw: float  # 0 with more than two teams, where `win` is the chance of coming first
    expected: list[float]  # each team's mean expected score, by which the match will be scored


class Outlook:
    """What a ladder's forecaster expects of some players, who are known by their index in `names`."""

    def __init__(
        self, ladder: Ladder[str], names: Sequence[str], at: float | None = None, kind: str | None = None
    ) -> None:
        """`names` are distinct. Without `at`, time stands at the ladder's clock."""
        self.names, self.kind, self._ladder = list(names), kind, ladder
        self._track = ladder.tracks[ladder.head.rules.forecaster]
        self._policy = ladder.policies.of(self._track is ladder.published)
        slots = np.array([ladder.roster.slot.get(name, -1) for name in names], np.int64)
        self.known = slots >= 0
        self._rows = ladder.roster.rows[slots]
        self._rows[~self.known] = ladder.newcomer
        people = ladder.roster.people[slots]
        self._games = np.where(self.known, people["matches"], 0.0)
        elapsed = ((ladder.head.now if at is None else at) - people["at"]) / DAY
        self._idle = np.where(self.known & (elapsed > 0), elapsed, 0.0)
        self._fixed = ladder.policies.fixed_ratings(self.names)

    @classmethod
    def of_ratings(cls, ratings: dict[str, float], model: str = "elo") -> Self:
        """For ratings in points that come from no ladder."""
        ladder: Ladder[str] = Ladder.of_model(model)
        centred = np.rint((np.array(list(ratings.values())) - ladder.head.rules.start) * MICRO).astype(np.int64)
        slots = ladder.meet(list(ratings))
        ladder.published.seed(ladder.roster.rows, slots, centred, np.full(len(ratings), 100))
        return cls(ladder, list(ratings))

    def expected(self, table: Table) -> np.ndarray:
        """Team a's expected score against team b, for each a < b of each match. Seats hold indexes into `names`."""
        players = table.seats["player"]
        table.matches["kind"] = kind_code(self.kind)
        if self._fixed is not None:
            table.seats["fixed"] = self._fixed[players]
        return self._track.forecast(table, self._rows, self._idle[players], self._games[players], self._policy)

    def forecast(self, teams: Sequence[Sequence[str]], home: int | None = None) -> Forecast:
        """The very forecast by which this match would be scored if it came next."""
        if len(teams) < 2 or not all(teams):
            raise Refusal("a forecast needs two or more teams, none of them empty")
        match = Match("forecast", "", tuple(map(tuple, teams)), (1,) * len(teams), home=home)
        batch = tabulate(flatten([match], self._ladder.policies.is_fixed))
        index = {name: i for i, name in enumerate(self.names)}
        batch.table.seats["player"] = [index[batch.names[seat]] for seat in batch.table.seats["player"].tolist()]
        pairs, listed = self.expected(batch.table), batch.table.teams["listed"]
        if len(teams) == 2:
            return self.duel(float(pairs[0] if listed[0] == 0 else 1 - pairs[0]))
        return self.race(pairs, listed)

    def duel(self, chance: float) -> Forecast:
        """The forecast for two teams, from the first one's expected score."""
        draw = draw_chance(self._track.sums, chance)
        return Forecast([chance - draw / 2, 1 - chance - draw / 2], draw, [chance, 1 - chance])

    @staticmethod
    def race(pairs: np.ndarray, listed: np.ndarray | None = None) -> Forecast:
        """The forecast for more teams, from one match's pairs. Exact when the odds multiply, as the logistic's do."""
        count = (1 + math.isqrt(1 + 8 * len(pairs))) // 2
        first, second = np.triu_indices(count, 1)
        if listed is not None:
            first, second = listed[first], listed[second]
        scores = np.full((count, count), 0.5)
        scores[first, second], scores[second, first] = pairs, 1 - pairs
        win = 1 / (scores.T / np.maximum(scores, _SURE)).sum(axis=1)
        return Forecast((win / win.sum()).tolist(), 0.0, ((scores.sum(axis=1) - 0.5) / (count - 1)).tolist())
