"""Answering a TournamentRequest from a ladder's forecasts. Strengths stay as they are for the whole event."""

import numpy as np

from upsilon.analysis.bounds import checked
from upsilon.analysis.tournaments.knockout import BYE, knockout_odds, series, standard_bracket
from upsilon.analysis.tournaments.requests import Aim, EntrantOdds, TournamentOdds, TournamentRequest
from upsilon.analysis.tournaments.round_robin import expected_scores, round_robin_places
from upsilon.analysis.tournaments.seeding import aim_chance, best_bracket
from upsilon.ladder.outlook import Outlook
from upsilon.models.common.table import Table


def head_to_head(outlook: Outlook, teams: list[list[str]]) -> np.ndarray:
    """Each team's expected score against each other, as [team, opponent]."""
    # A Table has its players and teams in id order.
    lineups = np.array([outlook.indexes(sorted(team)) for team in teams])
    by_id = np.array(sorted(range(len(teams)), key=lambda team: min(teams[team])))
    first, second = by_id[np.array(np.triu_indices(len(teams), 1))]
    expected = outlook.expected(Table.of_equal_teams(np.stack([lineups[first], lineups[second]], axis=1)))
    beats = np.full((len(teams), len(teams)), 0.5)
    beats[first, second], beats[second, first] = expected, 1 - expected
    return beats


def tournament(outlook: Outlook, request: TournamentRequest) -> TournamentOdds:
    """The outlook must know of `request.players()`. A knockout's drawn match is decided by a coin."""
    request = checked(request)
    entered, teams = set(request.players()), request.teams()
    beats = head_to_head(outlook, teams)
    seeds = np.argsort(-beats.sum(axis=1).round(10), kind="stable")
    if request.seeding == "listed":
        seeds = np.arange(len(teams))
    beats = beats[np.ix_(seeds, seeds)]
    entrants = [EntrantOdds(" + ".join(teams[i]), teams[i], seed, 0.0) for seed, i in enumerate(seeds.tolist(), 1)]
    odds = TournamentOdds(request.format, entrants, [name for name in outlook.newcomers() if name in entered])
    if request.format == "knockout":
        _knockout(odds, request, series(beats, request.best_of), np.argsort(seeds))
    else:
        _round_robin(odds, request, beats, outlook)
    entrants.sort(key=lambda entrant: -entrant.win)
    return odds


def _knockout(odds: TournamentOdds, request: TournamentRequest, beats: np.ndarray, seed_of: np.ndarray) -> None:
    """`seed_of` maps the order of the request to the order of `beats` and `odds`."""
    bracket = standard = standard_bracket(len(beats))
    favoured = seed_of[request.favoured()].tolist() if request.favour else [0] if request.aim == "champion" else [0, 1]
    proven = False
    if request.seeding == "drawn":
        bracket = np.full(len(request.entrants), BYE)
        bracket[[entrant is not None for entrant in request.entrants]] = seed_of
    elif request.seeding == "best":
        bracket, _, proven = best_bracket(beats, favoured, request.seed)
    if request.seeding == "best" or request.favour or request.aim == "final":
        chances = aim_chance(beats, bracket, favoured), aim_chance(beats, standard, favoured)
        odds.aim = Aim(request.aim, [odds.entrants[i].entrant for i in favoured], *chances, proven)
    odds.bracket = [None if i == BYE else odds.entrants[i].entrant for i in bracket.tolist()]
    for entrant, reach in zip(odds.entrants, knockout_odds(beats, bracket).tolist(), strict=True):
        entrant.reach, entrant.win = reach, reach[-1]


def _round_robin(odds: TournamentOdds, request: TournamentRequest, beats: np.ndarray, outlook: Outlook) -> None:
    draws = np.zeros(beats.shape)
    pairs = np.triu_indices(len(beats), 1)
    draws[pairs] = [outlook.duel(chance).draw for chance in beats[pairs].tolist()]
    odds.trials = request.trial_count()
    places = round_robin_places(beats, draws + draws.T, request.legs, odds.trials, request.seed).tolist()
    for entrant, score, own in zip(odds.entrants, expected_scores(beats, request.legs).tolist(), places, strict=True):
        entrant.score, entrant.places, entrant.win = score, own, own[0]
