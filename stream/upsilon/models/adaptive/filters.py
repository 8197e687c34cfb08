"""Four Kalman filters, each with its own idea of how far players differ and how fast they change."""

import math

import numpy as np

from upsilon.models.adaptive import layout as at
from upsilon.models.adaptive.kinds import offset_variance
from upsilon.models.adaptive.layout import FILTERS, MAIN, PUBLISHED, SLOW, clip
from upsilon.models.common.compiled import inline
from upsilon.models.common.game import Game

# Variances of the published, main, slow and fast filters. docs/adaptive.md says how these were chosen.
PRIOR = (3.0, 0.47, 0.044, 3.0)
PER_DAY = (9e-5, 9e-5, 8.5e-6, 2.2e-3)
PER_MATCH = (1e-3, 1e-3, 6e-5, 0.028)
MOST_VARIANCE = 3.0
FORM_PRIOR = 0.12
_FORM_DAYS, _FORM_MATCHES = 220.0, 290.0
_DOUBT = 1.2e-3  # the slow filter's variance grows by this much of its squared distance from the main one
_MOST_STEP = 4.0
_MOST_HIDDEN_WEIGHT = 2.0  # weight is the rating's business: one heavy match must not spoil the forecasts


@inline
def _fade_form(state: np.ndarray, keep: float) -> None:
    state[at.FORM] *= keep
    state[at.COVARIANCE] *= keep
    state[at.FORM_VARIANCE] = FORM_PRIOR + keep * keep * (state[at.FORM_VARIANCE] - FORM_PRIOR)


@inline
def add_player(game: Game, row: np.ndarray, seat: int, part: float) -> None:
    """Ages a player's beliefs, and adds them to the team's."""
    state, idle, slot = game.state[seat], game.idle[seat], int(game.work[at.SLOT])
    row[at.LEVEL] += part * state[MAIN]
    part *= game.work[at.TEAM_SCALE]
    for f in range(FILTERS):
        state[at.VARIANCE + f] = variance = min(state[at.VARIANCE + f] + PER_DAY[f] * idle, MOST_VARIANCE)
        row[f] += part * state[f]
        row[at.SPREAD + f] += part * part * variance
    _fade_form(state, _FORM_DAYS / (_FORM_DAYS + idle))
    extra, variance = state[at.FORM], state[at.FORM_VARIANCE] + 2 * state[at.COVARIANCE]
    if slot >= 0:
        extra += state[at.OFFSET + slot]
        variance += offset_variance(game, seat)
    row[MAIN] += part * extra
    row[at.SPREAD + MAIN] += part * part * variance
    row[at.IN_FORM] += part * state[at.FORM]


@inline
def compare_teams(game: Game) -> None:
    """Gives each team its strength by each filter, and its feature: the mean, flattened by what is not known."""
    for f in range(FILTERS):
        variance = 0.0
        for team in range(game.teams):
            variance += game.team_work[team, at.SPREAD + f]
        game.work[at.GAP_VARIANCE + f] = variance = variance * (2 / game.teams)
        game.work[at.FLATTEN + f] = 1 / math.sqrt(1 + math.pi / 8 * variance)
    for team in range(game.teams):
        row = game.team_work[team]
        edge = game.shared[at.HOME_WORTH] * row[at.HOME] + game.shared[at.SIZE_WORTH] * row[at.SIZE]
        for f in range(FILTERS):
            row[at.STRENGTH + f] = row[f] + edge
            row[f] *= game.work[at.FLATTEN + f]


@inline
def settle_team(game: Game, team: int) -> None:
    """Turns the team's gradients into steps, and its curvatures into gains, for a unit of variance."""
    row, others = game.team_work[team], 1 / (game.teams - 1)
    for f in range(FILTERS):
        own, curvature = row[at.SPREAD + f], row[at.CURVATURE + f]
        unknown = own + (game.work[at.GAP_VARIANCE + f] * game.teams / 2 - own) * others * others
        weight = game.weight if f == PUBLISHED else min(game.weight, _MOST_HIDDEN_WEIGHT)
        gain = 1 / (1 + curvature * unknown)
        # No weight takes a step further than the result alone would justify.
        reach = weight * gain if weight * gain * curvature * unknown <= 1 else 1 / (curvature * unknown)
        row[at.GRADIENT + f] *= reach
        row[at.CURVATURE + f] *= gain * min(weight, 1.0)


@inline
def move_player(game: Game, row: np.ndarray, seat: int, part: float) -> None:
    state, slot, counts = game.state[seat], int(game.work[at.SLOT]), min(game.weight, 1.0)
    part *= game.work[at.TEAM_SCALE]
    step, gain = part * row[at.GRADIENT + MAIN], part * part * row[at.CURVATURE + MAIN]
    skill = state[at.VARIANCE + MAIN] + state[at.COVARIANCE]
    form = state[at.FORM_VARIANCE] + state[at.COVARIANCE]
    for f in range(FILTERS):
        linked = skill if f == MAIN else state[at.VARIANCE + f]
        state[f] += clip(linked * part * row[at.GRADIENT + f], _MOST_STEP)
        state[at.VARIANCE + f] += counts * PER_MATCH[f] - linked * linked * part * part * row[at.CURVATURE + f]
    state[at.VARIANCE + SLOW] += counts * _DOUBT * (state[MAIN] - state[SLOW]) ** 2
    state[at.FORM] += clip(form * step, _MOST_STEP)
    state[at.FORM_VARIANCE] -= form * form * gain
    state[at.COVARIANCE] -= skill * form * gain
    _fade_form(state, 1 - counts * (1 / _FORM_MATCHES))
    if slot >= 0:
        state[at.OFFSET + slot] += clip(offset_variance(game, seat) * step, _MOST_STEP)
