"""The forecast itself: a logistic regression over the filters and other features, learned by Newton steps."""

import numpy as np

from upsilon.models.adaptive import layout as at
from upsilon.models.adaptive.layout import BLEND, FEATURES, FILTERS, MAIN
from upsilon.models.adaptive.results import centre, pair_weight
from upsilon.models.common.compiled import inline
from upsilon.models.common.game import Game

_CONSENSUS = (0.2, 0.45, 0.16, 0.19)  # each filter's part in a new ladder's forecast
_PRIOR = (0.13, 0.04, 0.18, 0.11, 0.65, 0.15, 2.0, 0.36, 0.18, 0.25, 0.32, 0.08, 0.12)  # each weight's variance
_FORGETTING = 2.3e-5
_RACE_WORTH = 6.0  # more than for one player's filters, since every team in the race is a witness
_FAR = 8.0  # features further apart than this count for less, so that no one match can swing the weights
_MOST_WAITING, _MATCHES_PER_WAIT = 7, 500  # a prime, so as not to fall into step with a schedule
_CENTRE, _APART, _PRODUCT = range(at.BLEND_WORK, at.WORK_SIZE, FEATURES)


def start_blend(shared: np.ndarray) -> None:
    shared[at.WEIGHTS + MAIN] = 1
    shared[at.WEIGHT_COVARIANCE :] = np.diag(_PRIOR)[np.tril_indices(FEATURES)]


@inline
def blend_team(game: Game, row: np.ndarray) -> None:
    """The main filter's feature becomes the consensus, and each other filter's its dissent from that."""
    consensus = strength = 0.0
    for f in range(FILTERS):
        consensus += _CONSENSUS[f] * row[f]
    for f in range(FILTERS):
        row[f] = consensus if f == MAIN else row[f] - consensus
    for i in range(FEATURES):
        strength += game.shared[at.WEIGHTS + i] * row[i]
    row[at.STRENGTH + BLEND] = game.work[at.STAKES] * strength


@inline
def _multiply(game: Game, vector: np.ndarray) -> None:
    """Leaves the weights' covariance times the vector at _PRODUCT."""
    shared, work, cell = game.shared, game.work, at.WEIGHT_COVARIANCE
    for i in range(FEATURES):
        entry, total = vector[i], 0.0
        for j in range(i):
            total += shared[cell + j] * vector[j]
            work[_PRODUCT + j] += shared[cell + j] * entry
        work[_PRODUCT + i] = total + shared[cell + i] * entry
        cell += i + 1


@inline
def _sharpen(game: Game, curvature: float) -> None:
    shared, work = game.shared, game.work
    _multiply(game, work[_APART:])
    variance = 0.0
    for i in range(FEATURES):
        variance += work[_PRODUCT + i] * work[_APART + i]
    gain, cell = curvature / (1 + curvature * variance), at.WEIGHT_COVARIANCE
    for i in range(FEATURES):
        entry = gain * work[_PRODUCT + i]
        for j in range(i + 1):
            shared[cell + j] -= entry * work[_PRODUCT + j]
        cell += i + 1


@inline
def learn_blend(game: Game, counts: float) -> None:
    """A duel is one observation. In a race each team is one, against the field.

    Newton steps are costly, so an older ladder takes one every few matches. It uses the gradients of them all, and
    lets the curvature of the last stand for the rest.
    """
    shared, work, is_duel = game.shared, game.work, game.teams == 2
    shared[at.BLENDED] += 1
    shared[at.WAITING] += 1
    waiting = shared[at.WAITING]
    is_due = waiting >= _MOST_WAITING or waiting * _MATCHES_PER_WAIT >= shared[at.BLENDED]
    for i in range(FEATURES):
        work[_CENTRE + i] = game.team_work[1, i] if is_duel else centre(game, i, BLEND)
    worth = counts if is_duel else counts * pair_weight(game, _RACE_WORTH) / pair_weight(game)
    for team in range(1 if is_duel else game.teams):
        row, distance = game.team_work[team], 0.0
        for i in range(FEATURES):
            work[_APART + i] = apart = work[at.STAKES] * (row[i] - work[_CENTRE + i])
            distance += apart * apart
        weight = worth if distance <= _FAR**2 else worth * _FAR**2 / distance
        gradient = weight * row[at.GRADIENT + BLEND]
        for i in range(FEATURES):
            shared[at.PENDING + i] += gradient * work[_APART + i]
        if is_due:
            centring = 1 if is_duel else game.teams / (game.teams - 1)
            _sharpen(game, waiting * weight * centring * row[at.CURVATURE + BLEND])
    if is_due:
        _multiply(game, shared[at.PENDING :])
        for i in range(FEATURES):
            shared[at.WEIGHTS + i] += work[_PRODUCT + i]
            shared[at.PENDING + i] = 0
            cell = at.WEIGHT_COVARIANCE + i * (i + 3) // 2
            shared[cell] += waiting * _FORGETTING * (_PRIOR[i] - shared[cell])
        shared[at.WAITING] = 0
