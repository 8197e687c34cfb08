"""A good set of matches of any shape from a queue of any size, in bounded work."""

from typing import NamedTuple

import numpy as np

from upsilon.ladder.outlook import Outlook
from upsilon.matchmaking.annealing import anneal_each
from upsilon.matchmaking.gathering import gather_in
from upsilon.matchmaking.queue import Queue
from upsilon.models.common.table import starts

# A unit of work is a ticket looked at. Most queues need a few dozen a ticket.
_WORK_A_TICKET = 1000
_SWEEPS = 2
_SPLITS_TRIED = 4
_STEPS_A_PARTY = 20


class Plan(NamedTuple):
    tickets: np.ndarray  # match after match, and in each, team after team
    worth: float


def plan_lobbies(outlook: Outlook, queue: Queue) -> Plan:
    """The better of two plans: tight lobbies first, or first the old tickets that tight lobbies leave out."""
    by_age = np.argsort(-queue.allowances, kind="stable")
    plan = _plan(outlook, queue, [(by_age, _SWEEPS)])
    if not len(plan.tickets):
        return plan
    stranded = queue.allowances > np.median(queue.allowances[plan.tickets])
    stranded[plan.tickets] = False
    if not stranded.any():
        return plan
    rescue = _plan(outlook, queue, [(by_age[stranded[by_age]], 0), (by_age, _SWEEPS)])
    return rescue if rescue.worth > plan.worth else plan


def _plan(outlook: Outlook, queue: Queue, rounds: list[tuple[np.ndarray, int]]) -> Plan:
    """Each round takes the regions in turn, with its anchors and its number of sweeps."""
    count = len(queue.sizes)
    lobby_of, seat_of = np.full(count, -1), np.zeros(count, np.int64)
    by_strength = np.argsort(queue.strengths, kind="stable")
    regions = queue.regions[by_strength]
    pools = [by_strength[regions >> bit & 1 != 0] for bit in range(int(regions.max()).bit_length())]
    # Small regions go first: they have most need of the tickets that could play elsewhere.
    pools = sorted({pool.tobytes(): pool for pool in pools}.values(), key=len)
    for anchors, sweeps in rounds:
        work, unvisited = _WORK_A_TICKET * (count + 200), sum(map(len, pools))
        for pool in pools:
            share = work * len(pool) // unvisited
            work += gather_in(queue, pool, anchors, sweeps, share, lobby_of, seat_of) - share
            unvisited -= len(pool)
    seated = np.flatnonzero(lobby_of >= 0)
    if not len(seated):
        return Plan(seated, 0.0)
    return _split(outlook, queue, seated[np.lexsort((seat_of[seated], lobby_of[seated]))])


def _split(outlook: Outlook, queue: Queue, tickets: np.ndarray) -> Plan:
    """Evens out each lobby's teams, and keeps the lobbies that the real forecast finds worth playing."""
    sizes = queue.sizes[tickets]
    lobby, team = np.divmod(starts(sizes)[:-1] // queue.team_size, queue.teams)
    orders = tickets[None]
    if queue.team_size > 1:
        # A forecast of many teams is dear, and with so many to choose from, one search does well.
        splits = np.tile(team, (_SPLITS_TRIED if queue.teams <= 4 else 1, 1))
        totals = queue.strengths[tickets] * sizes
        anneal_each(splits, starts(np.bincount(lobby)), sizes, totals, queue.teams, _STEPS_A_PARTY)
        orders = tickets[np.argsort(lobby * queue.teams + splits, axis=1, kind="stable")]
    worths = queue.worth(outlook, orders.ravel()).reshape(len(orders), -1)
    chosen, worth = orders[worths.argmax(axis=0)[lobby], np.arange(len(tickets))], worths.max(axis=0)
    return Plan(chosen[(worth > 0)[lobby]], float(worth[worth > 0].sum()))
