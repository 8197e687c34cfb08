"""A ladder's rules on top of its model. Each books the points that it makes or destroys."""

import math

import numpy as np

from upsilon.models.common.change import BY_FIXED, BY_FLOOR, BY_LEAVER, BY_PROVISIONAL
from upsilon.models.common.compiled import inline
from upsilon.models.common.game import Game

# Entries of the `policy` array. The floor is in centred micro-points.
FLOOR, PROVISIONAL_MATCHES, PROVISIONAL_FACTOR, LEAVERS, RELIEF, BOTS = range(6)
NO_POLICY = np.array([-np.inf, 0, 1, 0, 0, 0])


@inline
def _amend(record: np.void, books: np.ndarray, cause: int, change: int) -> None:
    extra = change - record["change"]
    if extra:
        books[cause] += extra
        record["change"] = change
        record["policy"] += extra
        record["why"] |= 1 << cause


@inline
def apply_policies(
    game: Game, seat: int, record: np.void, policy: np.ndarray, books: np.ndarray, forfeit: float, deserted: bool
) -> None:
    """Amends the model's change for one player. `forfeit` is a leaver's full loss, and NaN for one who stayed."""
    if not math.isnan(forfeit):
        _amend(record, books, BY_LEAVER, min(record["change"], int(forfeit)))
    elif deserted and record["change"] < 0:
        _amend(record, books, BY_LEAVER, int(np.rint(record["change"] * (1 - policy[RELIEF]))))
    if game.games[seat] < policy[PROVISIONAL_MATCHES]:
        _amend(record, books, BY_PROVISIONAL, int(np.rint(record["change"] * policy[PROVISIONAL_FACTOR])))
    if record["before"] + record["change"] < policy[FLOOR]:
        # Someone already under the floor is not lifted by losing.
        _amend(record, books, BY_FLOOR, max(record["change"], min(int(policy[FLOOR]) - record["before"], 0)))


@inline
def hold_fixed(record: np.void, books: np.ndarray, rating: int) -> None:
    _amend(record, books, BY_FIXED, rating - record["before"])
