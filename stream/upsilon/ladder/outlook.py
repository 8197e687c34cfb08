"""Forecasts of matches that have not been played."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from upsilon.errors import Refusal
from upsilon.events import Match, flatten
from upsilon.ladder.batch import tabulate
from upsilon.ladder.ladder import Ladder
from upsilon.models.common.scoring import draw_chance
from upsilon.models.common.table import DAY, MICRO, Table, kind_code, plain_seats

_SURE = 1e-12


class Forecast(NamedTuple):
    win: list[float]  # by team, as listed
    draw: float  # 0 with more than two teams, where `win` is the chance of coming first
    expected: list[float]  # each team's mean expected score, by which the match will be scored
    imbalance: float  # see `imbalance`


def imbalance(pairs: np.ndarray) -> np.ndarray:
    """How far from even each match is: the root mean square of pairs[match, pair] − ½."""
    return np.sqrt(np.square(pairs - 0.5).sum(axis=-1) / pairs.shape[-1])


@lru_cache(maxsize=8)
def team_pairs(count: int) -> tuple[np.ndarray, np.ndarray]:
    """The teams a and b of each pair, in the order in which pairs are forecast."""
    return np.triu_indices(count, 1)


class Outlook:
    """What a ladder's forecaster expects of some players, who are known by their index in `names`."""

    def __init__(
        self, ladder: Ladder[str], names: Sequence[str], at: float | None = None, kind: str | None = None
    ) -> None:
        """`names` are distinct. Without `at`, time stands at the ladder's clock."""
        self.names, self.kind, self._ladder = list(names), kind, ladder
        self._track = ladder.tracks[ladder.head.rules.forecaster]
        self._policy = ladder.policies.of(self._track is ladder.published)
        # One more row than there are names: a newcomer, against whom `strengths` measures the rest.
        slots = np.append(ladder.roster.find(self.names), -1)
        known = slots >= 0
        self.known = known[:-1]
        self._rows = ladder.roster.rows[slots]
        self._rows[~known] = ladder.newcomer
        people = ladder.roster.people_at(slots)
        self._games = np.where(known, people["matches"], 0.0)
        elapsed = ((ladder.head.now if at is None else at) - people["at"]) / DAY
        self._idle = np.where(known & (elapsed > 0), elapsed, 0.0)
        fixed = ladder.policies.fixed_ratings(self.names)
        self._fixed = None if fixed is None else np.append(fixed, np.nan)

    @classmethod
    def of_ratings(cls, ratings: dict[str, float], model: str = "elo") -> Self:
        """For ratings in points that come from no ladder."""
        ladder: Ladder[str] = Ladder.of_model(model)
        centred = np.rint((np.array(list(ratings.values())) - ladder.head.rules.start) * MICRO).astype(np.int64)
        slots = ladder.meet(list(ratings))
        ladder.published.seed(ladder.roster.rows, slots, centred, np.full(len(ratings), 100))
        return cls(ladder, list(ratings))

    @cached_property
    def index(self) -> dict[str, int]:
        return dict(zip(self.names, range(len(self.names)), strict=True))

    def indexes(self, names: Sequence[str]) -> np.ndarray:
        return np.fromiter(map(self.index.__getitem__, names), np.int64, len(names))

    def newcomers(self) -> list[str]:
        return list(compress(self.names, (~self.known).tolist()))

    def ratings(self) -> np.ndarray:
        """The published ratings, in points as shown."""
        points = self._ladder.published.ratings(self._rows) / MICRO
        if self._fixed is not None:
            points = np.where(np.isnan(self._fixed), points, self._fixed)
        return points[:-1] + self._ladder.head.rules.start

    def expected(self, table: Table) -> np.ndarray:
        """Team a's expected score against team b, for each a < b of each match. Seats hold indexes into `names`."""
        players = table.seats["player"]
        table.matches["kind"] = kind_code(self.kind)
        if self._fixed is not None:
            table.seats["fixed"] = self._fixed[players]
        return self._track.forecast(table, self._rows, self._idle[players], self._games[players], self._policy)

    def pairs(self, players: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """`expected` as [match, pair], for players[match, seat] who stand team by team in sizes[match, team]."""
        count, teams = len(players), sizes.shape[-1]
        matches, sides, _ = Table.of_equal_teams(np.zeros((count, teams, 0), np.int64))
        matches["seats"], sides["size"] = players.shape[1], np.broadcast_to(sizes, (count, teams)).ravel()
        table = Table(matches, sides, plain_seats(players.ravel()))
        return self.expected(table).reshape(count, teams * (teams - 1) // 2)

    def strengths(self, players: np.ndarray, team: np.ndarray | None = None) -> np.ndarray:
        """Each player's log-odds against a newcomer, or against `team` when standing in for the first of its copy.

        Sums of these guide searches for even teams.
        """
        team = np.array([len(self.names)]) if team is None else team
        seats = np.tile(team, (len(players), 2))
        seats[:, 0] = players
        return log_odds(self.pairs(seats, np.full(2, len(team)))[:, 0])

    def forecast(self, teams: Sequence[Sequence[str]], home: int | None = None) -> Forecast:
        """The very forecast by which this match would be scored if it came next."""
        return self.forecasts([teams], home)[0]

    def forecasts(self, lineups: Sequence[Sequence[Sequence[str]]], home: int | None = None) -> list[Forecast]:
        """`forecast` for each of some matches that have the same number of teams."""
        if not lineups:
            return []
        if len(lineups[0]) < 2 or not all(map(all, lineups)):
            raise Refusal("a forecast needs two or more teams, none of them empty")
        ranks = (1,) * len(lineups[0])
        matches = [Match("forecast", "", teams, ranks, home=home) for teams in lineups]  # type: ignore[arg-type]
        batch = tabulate(flatten(matches, self._ladder.policies.is_fixed))
        batch.table.seats["player"] = self.indexes(list(batch.names))
        pairs = self.expected(batch.table).reshape(len(lineups), -1)
        listed = batch.table.teams["listed"].reshape(len(lineups), -1)
        if len(ranks) > 2:
            return _races(pairs, listed)
        return list(map(self.duel, pairs[:, 0].tolist(), listed[:, 0].tolist()))

    def duel(self, chance: float, swapped: bool = False) -> Forecast:
        """The forecast for two teams, from the first one's expected score, or the second's if `swapped`."""
        draw = draw_chance(self._track.sums, chance)
        first, second = (1 - chance, chance) if swapped else (chance, 1 - chance)
        return Forecast([first - draw / 2, second - draw / 2], draw, [first, second], abs(chance - 0.5))


def log_odds(chances: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(chances, _SURE) / np.maximum(1 - chances, _SURE))


def _races(pairs: np.ndarray, listed: np.ndarray) -> list[Forecast]:
    """The chances of coming first are exact when the odds multiply, as the logistic's do."""
    count, teams = listed.shape
    match, (first, second) = np.arange(count)[:, None], team_pairs(teams)
    scores = np.zeros((count, teams, teams))
    scores[match, first, second], scores[match, second, first] = pairs, 1 - pairs
    win, expected = np.empty((2, count, teams))
    win[match, listed] = 1 / (1 + (scores.transpose(0, 2, 1) / np.maximum(scores, _SURE)).sum(axis=2))
    win /= win.sum(axis=1, keepdims=True)
    # Summed one by one in the order in which rating sums them, so that the last bit agrees.
    expected[match, listed] = (scores / (teams - 1)).cumsum(axis=2)[:, :, -1]
    return list(map(Forecast, win.tolist(), [0.0] * count, expected.tolist(), imbalance(pairs).tolist()))
