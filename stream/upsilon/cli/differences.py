"""How a file's matches differ from a ladder's, in their results and in their order."""

from bisect import bisect_left
from collections.abc import Sequence

from msgspec import UNSET

from upsilon.events import Match, epoch_seconds

Move = tuple[str, str]  # a match, and the one before which it is to go


def _result(match: Match) -> object:
    """The same however the teams are listed and the places numbered."""
    places = match.ranks or [-score for score in match.scores or ()]
    ordered, scores = sorted(places), match.scores or [None] * len(places)
    teams = sorted(
        (sorted(map(str, team)), bisect_left(ordered, place), score, match.home == index)
        for index, (team, place, score) in enumerate(zip(match.teams, places, scores, strict=True))
    )
    played = {name: share for name, share in (match.played or {}).items() if share != 1}
    return teams, match.kind, 1 if match.weight is None else match.weight, played, set(map(str, match.left or ()))


def _milliseconds(match: Match) -> int | None:
    return None if match.at is None or match.at is UNSET else round(epoch_seconds(match.at) * 1000)


def is_same(given: Match, known: Match, timeless: bool = False) -> bool:
    """A match that gives no time keeps the one that it has."""
    same_time = timeless or given.at is UNSET or _milliseconds(given) == _milliseconds(known)
    return same_time and (given is known or _result(given) == _result(known))


def moves_between(present: Sequence[str], wanted: Sequence[str]) -> list[Move]:
    """Few moves that, made in turn, put the ids that are in both into the order of `wanted`."""
    index = {id: number for number, id in enumerate(present)}
    wanted = [id for id in wanted if id in index]
    staying = {present[number] for number in _longest_rising([index[id] for id in wanted])}
    moves: list[Move] = []
    waiting: list[str] = []
    last = ""
    for id in wanted:
        if id in staying:
            moves += [(moved, id) for moved in waiting]
            waiting, last = [], id
        else:
            waiting.append(id)
    # Nothing comes after the last ones, so they go before the last that stays, which then steps in front of them.
    return moves + [(moved, last) for moved in waiting] + [(last, first) for first in waiting[:1]]


def _longest_rising(numbers: Sequence[int]) -> list[int]:
    """A longest increasing subsequence of distinct numbers, backwards."""
    ends: list[int] = []
    previous: dict[int, int | None] = {}
    for number in numbers:
        length = bisect_left(ends, number)
        previous[number] = ends[length - 1] if length else None
        ends[length : length + 1] = [number]
    found = ends[-1:]
    while found and (earlier := previous[found[-1]]) is not None:
        found.append(earlier)
    return found
