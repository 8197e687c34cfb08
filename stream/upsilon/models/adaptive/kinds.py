"""Kinds of match. The first few that a ladder sees each get a slot, and later ones count as no kind at all."""

from upsilon.models.adaptive import layout as at
from upsilon.models.adaptive.layout import KINDS, clip
from upsilon.models.adaptive.results import evidence_on
from upsilon.models.common.compiled import inline
from upsilon.models.common.game import Game

_OFFSET_PRIOR, _OFFSET_HALVED_AFTER, _OFFSET_SETTLED_AFTER = 0.2, 26.0, 120.0
_STAKES_PRECISION, _MOST_STAKES_PRECISION = 120.0, 1000.0


@inline
def find_kind(game: Game) -> None:
    shared, work = game.shared, game.work
    work[at.SLOT], work[at.STAKES] = -1, 1
    if game.kind:
        slot, total = -1, 0.0
        for i in range(KINDS):
            total += shared[at.KIND_COUNT + i]
            if slot < 0 and (shared[at.KIND_CODE + i] == game.kind or shared[at.KIND_CODE + i] == 0):
                slot = i
        if slot >= 0:
            work[at.SLOT], work[at.STAKES] = slot, 1 + shared[at.KIND_STAKES + slot]
            work[at.KIND_SHARE] = (shared[at.KIND_COUNT + slot] + 1) / (total + 1)


@inline
def offset_variance(game: Game, seat: int) -> float:
    """Reckoned from the matches of this kind that the player is likely to have had, which spares storing it."""
    played = min(game.games[seat] * game.work[at.KIND_SHARE], _OFFSET_SETTLED_AFTER)
    return _OFFSET_PRIOR * _OFFSET_HALVED_AFTER / (_OFFSET_HALVED_AFTER + played)


@inline
def learn_kind(game: Game, counts: float) -> None:
    """Learns the kind's stakes: how much more, or less, strength tells in it than in other kinds."""
    shared, slot = game.shared, int(game.work[at.SLOT])
    if slot >= 0:
        shared[at.KIND_CODE + slot] = game.kind
        shared[at.KIND_COUNT + slot] += counts
        gradient, curvature = evidence_on(game, at.STRENGTH + at.BLEND, at.BLEND)
        precision = min(shared[at.KIND_PRECISION + slot] + counts * curvature, _MOST_STAKES_PRECISION)
        step = clip(counts * gradient / (precision + _STAKES_PRECISION), 0.05)
        shared[at.KIND_PRECISION + slot] = precision
        shared[at.KIND_STAKES + slot] = clip(shared[at.KIND_STAKES + slot] + step, 0.9)
