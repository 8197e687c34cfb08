"""Splitting a lobby into even teams."""

from itertools import chain

import numpy as np

from upsilon.ladder.outlook import Outlook, imbalance, log_odds, team_pairs
from upsilon.matchmaking.annealing import anneal, repair
from upsilon.matchmaking.requests import Balance, BalanceRequest
from upsilon.matchmaking.seating import Lobby, any_split, every_split
from upsilon.models.common.table import starts

# Every split is forecast if their seats and pairs of teams come to no more. 16 players in two teams need 109,395.
_EXACT_WORK = 300_000
_RESTARTS = 4
# The heat of each round of a search. The first roams; the rest make up for what strengths miss of the forecast.
_HEATS = (2.0, 0.1, 0.01, 0.0, 0.0, 0.0)
_STEPS_A_PARTY = 200


def balance(outlook: Outlook, request: BalanceRequest) -> Balance:
    """Raises Refusal, with the cause, if no split keeps the rules."""
    parties = [list(map(str, party)) for party in request.parties]
    lobby = Lobby.of(parties, request.teams, [(str(a), str(b)) for a, b in request.apart])
    players = outlook.indexes(list(chain.from_iterable(parties)))
    team_of = any_split(lobby)
    splits = every_split(lobby, _EXACT_WORK // (len(players) + request.teams * (request.teams - 1) // 2))
    exact = splits is not None or len(parties) == request.teams
    if splits is not None:
        team_of = splits[imbalance(_pairs(outlook, players, lobby, splits)).argmin()]
    elif not exact:
        team_of = _search(outlook, players, lobby, team_of)
    members: dict[int, list[str]] = {}
    for party, team in zip(parties, team_of.tolist(), strict=True):
        members.setdefault(team, []).extend(party)
    teams = list(members.values())
    forecast = outlook.forecast(teams)
    return Balance(teams, forecast.win, forecast.draw, forecast.imbalance, exact, outlook.newcomers())


def _pairs(outlook: Outlook, players: np.ndarray, lobby: Lobby, splits: np.ndarray) -> np.ndarray:
    """The forecast of each of splits[split, party], which hold teams."""
    seats = np.repeat(splits, lobby.sizes, axis=1).argsort(axis=1, kind="stable")
    return outlook.pairs(players[seats], lobby.rooms)


def _search(outlook: Outlook, players: np.ndarray, lobby: Lobby, allowed: np.ndarray) -> np.ndarray:
    """Anneals on sums of strengths, and before each round corrects every team's sum by the real forecast."""
    sizes, rooms, apart = lobby
    teams, steps = len(rooms), _STEPS_A_PARTY * len(sizes)
    # Measured within a team of these very players, as their uncertainty sets how much one of them matters.
    strengths = outlook.strengths(players, players[::teams][: rooms[-1]]) * rooms[-1]
    totals = np.add.reduceat(strengths - strengths.mean(), starts(sizes)[:-1])
    first, second = team_pairs(teams)
    best, least = allowed, np.inf
    for restart in range(_RESTARTS):
        # Exchanges between two teams cannot reach every way of packing the parties, so each search packs anew.
        team_of = np.random.default_rng(restart).integers(teams, size=len(sizes))
        if not restart or not repair(team_of, sizes, rooms, apart, steps):
            team_of = allowed.copy()
        pairs = _pairs(outlook, players, lobby, team_of[None])[0]
        for turn, heat in enumerate(_HEATS):
            gaps = log_odds(pairs)
            levels = (np.bincount(first, gaps, teams) - np.bincount(second, gaps, teams)) / teams
            offsets = levels - np.bincount(team_of, totals, teams) / rooms
            anneal(team_of, sizes, totals, apart, offsets, heat, steps, restart * len(_HEATS) + turn)
            pairs = _pairs(outlook, players, lobby, team_of[None])[0]
            if (gap := float(imbalance(pairs))) < least:
                best, least = team_of.copy(), gap
    return best
