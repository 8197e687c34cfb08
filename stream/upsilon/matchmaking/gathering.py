"""Forming lobbies from tickets of like strength, judged by strengths alone.

The free tickets of one region form a linked list in order of strength. Gathering a lobby unlinks tickets one by one
and then links them back in reverse, so a trial costs only what it touched.
"""

import math
from typing import NamedTuple

import numpy as np

from upsilon.matchmaking.queue import Queue
from upsilon.models.common.compiled import inline, kernel

_WORK, _UNLINKED, _MEMBERS = range(3)  # entries of `counters`
_ONE = np.uint64(1)


class Line(NamedTuple):
    """The list, by ticket. The entry after the last ticket's is both of its ends."""

    below: np.ndarray
    above: np.ndarray
    linked: np.ndarray
    stock: np.ndarray  # by party size: how many are linked
    unlinked: np.ndarray  # in order, during a trial
    members: np.ndarray  # the trial's lobby, team after team
    counters: np.ndarray  # the work left, and the lengths of `unlinked` and `members`


@inline
def _unlink(queue: Queue, line: Line, ticket: int) -> None:
    line.above[line.below[ticket]], line.below[line.above[ticket]] = line.above[ticket], line.below[ticket]
    line.linked[ticket] = False
    line.stock[queue.sizes[ticket]] -= 1


@inline
def _link(queue: Queue, line: Line, ticket: int) -> None:
    line.above[line.below[ticket]] = line.below[line.above[ticket]] = ticket
    line.linked[ticket] = True
    line.stock[queue.sizes[ticket]] += 1


@kernel
def _line_up(queue: Queue, line: Line, pool: np.ndarray, lobby_of: np.ndarray) -> None:
    end = len(queue.sizes)
    line.stock[:], line.below[end], line.above[end] = 0, end, end
    for ticket in pool:
        if lobby_of[ticket] < 0:
            line.below[ticket], line.above[ticket] = line.below[end], end
            _link(queue, line, ticket)


@inline
def _can_fill(line: Line, room: int, without: int) -> bool:
    """Whether the linked parties, less one of size `without`, can fill exactly this room."""
    if line.stock[1] - (without == 1) >= room:
        return True
    sums = _ONE
    for size in range(1, room + 1):
        copies = min(line.stock[size] - (size == without), room // size)
        line.counters[_WORK] -= 1 + copies // 4
        for _ in range(copies):
            sums |= sums << np.uint64(size)
        if sums >> np.uint64(room) & _ONE:
            return True
    return False


@inline
def _nearest(queue: Queue, line: Line, anchor: int, room: int, largest: bool) -> int:
    """The ticket nearest the anchor that leaves a room which can be filled, or -1. If asked, of the largest size."""
    if room < 64 and not _can_fill(line, room, 0):
        return -1
    end, wanted, unfit = len(queue.sizes), room if largest else 0, np.uint64(0)
    while wanted and not (line.stock[wanted] and _can_fill(line, room - wanted, wanted)):
        wanted -= 1
    low, high, centre = line.below[anchor], line.above[anchor], queue.strengths[anchor]
    while (low != end or high != end) and line.counters[_WORK] > 0:
        line.counters[_WORK] -= 1
        if low == end or (high != end and queue.strengths[high] - centre <= centre - queue.strengths[low]):
            ticket, high = high, line.above[high]
        else:
            ticket, low = low, line.below[low]
        size = queue.sizes[ticket]
        bit = _ONE << np.uint64(size - 1)
        if size <= room and (not wanted or size == wanted) and not unfit & bit:
            if _can_fill(line, room - size, size):
                return ticket
            unfit |= bit
    return -1


@inline
def _set_aside(queue: Queue, line: Line, ticket: int) -> None:
    _unlink(queue, line, ticket)
    line.unlinked[line.counters[_UNLINKED]] = ticket
    line.counters[_UNLINKED] += 1


@inline
def _estimate(queue: Queue, line: Line) -> float:
    """Queue.worth for the members, supposing that those who share a team can be split evenly."""
    allowance = total = shared = shared_total = shared_squares = whole_squares = 0.0
    for i in range(line.counters[_MEMBERS]):
        ticket = line.members[i]
        size, strength = queue.sizes[ticket], queue.strengths[ticket] - queue.strengths[line.members[0]]
        allowance += size * queue.allowances[ticket]
        total += size * strength
        if size == queue.team_size:
            whole_squares += size * strength**2
        else:
            shared += size
            shared_total += size * strength
            shared_squares += size * strength**2
    players, levelled = queue.teams * queue.team_size, shared_total**2 / max(shared, 1)
    between = max(whole_squares + levelled - total**2 / players, 0) / (players - queue.team_size)
    within = max(shared_squares - levelled, 0) / players
    return allowance - players * (math.tanh(math.sqrt(2 * between) / 2) / 2 + math.tanh(math.sqrt(within) / 2) / 4)


@kernel
def _gather(queue: Queue, line: Line, anchor: int) -> float:
    """Puts a lobby around the anchor in `members`, and returns its estimated worth: −1 if there is none."""
    # Filling teams with the nearest parties may use up the small ones that later teams need.
    for largest in range(1 + (queue.team_size > 1)):
        line.counters[_UNLINKED] = line.counters[_MEMBERS] = 0
        line.stock[queue.sizes[anchor]] -= 1
        ticket, seats = anchor, queue.teams * queue.team_size
        while ticket >= 0:
            line.members[line.counters[_MEMBERS]] = ticket
            line.counters[_MEMBERS] += 1
            seats -= queue.sizes[ticket]
            if not seats:
                break
            if ticket != anchor:
                _set_aside(queue, line, ticket)
            for i in range(queue.first_excluded[ticket], queue.first_excluded[ticket + 1]):
                if line.linked[queue.excluded[i]]:
                    _set_aside(queue, line, queue.excluded[i])
            line.counters[_WORK] -= 2 + queue.first_excluded[ticket + 1] - queue.first_excluded[ticket]
            ticket = _nearest(queue, line, anchor, (seats - 1) % queue.team_size + 1, largest == 1)
        for i in range(line.counters[_UNLINKED] - 1, -1, -1):
            _link(queue, line, line.unlinked[i])
        line.stock[queue.sizes[anchor]] += 1
        if not seats:
            return _estimate(queue, line)
    return -1.0


@inline
def _seat(line: Line, lobby_of: np.ndarray, seat_of: np.ndarray) -> None:
    for i in range(line.counters[_MEMBERS]):
        lobby_of[line.members[i]], seat_of[line.members[i]] = line.members[0], i


@kernel
def _sweep(queue: Queue, line: Line, pool: np.ndarray, lobby_of: np.ndarray, seat_of: np.ndarray) -> None:
    """Gathers a lobby upwards from each ticket, and seats the best set of them whose stretches do not overlap."""
    count, place = len(pool), np.empty(len(queue.sizes), np.int64)
    for i in range(count):
        place[pool[i]] = i
    best, after = np.zeros(count + 1), np.zeros(count, np.int64)
    _line_up(queue, line, pool, lobby_of)
    for i in range(count):
        if line.counters[_WORK] > 0:
            best[i] = _gather(queue, line, pool[i])
            for member in line.members[: line.counters[_MEMBERS]]:
                after[i] = max(after[i], place[member] + 1)
        _unlink(queue, line, pool[i])
    for i in range(count - 1, -1, -1):
        if best[i] > 0 and best[i] + best[after[i]] >= best[i + 1]:
            best[i] += best[after[i]]
        else:
            best[i], after[i] = best[i + 1], 0
    # The chosen lobbies are gathered again, from the same list. That was paid for above.
    _line_up(queue, line, pool, lobby_of)
    free_from, work = 0, line.counters[_WORK]
    line.counters[_WORK] = 1 << 62
    for i in range(count):
        if after[i] and i >= free_from:
            _gather(queue, line, pool[i])
            _seat(line, lobby_of, seat_of)
            free_from = after[i]
        _unlink(queue, line, pool[i])
    line.counters[_WORK] = work


@kernel
def _serve(
    queue: Queue, line: Line, pool: np.ndarray, anchors: np.ndarray, lobby_of: np.ndarray, seat_of: np.ndarray
) -> None:
    """Seats the lobby around each anchor in turn, if it is worth playing."""
    _line_up(queue, line, pool, lobby_of)
    for anchor in anchors:
        if line.linked[anchor] and line.counters[_WORK] > 0 and _gather(queue, line, anchor) > 0:
            _seat(line, lobby_of, seat_of)
            for member in line.members[: line.counters[_MEMBERS]]:
                _unlink(queue, line, member)


def gather_in(
    queue: Queue,
    pool: np.ndarray,
    anchors: np.ndarray,
    sweeps: int,
    work: int,
    lobby_of: np.ndarray,
    seat_of: np.ndarray,
) -> int:
    """Sweeps a pool that is in order of strength, then serves the anchors. Returns what is left of `work`.

    A seated ticket's `lobby_of` is one ticket of its lobby, and `seat_of` orders the lobby team after team.
    """
    count = len(queue.sizes) + 1
    below, above, unlinked, members = np.empty((4, count), np.int64)
    stock, counters = np.zeros(queue.team_size + 1, np.int64), np.zeros(3, np.int64)
    line = Line(below, above, np.zeros(count, np.bool_), stock, unlinked, members, counters)
    for _ in range(sweeps):
        counters[_WORK] = work // 2
        _sweep(queue, line, pool[lobby_of[pool] < 0], lobby_of, seat_of)
        work += int(counters[_WORK]) - work // 2
    counters[_WORK] = work
    _serve(queue, line, pool, anchors, lobby_of, seat_of)
    return int(counters[_WORK])
