"""Finding the best player with a number of matches that is linear in the field.

All that is assumed is that one player beats each other with chance ½ + `edge` or more. Pairs play series and the
losers leave. By Hoeffding's bound, the best falls in round r with a chance of risk/2^r at most.
"""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

import msgspec
import numpy as np

from upsilon.analysis.tournaments.knockout import series
from upsilon.errors import Refusal

Player = TypeVar("Player")


class Round(msgspec.Struct):
    players: int
    series: int  # the matches that each pair plays
    matches: int


class Plan(msgspec.Struct):
    rounds: list[Round]
    matches: int
    per_player: float  # C: no field needs more than C matches a player
    risk: float  # the bound on the chance of crowning another
    exact_risk: float  # that chance when the best has just the edge assumed, and no bye


def halving_plan(players: int, edge: float = 0.1, risk: float | None = None) -> Plan:
    """`risk` is `edge` unless it is given."""
    risk = edge if risk is None else risk
    if not (2 <= players <= 10**12 and 1e-4 <= edge <= 0.5 and 1e-100 <= risk < 1):
        raise Refusal("a plan needs two players or more, an edge from 0.0001 to 0.5, and a risk between 0 and 1")
    rounds: list[Round] = []
    while players > 1:
        length = math.ceil(math.log(2 ** (len(rounds) + 1) / risk) / (2 * edge**2)) | 1
        rounds.append(Round(players, length, players // 2 * length))
        players -= players // 2
    survives = sum(math.log1p(-series(np.array(0.5 - edge), played.series)) for played in rounds)
    per_player = math.log(4 / risk) / (2 * edge**2) + 2
    return Plan(rounds, sum(played.matches for played in rounds), per_player, risk, -math.expm1(survives))


def find_best(
    players: Sequence[Player],
    play: Callable[[Player, Player, int], float],
    edge: float = 0.1,
    risk: float | None = None,
) -> Player:
    """`play(a, b, matches)` has the two play that many matches, and returns a's wins."""
    left = list(players)
    for played in halving_plan(len(left), edge, risk).rounds:
        pairs = zip(left[::2], left[1::2], strict=False)
        winners = [one if play(one, other, played.series) > played.series / 2 else other for one, other in pairs]
        left = left[2 * len(winners) :] + winners  # whoever had the bye plays first in the next round
    return left[0]


def halving_odds(
    beats: np.ndarray,
    edge: float = 0.1,
    risk: float | None = None,
    trials: int = 2000,
    seed: int = 0,
    advance: Callable[[float], None] = lambda _trials: None,
) -> np.ndarray:
    """How often the procedure crowns each player, from a random order, if i beats j with chance beats[i, j]."""
    random, crowned = np.random.default_rng(seed), np.zeros(len(beats))

    def play(one: int, other: int, matches: int) -> int:
        return random.binomial(matches, beats[one, other])

    for _ in range(trials):
        crowned[find_best(random.permutation(len(beats)).tolist(), play, edge, risk)] += 1
        advance(1)
    return crowned / trials
