"""The update process: a league's matches go through a model's production kernel, some rounds at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from upsilon.analysis.simulation.play import closest_pairs, play_duels, random_pairs
from upsilon.analysis.simulation.settings import League
from upsilon.analysis.simulation.strengths import Strengths
from upsilon.errors import Refusal
from upsilon.models.common.compiled import kernel
from upsilon.models.common.model import Model
from upsilon.models.common.table import MICRO, Table
from upsilon.models.common.track import Rated, Track

_STRETCH_MATCHES = 8192  # a stretch's arrays stay in the processor's cache
_RUNAWAY = 1e11 * MICRO


class Duels:
    """A ladder of numbered players who meet one against one, in rounds."""

    def __init__(self, model: Model, players: int, days: float = 1.0) -> None:
        self.track, self.round, self._days = Track(model), 0, float(days)
        self.rows = self.track.new_rows(players)
        self._attendance = np.zeros((players, 2))
        self._table = Table.of_equal_teams(np.zeros((0, 2, 1), np.int64))

    @property
    def ratings(self) -> np.ndarray:
        return self.track.ratings(self.rows)

    def rate(self, pairs: np.ndarray, ranks: np.ndarray, rounds: int) -> Rated:
        """Takes that many equal rounds, as [match, side]."""
        if len(self._table.matches) != len(pairs):
            self._table = Table.of_equal_teams(pairs[:, :, None])
        self._table.seats["player"], self._table.teams["rank"] = pairs.ravel(), ranks.ravel()
        idle, games = _attend(pairs.reshape(rounds, -1), self.round, self._days, self._attendance)
        self.round += rounds
        rated = self.track.rate(self._table, self.rows, idle, games, with_pairs=True)
        if abs(self.ratings).max() > _RUNAWAY:
            raise Refusal(f"the ratings ran away: by round {self.round:,} one is beyond {_RUNAWAY / MICRO:.0e} points")
        return rated


@kernel
def _attend(seats: np.ndarray, played: int, days: float, attendance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Days idle and matches played, by seat. `attendance` has each player's last round and count of matches."""
    idle, games, seat = np.empty(seats.size), np.empty(seats.size), 0
    for index in range(len(seats)):
        for player in seats[index]:
            last, games[seat] = attendance[player, 0], attendance[player, 1]
            idle[seat] = (played + index - last) * days if games[seat] else 0.0
            attendance[player, 0], attendance[player, 1] = played + index, games[seat] + 1
            seat += 1
    return idle, games


class Stretch(NamedTuple):
    """Some rounds, all of them either before the end of the warm-up or after it."""

    first_round: int
    strengths: np.ndarray  # [round, player]
    pairs: np.ndarray  # [match, side]
    ranks: np.ndarray
    truth: np.ndarray  # the first side's true expected score
    rated: Rated


def run_league(league: League, duels: Duels, run: int = 0) -> Iterator[Stretch]:
    """With one seed every model meets the same strengths and, under random pairing, the very same matches."""
    drift, pairing, luck = np.random.default_rng([league.seed, run]).spawn(3)
    path = Strengths(league, drift)
    # Pairing by rating has to wait for each round's results.
    most = max(_STRETCH_MATCHES // league.round_matches, 1) if league.pairing == "random" else 1
    while (first := duels.round) < league.all_rounds:
        rounds = min(most, (league.warm_up if first < league.warm_up else league.all_rounds) - first)
        if league.pairing == "random":
            pairs = random_pairs(league.players, rounds * league.round_matches, pairing)
        else:
            pairs = closest_pairs(duels.ratings, league.round_matches, pairing, league.pool)
        strengths = path.advance(rounds)
        truth, ranks = play_duels(_gaps(strengths, pairs), league.win, league.draws, luck)
        yield Stretch(first, strengths, pairs, ranks, truth, duels.rate(pairs, ranks, rounds))


@kernel
def _gaps(strengths: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    gaps, each = np.empty(len(pairs)), len(pairs) // len(strengths)
    for index in range(len(strengths)):
        for match in range(index * each, (index + 1) * each):
            gaps[match] = strengths[index, pairs[match, 0]] - strengths[index, pairs[match, 1]]
    return gaps
