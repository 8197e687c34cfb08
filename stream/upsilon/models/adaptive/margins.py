"""The worth of a margin: a running regression of its size on the lead that the winner was thought to have.

Where stronger sides win by more, the slope is steep and a wide win is news. Where they do not, it is flat, and
scores are ignored.
"""

import math

from upsilon.models.adaptive import layout as at
from upsilon.models.adaptive.layout import FILTERS, MAIN, clip
from upsilon.models.adaptive.results import pair_weight
from upsilon.models.common.compiled import inline
from upsilon.models.common.game import Game, outcome

# DIRECTION is below 0 where the lower score usually wins. The last five are the moments of lead and size.
_SEEN, _DIRECTION, _LOG_TYPICAL, _LEAD, _SIZE, _LEAD_LEAD, _LEAD_SIZE, _SIZE_SIZE = range(at.MARGINS, at.KIND_CODE)

_MOST_SIZE = 4.1  # in typical margins; a size nears it smoothly, so a freak score is just a wide win
_PRIOR_SLOPE, _PRIOR_MATCHES, _PRIOR_NOISE = 0.14, 37.0, 2.4
_LEAST_NOISE = 0.02
_MEMORY, _TYPICAL_MEMORY, _DIRECTION_MEMORY = 5000.0, 500.0, 50.0
_MISMATCH = 12.0  # past this lead the regression has no footing
_SMALLEST = 1e-9


@inline
def weigh_margins(game: Game, counts: float) -> None:
    """Adds the margins' evidence to every filter but the published one, and then learns from them."""
    shared, rows = game.shared, game.team_work
    seen, mean_lead, mean_size = min(shared[_SEEN], _MEMORY), shared[_LEAD], shared[_SIZE]
    slope = (seen * shared[_LEAD_SIZE] + _PRIOR_MATCHES * _PRIOR_SLOPE) / (seen * shared[_LEAD_LEAD] + _PRIOR_MATCHES)
    slope = max(slope, 0.0)
    noise = shared[_SIZE_SIZE] - 2 * slope * shared[_LEAD_SIZE] + slope * slope * shared[_LEAD_LEAD] + _LEAST_NOISE
    worth = pair_weight(game) * slope * seen / (seen * noise + _PRIOR_NOISE)
    typical, direction = math.exp(shared[_LOG_TYPICAL]), math.copysign(1.0, shared[_DIRECTION])
    vote = pairs = margins = leads = sizes = lead_lead = lead_size = size_size = 0.0
    for a in range(game.teams):
        for b in range(a + 1, game.teams):
            one, other, side = rows[a], rows[b], 2 * outcome(game, a, b) - 1
            margin = side * (game.score[a] - game.score[b])
            lead = side * (one[at.STRENGTH + MAIN] - other[at.STRENGTH + MAIN])
            vote += (margin > 0) - (margin < 0)
            margin *= direction
            if margin > _SMALLEST and abs(lead) < _MISMATCH:
                size = _MOST_SIZE * margin / (margin + _MOST_SIZE * (typical if seen else margin)) - mean_size
                for f in range(MAIN, FILTERS):
                    gap = one[at.STRENGTH + f] - other[at.STRENGTH + f]
                    surprise = worth * (side * (size + slope * mean_lead) - slope * gap)
                    one[at.GRADIENT + f] += surprise
                    other[at.GRADIENT + f] -= surprise
                    one[at.CURVATURE + f] += worth * slope
                    other[at.CURVATURE + f] += worth * slope
                lead -= mean_lead
                pairs, margins, leads, sizes = pairs + 1, margins + margin, leads + lead, sizes + size
                lead_lead += lead * lead
                lead_size += lead * size
                size_size += size * size
    shared[_DIRECTION] += counts * (clip(vote, 1.0) - shared[_DIRECTION]) * (1 / _DIRECTION_MEMORY)
    if pairs:
        shared[_SEEN] += counts
        typical_rate = counts / min(shared[_SEEN], _TYPICAL_MEMORY)
        shared[_LOG_TYPICAL] += typical_rate * (math.log(margins / pairs) - shared[_LOG_TYPICAL])
        rate = counts / min(shared[_SEEN], _MEMORY)
        each = rate / pairs
        leads, sizes = each * leads, each * sizes
        shared[_LEAD] += leads
        shared[_SIZE] += sizes
        shared[_LEAD_LEAD] = (1 - rate) * shared[_LEAD_LEAD] + each * lead_lead - leads * leads
        shared[_LEAD_SIZE] = (1 - rate) * shared[_LEAD_SIZE] + each * lead_size - leads * sizes
        shared[_SIZE_SIZE] = (1 - rate) * shared[_SIZE_SIZE] + each * size_size - sizes * sizes
