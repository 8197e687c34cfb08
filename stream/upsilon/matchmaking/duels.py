"""One against one: maximum-weight matching (Edmonds' algorithm, in rustworkx) on the real forecasts."""

from itertools import pairwise

import numpy as np
import rustworkx

from upsilon.ladder.outlook import Outlook, team_pairs
from upsilon.matchmaking.lobbies import plan_lobbies
from upsilon.matchmaking.queue import Queue

EXACT_TICKETS = 100
_NEIGHBOURS = 4  # in a larger queue, the next stronger tickets that each one is tried against
_WEIGHT_UNIT = 1e-11  # the algorithm takes integers; the largest worth, 2e7, still fits 63 bits


def plan_duels(outlook: Outlook, queue: Queue) -> np.ndarray:
    """Tickets, pair after pair. A large queue is planned by strength, and then improved block by block."""
    count = len(queue.sizes)
    if count <= EXACT_TICKETS:
        pairs = np.stack(team_pairs(count), axis=1)
        return _match(outlook, queue, pairs[queue.may_meet(pairs[:, 0], pairs[:, 1])], np.zeros(count, np.int64))
    planned, leader = plan_lobbies(outlook, queue).tickets.reshape(-1, 2), np.arange(count)
    leader[planned[:, 1]] = planned[:, 0]
    # A planned pair stands side by side and in one block, so no block can come out worse than it went in.
    order = np.lexsort((leader, queue.strengths[leader]))
    block = (order.argsort() // EXACT_TICKETS)[leader]
    found, wanted, places = [], np.full(count, _NEIGHBOURS), np.arange(count)
    for distance in range(1, EXACT_TICKETS):
        places = places[(wanted[places] > 0) & (places + distance < count)]
        places = places[block[order[places]] == block[order[places + distance]]]
        if not len(places):
            break
        fitting = places[queue.may_meet(order[places], order[places + distance])]
        wanted[fitting] -= 1
        found.append(np.stack([fitting, fitting + distance], axis=1))
    pairs = np.concatenate(found)
    return _match(outlook, queue, order[pairs[pairs[:, 0].argsort(kind="stable")]], block)


def _match(outlook: Outlook, queue: Queue, pairs: np.ndarray, block: np.ndarray) -> np.ndarray:
    """The best disjoint choice among these pairs of tickets, which come block by block."""
    weights = np.ceil(queue.worth(outlook, pairs.ravel()) / _WEIGHT_UNIT).astype(np.int64)
    pairs, weights = pairs[weights > 0], weights[weights > 0]
    # Each block's graph numbers its own tickets from 0.
    by_block = np.argsort(block, kind="stable")
    start = np.searchsorted(block[by_block], block)
    node = by_block.argsort() - start
    edges = list(zip(*node[pairs].T.tolist(), weights.tolist(), strict=True))
    offsets = start[pairs[:, 0]]
    chosen = []
    for low, high in pairwise([*np.flatnonzero(np.diff(offsets, prepend=-1)).tolist(), len(edges)]):
        graph, offset = rustworkx.PyGraph[None, int](), int(offsets[low])
        graph.extend_from_weighted_edge_list(edges[low:high])
        chosen += [(offset + a, offset + b) for a, b in rustworkx.max_weight_matching(graph, weight_fn=int)]
    return by_block[np.array(chosen, np.int64).ravel()]
