"""One against one: maximum-weight matching (Edmonds' algorithm, in rustworkx) on the real forecasts."""

from itertools import pairwise

import numpy as np
import rustworkx

from upsilon.ladder.outlook import Outlook, team_pairs
from upsilon.matchmaking.lobbies import plan_lobbies
from upsilon.matchmaking.queue import Queue

EXACT_TICKETS = 100
_BLOCK = 10  # the tickets of a larger queue that are matched anew together; the cost a ticket grows with it
_WEIGHT_UNIT = 1e-11  # the algorithm takes integers; the largest worth, 2e7, still fits 63 bits


def plan_duels(outlook: Outlook, queue: Queue) -> np.ndarray:
    """Tickets, pair after pair. A large queue is planned by strength, and then improved block by block."""
    count = len(queue.sizes)
    if count <= EXACT_TICKETS:
        return _match(outlook, queue, *team_pairs(count), np.zeros(count, np.int64))
    pairs, leader = plan_lobbies(outlook, queue).tickets.reshape(-1, 2), np.arange(count)
    leader[pairs[:, 1]] = pairs[:, 0]
    regions = queue.regions.copy()
    regions[pairs[:, 0]] &= regions[pairs[:, 1]]
    first_region = regions & -regions
    order = np.lexsort((leader, queue.strengths[leader], first_region[leader]))
    # A pair is never cut in two, so no block can come out worse than it went in.
    block = np.empty(count, np.int64)
    block[order] = np.arange(count) // _BLOCK
    block = block[leader]
    first = np.repeat(np.arange(count), _BLOCK)
    second = first + np.tile(np.arange(1, _BLOCK + 1), count)
    first, second = order[first[second < count]], order[second[second < count]]
    together = block[first] == block[second]
    return _match(outlook, queue, first[together], second[together], block)


def _match(outlook: Outlook, queue: Queue, first: np.ndarray, second: np.ndarray, block: np.ndarray) -> np.ndarray:
    """The best disjoint choice among these pairs of tickets, which come block by block."""
    allowed = (queue.regions[first] & queue.regions[second] != 0) & ~queue.excludes(first, second)
    pairs = np.stack([first[allowed], second[allowed]], axis=1)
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
