"""Splitting a lobby into even teams."""

from itertools import chain

import numpy as np

from upsilon.ladder.outlook import Outlook, imbalance, log_odds, team_pairs
from upsilon.matchmaking.annealing import anneal
from upsilon.matchmaking.requests import Balance, BalanceRequest
from upsilon.matchmaking.seating import Lobby, any_split

EXACT_PLAYERS = 16
# The heat of each round of the search. Hot rounds roam; cold ones make up for what strengths miss of the forecast.
_HEATS = (1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.1, 0.0, 0.0, 0.01, 0.0, 0.0, 0.0)
_STEPS_A_PARTY = 200


def balance(outlook: Outlook, request: BalanceRequest) -> Balance:
    """Raises Refusal, with the cause, if no split keeps the rules."""
    parties = [list(map(str, party)) for party in request.parties]
    lobby = Lobby.of(parties, request.teams, [(str(a), str(b)) for a, b in request.apart])
    players = outlook.indexes(list(chain.from_iterable(parties)))
    team_of = any_split(lobby)
    exact = request.teams == 2 and len(players) <= EXACT_PLAYERS
    if exact:
        team_of = _best_of_all(outlook, players, lobby)
    elif len(parties) > request.teams:
        team_of = _search(outlook, players, lobby, team_of)
    members: dict[int, list[str]] = {}
    for party, team in zip(parties, team_of.tolist(), strict=True):
        members.setdefault(team, []).extend(party)
    teams = list(members.values())
    forecast = outlook.forecast(teams)
    exact = exact or len(parties) == request.teams
    return Balance(teams, forecast.win, forecast.draw, forecast.imbalance, exact, outlook.newcomers())


def _pairs(outlook: Outlook, players: np.ndarray, lobby: Lobby, splits: np.ndarray) -> np.ndarray:
    """The forecast of each of splits[split, party], which hold teams."""
    seats = np.repeat(splits, lobby.sizes, axis=1).argsort(axis=1, kind="stable")
    return outlook.pairs(players[seats], lobby.rooms)


def _best_of_all(outlook: Outlook, players: np.ndarray, lobby: Lobby) -> np.ndarray:
    # Bit p is party p's team. Teams of one size are interchangeable, so the last party then stays in the first.
    parties = len(lobby.sizes)
    seated = np.zeros(1, np.int64)
    for size in lobby.sizes[: parties - (lobby.rooms[0] == lobby.rooms[1])].tolist():
        seated = np.concatenate([seated, seated + size])
    splits = (np.flatnonzero(seated == lobby.rooms[1])[:, None] >> np.arange(parties) & 1).astype(np.uint8)
    first, second = np.nonzero(lobby.apart)
    splits = splits[(splits[:, first] != splits[:, second]).all(axis=1)]
    return splits[imbalance(_pairs(outlook, players, lobby, splits)).argmin()]


def _search(outlook: Outlook, players: np.ndarray, lobby: Lobby, team_of: np.ndarray) -> np.ndarray:
    """Anneals on sums of strengths, corrects each team's sum by the real forecast, and goes on from the best yet."""
    teams, size = len(lobby.rooms), int(lobby.rooms[-1])
    strengths = outlook.strengths(players, size) * size
    totals = np.add.reduceat(strengths - strengths.mean(), lobby.sizes.cumsum() - lobby.sizes)
    first, second = team_pairs(teams)
    best = _pairs(outlook, players, lobby, team_of[None])[0]
    for seed, heat in enumerate(_HEATS):
        gaps = log_odds(best)
        levels = (np.bincount(first, gaps, teams) - np.bincount(second, gaps, teams)) / teams
        offsets = levels - np.bincount(team_of, totals, teams) / lobby.rooms
        trial = team_of.copy()
        anneal(trial, lobby.sizes, totals, lobby.apart, offsets, heat, _STEPS_A_PARTY * len(totals), seed)
        pairs = _pairs(outlook, players, lobby, trial[None])[0]
        if imbalance(pairs) < imbalance(best):
            team_of, best = trial, pairs
    return team_of
