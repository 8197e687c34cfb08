"""Making matches from a queue of tickets."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import TypeVar

import numpy as np

from upsilon.ladder.outlook import Outlook
from upsilon.matchmaking.duels import plan_duels
from upsilon.matchmaking.lobbies import plan_lobbies
from upsilon.matchmaking.queue import Queue
from upsilon.matchmaking.requests import Pairing, Pairings, PairingsRequest
from upsilon.models.common.table import starts

Item = TypeVar("Item")


def pairings(outlook: Outlook, request: PairingsRequest) -> Pairings:
    """Disjoint matches of the greatest total worth found. Matches, teams and tickets keep the request's order."""
    ids = [str(ticket.id) for ticket in request.tickets]
    names = list(map(str, chain.from_iterable([ticket.players for ticket in request.tickets])))
    teams, team_size = request.teams, request.team_size
    if len(names) < teams * team_size:
        return Pairings([], ids, outlook.newcomers())
    queue = Queue.of(outlook, request, ids, names)
    tickets = plan_duels(outlook, queue) if teams * team_size == 2 else plan_lobbies(outlook, queue).tickets
    if not len(tickets):
        return Pairings([], ids, outlook.newcomers())
    tickets, bounds = _in_request_order(queue, tickets)

    seated = [names[seat] for seat in queue.seats(tickets).tolist()]
    lineups = _chunks(_chunks(seated, team_size), teams)
    listed = [ids[ticket] for ticket in tickets.tolist()]
    matches = [
        Pairing(lineup, listed[start:end], forecast.win, forecast.draw, forecast.imbalance, region)
        for lineup, (start, end), forecast, region in zip(
            lineups,
            pairwise(bounds.tolist()),
            outlook.forecasts(lineups),
            _regions(request, queue, tickets, bounds),
            strict=True,
        )
    ]
    matched = set(listed)
    return Pairings(matches, [id_ for id_ in ids if id_ not in matched], outlook.newcomers())


def _chunks(items: Sequence[Item], size: int) -> list[list[Item]]:
    return list(map(list, zip(*[iter(items)] * size, strict=True)))


def _in_request_order(queue: Queue, tickets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same matches and teams, each by its first ticket, and where each match begins."""
    team = starts(queue.sizes[tickets])[:-1] // queue.team_size
    match = team // queue.teams
    first_of_team, first_of_match = (
        np.minimum.reduceat(tickets, starts(np.bincount(group))[:-1])[group] for group in (team, match)
    )
    order = np.lexsort((tickets, first_of_team, first_of_match))
    return tickets[order], np.flatnonzero(np.diff(first_of_match[order], prepend=-1, append=-1))


def _regions(request: PairingsRequest, queue: Queue, tickets: np.ndarray, bounds: np.ndarray) -> list[str | None]:
    """For each match, the first region named in the request that all accept, or None if no ticket of it has a list."""
    names, has_list = request.regions(), np.array([bool(ticket.regions) for ticket in request.tickets])
    common = np.bitwise_and.reduceat(queue.regions[tickets], bounds[:-1])
    common *= np.logical_or.reduceat(has_list[tickets], bounds[:-1])
    return [names[(bits & -bits).bit_length() - 1] if bits else None for bits in common.tolist()]
