"""What is known of players apart from their results. The blend finds out whether any of it matters."""

import numpy as np

from upsilon.models.adaptive import layout as at
from upsilon.models.adaptive.layout import clip
from upsilon.models.common.compiled import inline
from upsilon.models.common.game import Game

# Each feature runs from 0 to 1, and is ½ at these values.
_PRACTISED_MATCHES, _EXPERIENCED_MATCHES, _ACTIVE_MATCHES = 4.5, 500.0, 4.0
_AGED_DAYS, _RESTED_DAYS = 5500.0, 0.02
_ACTIVITY_DAYS, _ACTIVITY_MATCHES = 18.0, 200.0
_FIELD_MATCHES, _MOST_FIELD_GAP = 50.0, 4.0


@inline
def add_career(game: Game, row: np.ndarray, seat: int, part: float) -> None:
    state, idle, games = game.state[seat], game.idle[seat], game.games[seat]
    state[at.ACTIVITY] = activity = state[at.ACTIVITY] * _ACTIVITY_DAYS / (_ACTIVITY_DAYS + idle)
    state[at.TENURE] = tenure = state[at.TENURE] + idle
    row[at.PRACTISED] += part * games / (games + _PRACTISED_MATCHES)
    row[at.EXPERIENCED] += part * games / (games + _EXPERIENCED_MATCHES)
    row[at.AGED] += part * tenure / (tenure + _AGED_DAYS)
    row[at.ACTIVE] += part * activity / (activity + _ACTIVE_MATCHES)
    row[at.RESTED] += part * idle / (idle + _RESTED_DAYS) if games else part
    row[at.OPPOSED] += part * state[at.FIELD]


@inline
def extend_career(game: Game, seat: int, field: float, counts: float) -> None:
    """`field` is the level of the other teams. Whom a player is sent to meet says something of the player."""
    state = game.state[seat]
    state[at.ACTIVITY] += counts * (1 - state[at.ACTIVITY] * (1 / _ACTIVITY_MATCHES))
    rate = counts / min(game.games[seat] + 2, _FIELD_MATCHES)
    state[at.FIELD] += rate * clip(field - state[at.FIELD], _MOST_FIELD_GAP)
