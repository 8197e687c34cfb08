"""Single elimination, exactly. A bracket lists entrants' indexes from top to bottom, with BYE in the empty places."""

import numpy as np
from scipy.special import betainc

from upsilon.errors import Refusal
from upsilon.models.common.compiled import inline, kernel

BYE = -1


def standard_bracket(count: int) -> np.ndarray:
    """Entrant 0 is the top seed. In each round the best seed left would meet the worst, and top seeds get the byes."""
    seeds = np.zeros(1, np.int64)
    while len(seeds) < count:
        seeds = np.column_stack([seeds, 2 * len(seeds) - 1 - seeds]).ravel()
    return np.where(seeds < count, seeds, BYE)


def series(beats: np.ndarray, best_of: int) -> np.ndarray:
    """The chances of winning the majority of an odd number of matches."""
    needed = (best_of + 1) // 2
    return betainc(needed, needed, beats) if best_of > 1 else beats


def knockout_odds(beats: np.ndarray, bracket: np.ndarray) -> np.ndarray:
    """The chance that each entrant gets through each round, as [entrant, round], if i beats j with beats[i, j]."""
    bracket = np.asarray(bracket, np.int64)
    entered = bracket != BYE
    if len(bracket) < 2 or len(bracket).bit_count() != 1 or sorted(bracket[entered]) != list(range(len(beats))):
        raise Refusal("a bracket has 2, 4, 8, 16... places and holds each entrant once")
    odds = np.empty((len(beats), len(bracket).bit_length() - 1))
    odds[bracket[entered]] = _by_place(np.ascontiguousarray(beats, float), bracket, odds.shape[1])[1:, entered].T
    return odds


@kernel
def _by_place(beats: np.ndarray, bracket: np.ndarray, rounds: int) -> np.ndarray:
    alive = np.empty((rounds + 1, len(bracket)))
    play_bracket(beats, bracket, alive)
    return alive


@inline
def play_bracket(beats: np.ndarray, bracket: np.ndarray, alive: np.ndarray) -> None:
    """Fills alive[r, place] with the chance that the entrant in that place is left after r rounds."""
    for place in range(len(bracket)):
        alive[0, place] = bracket[place] != BYE
    for played in range(len(alive) - 1):
        width = 1 << played
        for place in range(len(bracket)):
            # Losses are summed, not wins, so that a half with nobody in it is a walkover.
            falls = 0.0
            if bracket[place] != BYE:
                start = (place ^ width) & -width
                for rival in range(start, start + width):
                    if bracket[rival] != BYE:
                        falls += alive[played, rival] * beats[bracket[rival], bracket[place]]
            alive[played + 1, place] = alive[played, place] * max(1 - falls, 0.0)
