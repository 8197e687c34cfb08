"""Simulating a league and measuring the ratings against the truth. Every figure is in points, or in rounds."""

import math
from collections.abc import Callable

import msgspec
import numpy as np

from upsilon.analysis.bounds import checked
from upsilon.analysis.simulation.process import Duels, Stretch, run_league
from upsilon.analysis.simulation.settings import League
from upsilon.analysis.simulation.theory import CONVERGED, Theory, linearised
from upsilon.analysis.simulation.updates import OwnUpdate, laboratory_model
from upsilon.calibration import SUM_COUNT, Calibration, summarise
from upsilon.models.common.compiled import kernel
from upsilon.models.common.model import Model
from upsilon.models.common.table import MICRO

Advance = Callable[[float], None]
_CURVE_POINTS = 300
_ROUNDS_AHEAD = 50
_RATING_SQUARES, _STRENGTH_SQUARES, _MOVES, _MISSES = range(4)


class Simulation(msgspec.Struct):
    """Errors are root mean squares of rating less strength, both centred, over players and measured rounds."""

    model: str
    league: League
    matches: int
    error: float
    bias: float  # the part of the error that each player keeps, whatever the round
    noise: float  # the rest: error² = bias² + noise²
    spread: float  # the standard deviation of ratings across players
    true_spread: float
    converged_after: int | None  # rounds from the cold start; null if the error was still moving at the end
    move: float  # the mean size of a change
    forecast_error: float  # the root mean square of forecast less true chance
    favourite_given: float
    favourite_scored: float
    calibration: Calibration
    theory: Theory | None
    flaw: str | None  # of an OwnUpdate: the first condition on Υ that it breaks
    curve: list[tuple[int, float]]  # rounds played, and the error then


def simulate(model: Model | str = "elo", league: League | None = None, advance: Advance = lambda _: None) -> Simulation:
    """`advance` is told how many matches have just been played."""
    model, league = laboratory_model(model) if isinstance(model, str) else model, checked(league or League())
    squares, totals, sums, bias = np.zeros(league.all_rounds), np.zeros(4), np.zeros(SUM_COUNT), 0.0
    for run in range(league.runs):
        duels = Duels(model, league.players, league.days)
        ratings, offsets, warm_sums = np.zeros(league.players), np.zeros(league.players), np.zeros(SUM_COUNT)
        for stretch in run_league(league, duels, run):
            if stretch.first_round < league.warm_up:
                _measure(stretch, ratings, squares, np.zeros_like(offsets), np.zeros_like(totals))
                warm_sums = duels.track.sums.copy()
            else:
                _measure(stretch, ratings, squares, offsets, totals)
            advance(len(stretch.pairs))
        sums += duels.track.sums - warm_sums
        bias += np.square(offsets / league.rounds).mean() / league.runs
    squares /= league.runs
    variance, rounds = squares[league.warm_up :].mean(), league.rounds * league.runs
    calibration = msgspec.structs.replace(summarise(sums.tolist()), recent_log_loss=None)
    filled = [cell for cell in calibration.bins if cell.count]
    return Simulation(
        model=model.spec,
        league=league,
        matches=league.matches,
        error=math.sqrt(variance),
        bias=math.sqrt(bias),
        noise=math.sqrt(max(variance - bias, 0)),
        spread=math.sqrt(totals[_RATING_SQUARES] / rounds),
        true_spread=math.sqrt(totals[_STRENGTH_SQUARES] / rounds),
        converged_after=_converged_after(squares, league.warm_up),
        move=float(totals[_MOVES]) / (2 * calibration.matches),
        forecast_error=math.sqrt(totals[_MISSES] / calibration.matches),
        favourite_given=sum(cell.count * (cell.predicted or 0) for cell in filled) / calibration.matches,
        favourite_scored=sum(cell.count * (cell.observed or 0) for cell in filled) / calibration.matches,
        calibration=calibration,
        theory=linearised(league, model),
        flaw=model.flaw() if isinstance(model, OwnUpdate) else None,
        curve=_curve(squares),
    )


def _measure(
    stretch: Stretch, ratings: np.ndarray, squares: np.ndarray, offsets: np.ndarray, totals: np.ndarray
) -> None:
    seats, rated = stretch.pairs.reshape(len(stretch.strengths), -1), stretch.rated
    _follow(stretch.strengths, seats, rated.changes, ratings, squares[stretch.first_round :], offsets, totals)
    totals[_MISSES] += np.square(rated.pairs - stretch.truth).sum()


@kernel
def _follow(
    strengths: np.ndarray,
    seats: np.ndarray,
    changes: np.ndarray,
    ratings: np.ndarray,
    squares: np.ndarray,
    offsets: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Replays the changes, to see the ratings at the end of each round."""
    count, seat, moves, rating_squares, strength_squares = len(ratings), 0, 0.0, 0.0, 0.0
    for index in range(len(seats)):
        for player in seats[index]:
            ratings[player] = (changes[seat]["before"] + changes[seat]["change"]) * (1 / MICRO)
            moves += abs(changes[seat]["change"])
            seat += 1
        mean_rating, mean_strength, square = ratings.mean(), strengths[index].mean(), 0.0
        for player in range(count):
            rating, strength = ratings[player] - mean_rating, strengths[index, player] - mean_strength
            offsets[player] += rating - strength
            square += (rating - strength) ** 2
            rating_squares += rating**2
            strength_squares += strength**2
        squares[index] += square / count
    totals[_MOVES] += moves / MICRO
    totals[_RATING_SQUARES] += rating_squares / count
    totals[_STRENGTH_SQUARES] += strength_squares / count


def _converged_after(squares: np.ndarray, warm_up: int) -> int | None:
    """The first round with an error near the stationary one, if the measured rounds show that there is one."""
    measured = squares[warm_up:]
    level, late = measured.mean(), measured[len(measured) // 2 :].mean()
    if not late / CONVERGED <= level <= late * CONVERGED:
        return None
    # The rounds that follow must be near too, for an error can pass through its last level on the way.
    rounds, running = np.arange(len(squares)), np.concatenate([[0], np.cumsum(squares)])
    ends = np.minimum(2 * rounds + _ROUNDS_AHEAD, len(squares))
    both = np.stack([squares, (running[ends] - running[rounds]) / (ends - rounds)])
    near = ((both <= level * CONVERGED**2) & (both >= level / CONVERGED**2)).all(axis=0)
    return int(np.argmax(near)) + 1 if near.any() else None


def _curve(squares: np.ndarray) -> list[tuple[int, float]]:
    """Early rounds one by one, and later ones averaged over ever longer spans."""
    ends = np.unique(np.geomspace(1, len(squares), _CURVE_POINTS).round().astype(int))
    spans = np.diff(ends, prepend=0)
    return list(zip(ends.tolist(), np.sqrt(np.add.reduceat(squares, ends - spans) / spans).tolist(), strict=True))
