"""A player's stored row: these fields, then each track's rating and state, the published track first."""

import numpy as np

PLAYER = np.dtype(
    [
        ("last", "<i8"),  # the ledger position of the latest change
        ("at", "<f8"),  # when the latest dated match was played, or NaN
        ("number", "<u4"),  # what the ledger calls the player
        ("matches", "<u4"),
        ("wins", "<u4"),
        ("draws", "<u4"),
        ("born", "<u4"),  # the checkpoint in force when the player first appeared
        ("saved", "<u2"),  # the latest checkpoint that holds a copy of this row, modulo 2^16
        ("flags", "<u2"),
    ]
)
PLAYER_WORDS = PLAYER.itemsize // 8
# The start of a row, which is all that audits and lookups need.
FRONT = np.dtype([*PLAYER.descr, ("rating", "<i8")])

RANKED = 1  # on the leaderboard
HIDDEN = 2  # taken off it by an operator
FIXED = 4  # a bot or guest
SEEDED = 8  # given a rating by an operator, so counts even with no match
GONE = 16  # erased, or merged into another; such a row is never stored

# A line of a past season's leaderboard.
STANDING = np.dtype([("number", "<u4"), ("rank", "<u4"), ("matches", "<u4"), ("rating", "<i8")])
