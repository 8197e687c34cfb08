"""The waiting tickets as columns, and what a match among them is worth."""

from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from upsilon.ladder.outlook import Outlook, imbalance
from upsilon.matchmaking.requests import PairingsRequest
from upsilon.models.common.table import starts


class Queue(NamedTuple):
    """Everything is by ticket unless it says otherwise."""

    teams: int
    team_size: int
    players: np.ndarray  # indexes into the outlook's names, ticket after ticket
    first_player: np.ndarray
    sizes: np.ndarray
    strengths: np.ndarray  # the mean of its players' log-odds against a newcomer
    allowances: np.ndarray  # the mismatch that it accepts
    regions: np.ndarray  # a bit a region
    excluded: np.ndarray  # the tickets that it excludes or that exclude it, ticket after ticket
    first_excluded: np.ndarray
    barred: np.ndarray  # the same, sorted, as one ticket × the number of tickets + the other

    @classmethod
    def of(cls, outlook: Outlook, request: PairingsRequest, ids: list[str], names: list[str]) -> Self:
        players, sizes = outlook.indexes(names), np.array([len(ticket.players) for ticket in request.tickets])
        first = starts(sizes)
        strengths = np.add.reduceat(outlook.strengths(players), first[:-1]) / sizes
        allowances = request.tolerance + request.widening * np.array([ticket.waited for ticket in request.tickets])
        shape = request.teams, request.team_size
        return cls(*shape, players, first, sizes, strengths, allowances, _regions(request), *_exclusions(request, ids))

    def may_meet(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Whether each of these pairs of tickets has a region in common and no exclusion."""
        allowed = self.regions[first] & self.regions[second] != 0
        if len(self.barred):
            asked = first * len(self.sizes) + second
            allowed &= self.barred.take(np.searchsorted(self.barred, asked), mode="clip") != asked
        return allowed

    def seats(self, tickets: np.ndarray) -> np.ndarray:
        """Where the players of these tickets stand in `players`."""
        sizes = self.sizes[tickets]
        return np.repeat(self.first_player[tickets] - starts(sizes)[:-1], sizes) + np.arange(sizes.sum())

    def worth(self, outlook: Outlook, tickets: np.ndarray) -> np.ndarray:
        """The objective: over each match's players, allowance less mismatch. Tickets stand team after team."""
        seated, seats = np.repeat(tickets, self.sizes[tickets]), self.seats(tickets)
        lobby_size = self.teams * self.team_size
        pairs = outlook.pairs(self.players[seats].reshape(-1, lobby_size), np.full(self.teams, self.team_size))
        mismatch = imbalance(pairs)
        if self.team_size > 1:
            within_teams = self.strengths[seated].reshape(-1, self.teams, self.team_size).var(axis=2).mean(axis=1)
            mismatch += np.tanh(np.sqrt(within_teams) / 2) / 4
        return self.allowances[seated].reshape(-1, lobby_size).sum(axis=1) - lobby_size * mismatch


def _regions(request: PairingsRequest) -> np.ndarray:
    bits = {region: 1 << index for index, region in enumerate(request.regions())}
    listed, anywhere = [ticket.regions for ticket in request.tickets], sum(bits.values()) or 1
    masks = {regions: sum(map(bits.__getitem__, set(regions))) or anywhere for regions in set(listed)}
    return np.fromiter(map(masks.__getitem__, listed), np.uint64, len(listed))


def _exclusions(request: PairingsRequest, ids: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count, listed = len(ids), [ticket.exclude for ticket in request.tickets]
    index = dict(zip(ids, range(count), strict=True)).get
    others = np.array([index(str(other), -1) for other in chain.from_iterable(listed)], np.int64)
    owners = np.repeat(np.arange(count), list(map(len, listed)))
    # A ticket that is named but absent has left the queue.
    present = (others >= 0) & (others != owners)
    owners, others = owners[present], others[present]
    barred = np.sort(np.concatenate([owners * count + others, others * count + owners]))
    return barred % count, np.searchsorted(barred, np.arange(count + 1) * count), barred
