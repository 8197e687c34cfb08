"""Carrying out a step, live or in a replay."""

from collections.abc import Callable

import numpy as np

from upsilon.ladder.ladder import Ladder
from upsilon.ladder.policies import counted
from upsilon.ladder.row import GONE, HIDDEN, PLAYER_WORDS, SEEDED
from upsilon.ladder.steps import Hide, Move, Remove, Reset, Seed, SetRules, Step
from upsilon.models.common.table import DAY, MICRO
from upsilon.models.common.track import Track
from upsilon.rules import Rules

# Gives the ladder that a model, published or not, makes of the history so far.
Filler = Callable[[str, bool], Ladder[int]]

_BOOKED_AS = {SetRules: "promotion", Move: "adjustment", Seed: "import", Reset: "season", Remove: "erasure", Hide: ""}


def players_in(step: Step) -> list[int]:
    return step.players if isinstance(step, Seed) else [] if isinstance(step, SetRules | Reset) else [step.player]


def concerns_everyone(step: Step, rules: Rules) -> bool:
    def reach(of: Rules) -> tuple[object, ...]:
        return of.tracks, of.ages, of.board_min_matches, of.board_idle_days

    return isinstance(step, Reset) or (isinstance(step, SetRules) and (step.anew or reach(step.rules) != reach(rules)))


def take_step(ladder: Ladder, step: Step, slots: np.ndarray, fill: Filler) -> tuple[np.ndarray, np.ndarray]:
    """`slots` are those of players_in(step). Returns the slots that the step concerned, and their former ratings."""
    if concerns_everyone(step, ladder.head.rules):
        slots = np.arange(len(ladder.roster))
    ladder.touch(slots)
    before, people, rows = ladder.ratings[slots], ladder.roster.people, ladder.roster.rows
    match step:
        case SetRules():
            _set_rules(ladder, step, fill)
        case Reset():
            _reset(ladder, step.keep)
        case Move():
            for track in ladder.tracks.values():
                track.move(rows, slots, step.micro_points - track.ratings(rows)[slots] * step.absolute)
            people["flags"][slots] |= SEEDED
        case Seed():
            for track in ladder.tracks.values():
                track.seed(rows, slots, np.array(step.ratings), np.array(step.matches))
            people["matches"][slots], people["at"][slots] = step.matches, step.times
            people["wins"][slots] = people["draws"][slots] = 0
            people["flags"][slots] |= SEEDED
        case Hide():
            people["flags"][slots] = people["flags"][slots] & ~np.uint16(HIDDEN) | HIDDEN * step.hidden
        case Remove():
            clear(ladder, slots)
    ladder.head.book(_BOOKED_AS[type(step)], int(ladder.ratings[slots].sum() - before.sum()))
    return slots, before


def clear(ladder: Ladder, slots: np.ndarray) -> None:
    ladder.roster.rows[slots, PLAYER_WORDS:] = ladder.newcomer[PLAYER_WORDS:]
    ladder.roster.people["flags"][slots] |= GONE


def _reset(ladder: Ladder, keep: float) -> None:
    """Uncertainty returns to a newcomer's by the same share as ratings do to the mean."""
    ladder.head.season += 1
    rows, slots = ladder.roster.rows, np.flatnonzero(counted(ladder.roster.people[: len(ladder.roster)]))
    for track in ladder.tracks.values() if len(slots) else ():
        ratings = track.ratings(rows)[slots]
        drawn_to = (1 - keep) * (int(ratings.sum()) / len(slots))
        track.ratings(rows)[slots] = np.rint(keep * ratings + drawn_to)
        kept = track.newcomer + keep * (track.state(rows)[slots] - track.newcomer)
        track.state(rows)[slots] = kept + track.shift * (drawn_to / MICRO)


def _set_rules(ladder: Ladder, step: SetRules, fill: Filler) -> None:
    old_rows, old_tracks, old_published = ladder.roster.rows, ladder.tracks, ladder.published
    ladder.packed_head()  # so that the tracks which stay keep what they have learned
    if not ladder.head.rules.ages:
        ladder.head.swept = float(np.floor(ladder.head.now / DAY))
    ladder.head.rules = step.rules
    ladder.follow_rules()
    if list(old_tracks) == list(ladder.tracks) and not step.anew:
        return
    rows = np.zeros((len(old_rows), len(ladder.newcomer)), np.int64)
    rows[: len(ladder.roster)] = ladder.newcomer
    rows[:, :PLAYER_WORDS] = old_rows[:, :PLAYER_WORDS]
    ladder.roster.replace_rows(rows)
    everyone = np.arange(len(ladder.roster))
    people = ladder.roster.people[everyone]
    for spec, track in ladder.tracks.items():
        kin = old_tracks.get(spec)
        if kin and not (step.anew and track is ladder.published):
            _copy(kin, old_rows, everyone, track, rows, everyone)
        elif step.fill:
            filled = fill(spec, track is ladder.published)
            there = np.array([filled.roster.slot.get(number, -1) for number in people["number"].tolist()], np.int64)
            _copy(filled.published, filled.roster.rows, there[there >= 0], track, rows, everyone[there >= 0])
            track.shared, track.sums = filled.published.shared, filled.published.sums
        else:
            rated = everyone[counted(people)]
            track.seed(rows, rated, old_published.ratings(old_rows)[rated], people["matches"][rated])


def _copy(
    source: Track, rows: np.ndarray, slots: np.ndarray, target: Track, into: np.ndarray, there: np.ndarray
) -> None:
    into[there, target.column : target.end] = rows[slots, source.column : source.end]
