"""The bracket that best serves an aim. No bye meets a bye, so nobody skips more than one round."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from upsilon.analysis.tournaments.knockout import BYE, play_bracket, standard_bracket
from upsilon.models.common.compiled import inline, kernel

_ALL_TRIED_UP_TO = 8  # places: 315 brackets, where 16 places have 638,512,875
_SEARCH_STEPS = 400_000_000  # brackets tried times the square of their size
_MOST_TRIED = 200_000


class Seeding(NamedTuple):
    bracket: np.ndarray
    chance: float
    proven_best: bool


def aim_chance(beats: np.ndarray, bracket: np.ndarray, favoured: Sequence[int]) -> float:
    """The chance that the one favoured entrant is champion, or that the two meet in the final."""
    alive = np.empty((len(bracket).bit_length(), len(bracket)))
    return _chance(np.ascontiguousarray(beats, float), np.asarray(bracket, np.int64), favoured[0], favoured[-1], alive)


def best_bracket(beats: np.ndarray, favoured: Sequence[int], seed: int = 0) -> Seeding:
    """Entrants are in order of strength. The result is never worse than the standard bracket."""
    standard, beats = standard_bracket(len(beats)), np.ascontiguousarray(beats, float)
    if proven := len(standard) <= _ALL_TRIED_UP_TO:
        found = [np.array(bracket) for bracket in all_brackets(sorted(standard.tolist(), reverse=True))]
    else:
        random, tries = np.random.default_rng(seed), min(_SEARCH_STEPS // len(standard) ** 2, _MOST_TRIED) // 2
        found = [
            _climb(beats, start, favoured[0], favoured[-1], tries, random)
            for start in (standard.copy(), _sheltered(len(beats), len(standard), favoured))
        ]
    best = max([standard, *found], key=lambda bracket: round(aim_chance(beats, bracket, favoured), 14))
    return Seeding(np.array(_tidy(best.tolist())), aim_chance(beats, best, favoured), proven)


def all_brackets(entrants: list[int]) -> Iterator[list[int]]:
    """Every way to fill the places, but for mirror images."""
    if len(entrants) == 2:
        if entrants != [BYE, BYE]:
            yield entrants
        return
    others = range(1, len(entrants))
    for chosen in combinations(others, len(entrants) // 2 - 1):
        for top in all_brackets([entrants[i] for i in (0, *chosen)]):
            for bottom in all_brackets([entrants[i] for i in others if i not in chosen]):
                yield top + bottom


def _sheltered(count: int, places: int, favoured: Sequence[int]) -> np.ndarray:
    """A start for the search: the favoured at the two ends, with the byes and the weakest nearest to them."""
    queue = iter([*favoured, *(entrant for entrant in reversed(range(count)) if entrant not in favoured)])
    ties = np.full((places // 2, 2), BYE)
    order = np.arange(len(ties)).reshape(len(favoured), -1).T.ravel()
    ties[order[: len(favoured)], 0] = [next(queue) for _ in favoured]
    for turn, tie in enumerate(order):
        if turn >= len(favoured):
            ties[tie, 0] = next(queue)
        if turn >= places - count:
            ties[tie, 1] = next(queue)
    return ties.ravel()


def _tidy(bracket: list[int]) -> list[int]:
    """The mirror image in which the half with the better seed always comes first."""
    if len(bracket) == 1:
        return bracket
    halves = _tidy(bracket[: len(bracket) // 2]), _tidy(bracket[len(bracket) // 2 :])
    top, bottom = sorted(halves, key=lambda half: (half[0] == BYE, half[0]))
    return top + bottom


@kernel
def _chance(beats: np.ndarray, bracket: np.ndarray, one: int, other: int, alive: np.ndarray) -> float:
    play_bracket(beats, bracket, alive)
    first, second = np.argmax(bracket == one), np.argmax(bracket == other)
    if one == other:
        return alive[-1, first]
    return alive[-2, first] * alive[-2, second] if first ^ second >= len(bracket) // 2 else 0.0


@inline
def _swap(bracket: np.ndarray, one: int, other: int, width: int) -> None:
    for offset in range(width):
        bracket[one + offset], bracket[other + offset] = bracket[other + offset], bracket[one + offset]


@kernel
def _climb(
    beats: np.ndarray, bracket: np.ndarray, one: int, other: int, tries: int, random: np.random.Generator
) -> np.ndarray:
    """Swaps two entrants or two equal parts of the bracket. Early on it accepts small losses, to leave local peaks."""
    rounds = int(np.log2(len(bracket)))
    alive = np.empty((rounds + 1, len(bracket)))
    best, highest = bracket.copy(), _chance(beats, bracket, one, other, alive)
    current = highest
    for attempt in range(tries):
        width = 1 << int(random.random() ** 3 * (rounds - 1))
        here, there = int(random.random() * len(bracket)) & -width, int(random.random() * len(bracket)) & -width
        _swap(bracket, here, there, width)
        double_bye = max(bracket[here], bracket[here ^ 1]) == BYE or max(bracket[there], bracket[there ^ 1]) == BYE
        chance = -1.0 if double_bye else _chance(beats, bracket, one, other, alive)
        if chance >= current * (1 - random.random() * 0.3 / len(bracket) * (1 - attempt / tries) ** 6):
            current = chance
            if chance > highest:
                best, highest = bracket.copy(), chance
        else:
            _swap(bracket, here, there, width)
    return best
