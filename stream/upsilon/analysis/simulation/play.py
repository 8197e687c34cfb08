"""Who meets whom, and who wins."""

import numpy as np

from upsilon.models.common.compiled import kernel
from upsilon.models.common.scoring import evenness
from upsilon.models.common.win import WIN_NAMES, Q, WinName, chances


def random_pairs(players: int, count: int, random: np.random.Generator) -> np.ndarray:
    """Each match draws two different players, whatever the other matches drew. Returns [match, side]."""
    return _unrank(random.integers(0, players * (players - 1), count), players)


@kernel
def _unrank(codes: np.ndarray, players: int) -> np.ndarray:
    pairs = np.empty((len(codes), 2), np.int64)
    for index, code in enumerate(codes):
        one, other = divmod(code, players - 1)
        other += other >= one
        pairs[index, 0], pairs[index, 1] = min(one, other), max(one, other)
    return pairs


def closest_pairs(ratings: np.ndarray, count: int, random: np.random.Generator, pool: int | None = None) -> np.ndarray:
    """Each match draws one player, who meets the nearest in rating of `pool` drawn rivals, or of everyone."""
    if pool:
        players = random.integers(0, len(ratings), (count, 1))
        rivals = (players + random.integers(1, len(ratings), (count, pool))) % len(ratings)
        nearest = np.abs(ratings[rivals] - ratings[players]).argmin(axis=1)
        return np.sort(np.column_stack([players, rivals[np.arange(count), nearest]]))
    shuffled = random.permutation(len(ratings))  # so that ties fall at random
    order = shuffled[ratings[shuffled].argsort(kind="stable")]
    return _neighbours(order, ratings[order], random.integers(0, len(ratings), count))


@kernel
def _neighbours(order: np.ndarray, ratings: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Pairs the player at each of these places in the order with the nearer of the two beside them."""
    pairs = np.empty((len(places), 2), np.int64)
    for index, place in enumerate(places):
        below = ratings[place] - ratings[place - 1] if place else np.inf
        above = ratings[place + 1] - ratings[place] if place + 1 < len(order) else np.inf
        one, other = order[place], order[place - 1 if below < above else place + 1]
        pairs[index, 0], pairs[index, 1] = min(one, other), max(one, other)
    return pairs


def play_duels(
    gaps: np.ndarray, win: WinName, draws: float, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """For each gap in strength, the first side's true expected score, and the ranks as [match, side]."""
    return _decide(gaps, WIN_NAMES.index(win), float(draws), random.random(len(gaps)))


@kernel
def _decide(gaps: np.ndarray, win: int, draws: float, luck: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    expected, ranks = np.empty(len(gaps)), np.empty((len(gaps), 2), np.uint16)
    for index, gap in enumerate(gaps):
        expected[index] = chance = chances(win, gap)[0]
        half_draw = draws * evenness(chance) / 2
        ranks[index, 0] = 1 + (luck[index] >= chance + half_draw)
        ranks[index, 1] = 1 + (luck[index] < chance - half_draw)
    return expected, ranks


def play_race(strengths: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The ranks in a free-for-all in which any two players finish in the order that the logistic expects."""
    return 1 + np.argsort(np.argsort(-random.gumbel(strengths, 1 / Q)))
