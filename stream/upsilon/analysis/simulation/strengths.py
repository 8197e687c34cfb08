"""True strengths, round by round: fixed, Ornstein–Uhlenbeck, jumping or cycling."""

import math

import numpy as np
from scipy.special import ndtri

from upsilon.analysis.simulation.settings import League
from upsilon.models.common.compiled import kernel


def first_strengths(league: League, count: int) -> np.ndarray:
    """Evenly spaced quantiles of the distribution that the league's strengths keep to."""
    if league.strengths == "cycle":
        return league.spread * math.sqrt(2) * np.sin(_phases(count))
    return league.spread * ndtri((np.arange(count) + 0.5) / count)


def _phases(count: int) -> np.ndarray:
    return 2 * np.pi * np.arange(1, count + 1) / count


class Strengths:
    def __init__(self, league: League, random: np.random.Generator) -> None:
        self._league, self._random, self._round = league, random, 0
        self._now = first_strengths(league, league.players)

    def advance(self, rounds: int) -> np.ndarray:
        """The strengths in points during the next rounds, as [round, player]."""
        league = self._league
        self._round += rounds
        if league.strengths == "fixed":
            return self._now[None].repeat(rounds, 0)
        if league.strengths == "cycle":
            # The sine of a sum, which needs no sine for each player in each round.
            turned, phases = np.arange(self._round - rounds, self._round) / league.tau, _phases(league.players)
            waves = np.outer(np.cos(turned), np.sin(phases)) + np.outer(np.sin(turned), np.cos(phases))
            return league.spread * math.sqrt(2) * waves
        memory = math.exp(-1 / league.tau)
        return _wander(self._now, rounds, league.strengths == "jump", memory, float(league.spread), self._random)


@kernel
def _wander(
    now: np.ndarray, rounds: int, jumps: bool, memory: float, spread: float, random: np.random.Generator
) -> np.ndarray:
    path, nudge = np.empty((rounds, len(now))), spread * math.sqrt(1 - memory**2)
    for index in range(rounds):
        for player in range(len(now)):
            if not jumps:
                now[player] = memory * now[player] + nudge * random.standard_normal()
            elif random.random() >= memory:
                now[player] = spread * random.standard_normal()
            path[index, player] = now[player]
    return path
