"""One match as a model sees it."""

from typing import NamedTuple

import numpy as np

from upsilon.models.common.compiled import inline


class Game(NamedTuple):
    """The arrays are longer than the match: team t has the seats first[t] to first[t + 1], for t below `teams`."""

    teams: int
    first: np.ndarray
    home: int  # a team, or -1
    kind: int  # kind_code, or 0
    weight: float  # multiplies the change
    rank: np.ndarray  # by team; lower is better. Filled in only after the forecast has been made
    score: np.ndarray  # by team; NaN if absent. Likewise. It may contradict the ranks, which then count
    share: np.ndarray  # by seat: the part of the match played, in (0, 1]
    idle: np.ndarray  # by seat: days since the player's last dated match; 0 if unknown
    games: np.ndarray  # by seat: matches played before this one
    rating: np.ndarray  # by seat: centred micro-points. `update` leaves the new rating here
    state: np.ndarray  # [seat, column]: the model's own numbers for the player, changed in place
    params: np.ndarray  # Model.params
    shared: np.ndarray  # what the model has learned of the whole ladder; only `update` may change it
    seat_work: np.ndarray  # [seat, column], [team, column] and [column]: scratch, not cleared
    team_work: np.ndarray
    work: np.ndarray
    tally: np.ndarray  # [team, 2]: integer scratch


@inline
def outcome(game: Game, a: int, b: int) -> float:
    """Team a's score against team b: 1, ½ or 0."""
    return 0.5 if game.rank[a] == game.rank[b] else 1.0 if game.rank[a] < game.rank[b] else 0.0


@inline
def home_sign(game: Game, a: int, b: int) -> float:
    return 1.0 if game.home == a else -1.0 if game.home == b else 0.0
