"""The one loop that takes every model through a table of matches: forecast, score, update, apply policies."""

import math
import sys
import zlib
from collections.abc import Callable
from inspect import isfunction
from pathlib import Path
from typing import NamedTuple

import numpy as np

from upsilon import calibration
from upsilon.models.common.change import BY_MODEL
from upsilon.models.common.compiled import inline, int64, kernel
from upsilon.models.common.game import Game, outcome
from upsilon.models.common.policy import BOTS, LEAVERS, apply_policies, hold_fixed
from upsilon.models.common.scoring import learn_draws, score_match, score_pair
from upsilon.models.common.table import MICRO

# A leaver's loss comes from rating the match again with their team last. Past this many teams with leavers,
# several go last together, which bounds the cost.
_MOST_TRIALS = 8


class Run(NamedTuple):
    """The arguments of a model's kernel, in order. They are passed one by one, which Numba takes faster."""

    matches: np.ndarray
    teams: np.ndarray
    seats: np.ndarray
    weights: np.ndarray  # by match
    idle: np.ndarray  # by seat, as in Game
    games: np.ndarray
    rows: np.ndarray  # [player, word]: at `column` the rating, and after it the state, as doubles
    column: int
    params: np.ndarray
    newcomer: np.ndarray
    shift: np.ndarray
    shared: np.ndarray
    sums: np.ndarray
    policy: np.ndarray
    books: np.ndarray  # out
    changes: np.ndarray  # out: a CHANGE a seat. If empty, the kernel only forecasts and alters nothing
    expected: np.ndarray  # out: each team's mean expected score
    pairs: np.ndarray  # out, unless empty: the expected score of a against b, for each a < b of each match


@inline
def _seat_players(game: Game, run: Run, reals: np.ndarray, first_seat: int) -> None:
    for seat in range(game.first[game.teams]):
        record = run.seats[first_seat + seat]
        game.share[seat] = record["share"]
        game.idle[seat] = run.idle[first_seat + seat]
        game.games[seat] = run.games[first_seat + seat]
        if run.policy[BOTS] and not math.isnan(record["fixed"]):
            game.rating[seat] = np.rint(record["fixed"] * MICRO)
            for i in range(len(run.newcomer)):
                game.state[seat, i] = run.newcomer[i] + run.shift[i] * record["fixed"]
        else:
            game.rating[seat] = run.rows[record["player"], run.column]
            for i in range(len(run.newcomer)):
                game.state[seat, i] = reals[record["player"], run.column + 1 + i]


@inline
def _find_leavers(game: Game, run: Run, first_seat: int, trial_of: np.ndarray) -> int:
    """Gives each team with a leaver the trial in which it comes last, and others -1. Returns the number of trials."""
    found = 0
    for team in range(game.teams):
        trial_of[team] = -1
        for seat in range(game.first[team], game.first[team + 1]):
            if run.seats[first_seat + seat]["left"] and run.policy[LEAVERS] and trial_of[team] < 0:
                trial_of[team] = found % _MOST_TRIALS
                found += 1
    return min(found, _MOST_TRIALS)


@inline
def _store_players(
    game: Game, run: Run, reals: np.ndarray, first_seat: int, trial_of: np.ndarray, forfeited: np.ndarray
) -> None:
    for team in range(game.teams):
        for seat in range(game.first[team], game.first[team + 1]):
            player, record = run.seats[first_seat + seat], run.changes[first_seat + seat]
            row = player["player"]
            is_fixed = run.policy[BOTS] != 0 and not math.isnan(player["fixed"])
            before = run.rows[row, run.column]
            rated_as = int64(np.rint(player["fixed"] * MICRO)) if is_fixed else before
            record["before"], record["change"] = before, game.rating[seat] - rated_as
            record["policy"], record["why"] = 0, 0
            run.books[BY_MODEL] += record["change"]
            if is_fixed:
                hold_fixed(record, run.books, rated_as)
            else:
                deserted = trial_of[team] >= 0
                forfeit = float(forfeited[seat] - before) if deserted and player["left"] else math.nan
                apply_policies(game, seat, record, run.policy, run.books, forfeit, deserted)
            after = before + record["change"]
            run.rows[row, run.column] = after
            moved = (after - game.rating[seat]) / MICRO
            for i in range(len(run.newcomer)):
                reals[row, run.column + 1 + i] = game.state[seat, i] + run.shift[i] * moved


def kernel_for(
    prepare: Callable[[Game], None],
    expect: Callable[[Game, int, int], float],
    update: Callable[[Game], None],
    work_columns: int,
    work_size: int = 0,
) -> Callable[..., None]:
    """Compiles a model's three `inline` steps into a kernel that takes the fields of Run.

    prepare: ages the players and sums the teams. expect: team a's expected score against team b. update: applies
    the result. The two numbers size the scratch arrays of Game.
    """

    def rate(*arguments: np.ndarray) -> None:
        run = Run(*arguments)  # type: ignore[arg-type]
        reals = run.rows.view(np.float64)
        most = 2
        for match in run.matches:
            most = max(most, match["seats"])
        whole, real = np.zeros((5, most + 1), np.int64), np.zeros((4, most))
        first, rank, rating, trial_of, forfeited = whole[0], whole[1], whole[2], whole[3], whole[4]
        score, share, idle, games = real[0], real[1], real[2], real[3]
        state = np.empty((most, len(run.newcomer)))
        seat_work, team_work = np.empty((most, work_columns)), np.empty((most, work_columns))
        work, tally = np.empty(work_size), np.empty((most, 2), np.int64)
        kept, chances = np.empty_like(run.shared), np.empty(_most_pairs(run.matches))
        players, scratch = (share, idle, games, rating, state), (seat_work, team_work, work, tally)
        blank = Game(0, first, 0, 0, 0.0, rank, score, *players, run.params, run.shared, *scratch)
        _drive(prepare, expect, update, run, reals, blank, trial_of, forfeited, kept, chances)

    # Numba notices edits only to the file of the function that it caches, so the name covers the rest.
    modules = _with_imports({step.__module__ for step in (prepare, expect, update)})
    steps = {Path(str(sys.modules[name].__file__)) for name in modules}
    sources = b"".join(
        path.read_bytes() for path in sorted({*steps, Path(calibration.__file__), *Path(__file__).parent.glob("*.py")})
    )
    rate.__qualname__ = f"{update.__module__.rpartition('.')[2]}_{update.__name__}_{zlib.crc32(sources):08x}"
    return kernel(rate)


def _with_imports(modules: set[str]) -> set[str]:
    """These modules, and every model file from which they take a function, directly or not."""
    origins = {value.__module__ for name in modules for value in vars(sys.modules[name]).values() if isfunction(value)}
    new = {name for name in origins - modules if name.startswith("upsilon.models.")}
    return _with_imports(modules | new) if new else modules


@inline
def _most_pairs(matches: np.ndarray) -> int:
    most = 2
    for i in range(len(matches)):
        most = max(most, int64(matches[i]["teams"]))
    return most * (most - 1) // 2


@inline
def _score(game: Game, sums: np.ndarray, chances: np.ndarray) -> None:
    weight, loss, pair = 2 / (game.teams * (game.teams - 1)), 0.0, 0
    for a in range(game.teams):
        for b in range(a + 1, game.teams):
            loss += score_pair(sums, chances[pair], outcome(game, a, b), weight)
            pair += 1
    score_match(sums, loss)
    if game.teams == 2:
        learn_draws(sums, chances[0], outcome(game, 0, 1))


@inline
def _copy(source: np.ndarray, target: np.ndarray, start: int, count: int) -> None:
    for i in range(count):
        target[start + i] = source[i]


@inline
def _drive(
    prepare: Callable[[Game], None],
    expect: Callable[[Game, int, int], float],
    update: Callable[[Game], None],
    run: Run,
    reals: np.ndarray,
    blank: Game,
    trial_of: np.ndarray,
    forfeited: np.ndarray,
    kept: np.ndarray,
    chances: np.ndarray,
) -> None:
    first_team = first_seat = first_pair = 0
    learning = len(run.changes) > 0
    for index in range(len(run.matches)):
        match = run.matches[index]
        count = int64(match["teams"])
        game = Game(count, blank.first, int64(match["home"]), int64(match["kind"]), run.weights[index], *blank[5:])
        for team in range(count):
            game.first[team + 1] = game.first[team] + run.teams[first_team + team]["size"]
        trials = _find_leavers(game, run, first_seat, trial_of) if learning else 0
        if trials:
            _copy(run.shared, kept, 0, len(kept))
        for trial in range(trials + 1):
            is_real = trial == trials
            _seat_players(game, run, reals, first_seat)
            prepare(game)
            if is_real:
                pair = 0
                for a in range(count):
                    for b in range(a + 1, count):
                        chances[pair] = chance = expect(game, a, b)
                        run.expected[first_team + a] += chance / (count - 1)
                        run.expected[first_team + b] += (1 - chance) / (count - 1)
                        pair += 1
                if len(run.pairs):
                    _copy(chances, run.pairs, first_pair, pair)
                    first_pair += pair
                if not learning:
                    break
            for team in range(count):
                record = run.teams[first_team + team]
                game.rank[team] = count + 1 if trial_of[team] == trial else record["rank"]
                game.score[team] = record["score"] if is_real else math.nan
            update(game)
            if is_real:
                _score(game, run.sums, chances)
                _store_players(game, run, reals, first_seat, trial_of, forfeited)
            else:
                _copy(kept, run.shared, 0, len(kept))
                for team in range(count):
                    if trial_of[team] == trial:
                        first, end = game.first[team], game.first[team + 1]
                        _copy(game.rating[first:end], forfeited, first, end - first)
        first_team += count
        first_seat += match["seats"]
