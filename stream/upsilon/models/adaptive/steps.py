"""One match, from its forecast to the new ratings."""

import math

import numpy as np

from upsilon.models.adaptive import layout as at
from upsilon.models.adaptive.blend import blend_team, learn_blend
from upsilon.models.adaptive.career import add_career, extend_career
from upsilon.models.adaptive.filters import add_player, compare_teams, move_player, settle_team
from upsilon.models.adaptive.kinds import find_kind, learn_kind
from upsilon.models.adaptive.layout import BLEND, MAIN, PUBLISHED, clip
from upsilon.models.adaptive.margins import weigh_margins
from upsilon.models.adaptive.results import evidence_on, weigh_places
from upsilon.models.common.compiled import inline
from upsilon.models.common.game import Game
from upsilon.models.common.table import MICRO
from upsilon.models.common.win import Q

_LEAST_SIZE = 0.25
_WORTH_DRIFT = 5e-6


@inline
def prepare(game: Game) -> None:
    find_kind(game)
    everyone = 0.0
    for team in range(game.teams):
        row = game.team_work[team]
        for i in range(at.TEAM_COLUMNS):
            row[i] = 0
        for seat in range(game.first[team], game.first[team + 1]):
            row[at.PLAYERS] += game.share[seat]
        everyone += row[at.PLAYERS]
    # A team is a little more than the mean of its players: 1.5 times it for teams of five.
    game.work[at.TEAM_SCALE] = math.sqrt(math.sqrt(everyone / game.teams)) if everyone > game.teams else 1.0
    for team in range(game.teams):
        row = game.team_work[team]
        row[at.HOME] = game.home == team
        row[at.SIZE] = 0.0 if row[at.PLAYERS] == 1 else math.log(max(row[at.PLAYERS], _LEAST_SIZE))
        for seat in range(game.first[team], game.first[team + 1]):
            part = game.share[seat] / row[at.PLAYERS]
            add_player(game, row, seat, part)
            add_career(game, row, seat, part)
    compare_teams(game)
    for team in range(game.teams):
        blend_team(game, game.team_work[team])


@inline
def expect(game: Game, a: int, b: int) -> float:
    gap = game.team_work[a, at.STRENGTH + BLEND] - game.team_work[b, at.STRENGTH + BLEND]
    odds = math.exp(-abs(gap))
    return (1.0 if gap >= 0 else odds) / (1 + odds)


@inline
def _learn_worth(game: Game, column: int, worth: int, counts: float) -> None:
    """A Kalman step for what the filters allow for playing at home, or for a larger team."""
    gradient, curvature = evidence_on(game, column, MAIN)
    variance = game.shared[worth + 1]
    gain = counts * variance / (1 + curvature * variance + game.work[at.GAP_VARIANCE + MAIN] / 4)
    game.shared[worth] += clip(gain * gradient, 1.0)
    game.shared[worth + 1] += curvature * (counts * _WORTH_DRIFT - gain * variance)


@inline
def update(game: Game) -> None:
    counts = min(game.weight, 1.0)
    if counts == 0:
        return
    weigh_places(game)
    if not math.isnan(game.score[0]):
        weigh_margins(game, counts)
    levels, uneven = 0.0, False
    for team in range(game.teams):
        levels += game.team_work[team, at.LEVEL]
        uneven |= game.team_work[team, at.SIZE] != game.team_work[0, at.SIZE]
    if game.home >= 0:
        _learn_worth(game, at.HOME, at.HOME_WORTH, counts)
    if uneven:
        _learn_worth(game, at.SIZE, at.SIZE_WORTH, counts)
    learn_kind(game, counts)
    learn_blend(game, counts)
    for team in range(game.teams):
        row = game.team_work[team]
        settle_team(game, team)
        for seat in range(game.first[team], game.first[team + 1]):
            move_player(game, row, seat, game.share[seat] / row[at.PLAYERS])
            extend_career(game, seat, (levels - row[at.LEVEL]) / (game.teams - 1), counts)
            game.rating[seat] = np.rint(game.state[seat, PUBLISHED] * (MICRO / Q))
            game.state[seat, PUBLISHED] = game.rating[seat] * (Q / MICRO)
