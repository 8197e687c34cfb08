"""Carrying out an operator's action. After a Refusal the ladder in memory is spoiled, and must be loaded again."""

import numpy as np

from upsilon import actions
from upsilon.errors import Refusal
from upsilon.events import epoch_seconds
from upsilon.ladder import revising
from upsilon.ladder.operation import Operation
from upsilon.ladder.policies import sound
from upsilon.ladder.row import RANKED, STANDING
from upsilon.ladder.steps import Hide, Move, Remove, Reset, Seed, SetRules
from upsilon.models.common.table import MICRO

# What an import without a match count stands for: someone else thought this player worth a rating.
_VETERAN_MATCHES = 30
_FARTHEST = 2_000_000 * MICRO  # keeps sums of ratings well inside 64 bits


def operate(op: Operation, action: actions.Action) -> None:
    match action:
        case actions.Configure():
            _configure(op, action.settings, action.fill)
        case actions.Rebuild():
            _configure(op, {"model": action.model} if action.model else {}, fill=True, anew=bool(action.model))
        case actions.Void():
            revising.void(op, action)
        case actions.Correct():
            revising.correct(op, action)
        case actions.Refund():
            revising.refund(op, action)
        case actions.Merge():
            revising.merge(op, action)
        case actions.Adjust():
            _adjust(op, action)
        case actions.Import():
            _import(op, action.ratings)
        case actions.Season():
            _end_season(op, action.keep)
        case actions.Rename():
            _rename(op, str(action.player), str(action.to))
        case actions.Erase():
            _erase(op, str(action.player))


def _configure(op: Operation, settings: dict[str, object], fill: bool, anew: bool = False) -> None:
    head = op.ladder.head
    rules = sound(head.rules.changed(settings))
    if rules.start != head.rules.start and head.numbers:
        raise Refusal("start cannot change once a ladder has players")
    op.step(SetRules(rules, fill, anew))


def _adjust(op: Operation, action: actions.Adjust) -> None:
    slot = op.find(action.player)
    if action.by is not None:
        if abs(op.ladder.ratings[slot[0]] + action.by * MICRO) > _FARTHEST:
            raise Refusal(f"a rating may lie at most {_FARTHEST // MICRO:,} points from the start")
        op.step(Move(op.number(slot), round(action.by * MICRO), absolute=False), slot)
    elif action.to is not None:
        op.step(Move(op.number(slot), op.ladder.policies.centred(action.to), absolute=True), slot)
    else:
        op.step(Hide(op.number(slot), bool(action.hidden)), slot)


def _import(op: Operation, ratings: list[actions.ImportedRating]) -> None:
    ladder, names = op.ladder, [str(rating.player) for rating in ratings]
    op.archive.load(ladder, names)
    slots = ladder.meet(names)
    people, veteran = ladder.roster.people[slots], max(_VETERAN_MATCHES, ladder.head.rules.provisional_matches)
    known = zip(ratings, people["matches"].tolist(), people["at"].tolist(), strict=True)
    counts, times = [], []
    for rating, matches, at in known:
        counts.append(max(matches, veteran) if rating.matches is None else rating.matches)
        times.append(at if rating.last_played is None else epoch_seconds(rating.last_played))
    centred = [ladder.policies.centred(rating.rating) for rating in ratings]
    op.step(Seed(people["number"].tolist(), centred, counts, times), slots)


def _end_season(op: Operation, keep: float) -> None:
    ladder = op.ladder
    op.archive.load(ladder)
    slots = np.flatnonzero(ladder.roster.people["flags"][: len(ladder.roster)] & RANKED)
    slots = slots[np.argsort(-ladder.ratings[slots], kind="stable")]
    board = np.empty(len(slots), STANDING)
    board["rating"], people = ladder.ratings[slots], ladder.roster.people[slots]
    board["number"], board["matches"] = people["number"], people["matches"]
    board["rank"] = np.searchsorted(-board["rating"], -board["rating"]) + 1
    op.journal.seasons[ladder.head.season] = board
    op.step(Reset(keep))


def _rename(op: Operation, name: str, new_name: str) -> None:
    slot, ladder = op.find(name), op.ladder
    op.archive.load(ladder, [new_name])
    if new_name in ladder.roster.slot:
        raise Refusal(f"there is already a player {new_name!r}; merge the two instead", "conflict")
    ladder.touch(slot)
    ladder.roster.rekey(slot[0], new_name)
    op.journal.dropped_names.append(name)
    op.journal.born.append(slot)
    op.record(slot, ladder.ratings[slot], also=slot)


def _erase(op: Operation, name: str) -> None:
    """Never refused: the dead letter would bring the name back."""
    op.archive.load(op.ladder, [name])
    if name in op.ladder.roster.slot:
        slot = op.find(name)
        op.step(Remove(op.number(slot)), slot)
        op.drop(slot)
