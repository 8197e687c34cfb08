"""Zero-sum updates for teams: each pair of teams moves whole micro-points from one to the other."""

import numpy as np

from upsilon.models.common.compiled import inline, int64
from upsilon.models.common.game import Game
from upsilon.models.common.table import MICRO

SIZE, WEIGHTED_SUM, SUBSTITUTES = range(3)  # columns of team_work
_SUM, _TOTAL = range(2)  # columns of tally
WORK_COLUMNS = 3


@inline
def sum_teams(game: Game, ratings: np.ndarray) -> None:
    for team in range(game.teams):
        size = weighted = 0.0
        exact = 0
        for seat in range(game.first[team], game.first[team + 1]):
            size += game.share[seat]
            weighted += game.share[seat] * ratings[seat]
            exact += int64(ratings[seat])
        game.team_work[team, SIZE] = size
        game.team_work[team, WEIGHTED_SUM] = weighted
        game.team_work[team, SUBSTITUTES] = size != game.first[team + 1] - game.first[team]
        game.tally[team, _SUM] = exact
        game.tally[team, _TOTAL] = 0


@inline
def mean_gap(game: Game, a: int, b: int) -> float:
    """Team a's mean rating less team b's, in points."""
    size_a, size_b = game.team_work[a, SIZE], game.team_work[b, SIZE]
    if game.team_work[a, SUBSTITUTES] or game.team_work[b, SUBSTITUTES]:
        return (game.team_work[a, WEIGHTED_SUM] / size_a - game.team_work[b, WEIGHTED_SUM] / size_b) / MICRO
    return (game.tally[a, _SUM] * int(size_b) - game.tally[b, _SUM] * int(size_a)) / (size_a * size_b * MICRO)


@inline
def transfer(game: Game, a: int, b: int, points: float) -> None:
    """Moves the gap between the two teams' means as a duel's change of `points` would."""
    size_a, size_b = game.team_work[a, SIZE], game.team_work[b, SIZE]
    amount = int64(np.rint(MICRO * 2 * size_a * size_b / ((size_a + size_b) * (game.teams - 1)) * points))
    game.tally[a, _TOTAL] += amount
    game.tally[b, _TOTAL] -= amount


@inline
def settle(game: Game, ratings: np.ndarray) -> None:
    """Splits each team's total by share played; odd micro-points go by largest remainder, then id."""
    for team in range(game.teams):
        first, end = game.first[team], game.first[team + 1]
        total = game.tally[team, _TOTAL]
        sign = 1 if total >= 0 else -1
        if end - first == 1:
            ratings[first] += total
        elif not game.team_work[team, SUBSTITUTES]:
            base, odd = divmod(abs(total), end - first)
            for seat in range(first, end):
                ratings[seat] += sign * (base + (seat - first < odd))
        else:
            odd = abs(total)
            for seat in range(first, end):
                due = abs(total) * game.share[seat] / game.team_work[team, SIZE]
                ratings[seat] += sign * int(due)
                odd -= int(due)
                game.seat_work[seat, 0] = due - int(due)
            for _ in range(odd):
                owed_most = first
                for seat in range(first, end):
                    if game.seat_work[seat, 0] > game.seat_work[owed_most, 0]:
                        owed_most = seat
                ratings[owed_most] += sign
                game.seat_work[owed_most, 0] = -1
