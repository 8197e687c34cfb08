"""Local searches over which team each party is in. They draw from a fixed sequence, so every answer repeats."""

import math

import numpy as np

from upsilon.models.common.compiled import inline, kernel

_MOST_MOVED = 16  # parties in one exchange
_COOLING = 1e-4  # the last temperature over the first
_REPAIR_HEAT = 0.17  # lets about one move in 360 add a fault


@inline
def _draw(state: np.ndarray, below: int) -> int:
    """Knuth's 64-bit congruential generator, of which the high bits are good."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64((state[0] >> np.uint64(32)) * np.uint64(below) >> np.uint64(32))  # type: ignore[return-value]


@inline
def _accepts(state: np.ndarray, rise: float, temperature: float) -> bool:
    if rise <= 0 or rise > 16 * temperature:
        return rise <= 0
    return _draw(state, 1 << 30) < math.exp(-rise / temperature) * (1 << 30)


@inline
def _propose(state: np.ndarray, team_of: np.ndarray, sizes: np.ndarray, moved: np.ndarray) -> int:
    """Fills `moved` with parties of two teams that can change sides and keep both sizes. Returns how many, or 0."""
    parties = len(sizes)
    moved[0], moved[1] = _draw(state, parties), _draw(state, parties)
    a, b = team_of[moved[0]], team_of[moved[1]]
    if a == b:
        return 0
    count, owed = 2, sizes[moved[0]] - sizes[moved[1]]
    while owed and count < len(moved):
        party, found = _draw(state, parties), False
        for _ in range(parties):
            party = party + 1 if party + 1 < parties else 0
            found = team_of[party] == (b if owed > 0 else a)
            for i in range(count if found else 0):
                found &= moved[i] != party
            if found:
                break
        if not found:
            return 0
        moved[count] = party
        count += 1
        owed += -sizes[party] if owed > 0 else sizes[party]
    return 0 if owed else count


@inline
def _exchange(team_of: np.ndarray, moved: np.ndarray, count: int, a: int, b: int) -> None:
    for i in range(count):
        team_of[moved[i]] = a + b - team_of[moved[i]]


@inline
def _rivals_beside(team_of: np.ndarray, apart: np.ndarray, party: int) -> int:
    count = 0
    for other in range(len(apart)):
        count += apart[party, other] & (team_of[other] == team_of[party])
    return count


@kernel
def anneal(
    team_of: np.ndarray,
    sizes: np.ndarray,
    totals: np.ndarray,
    apart: np.ndarray,
    offsets: np.ndarray,
    heat: float,
    steps: int,
    seed: int,
) -> None:
    """Improves a split in place, towards teams of one level: a team's offset plus its parties' totals over its size.

    `apart` is as in Lobby, or empty. With no heat, only exchanges that help are made.
    """
    state, moved, teams = np.full(1, seed, np.uint64), np.empty(_MOST_MOVED, np.int64), len(offsets)
    rooms, levels, now = np.zeros(teams), offsets.copy(), team_of.copy()
    for party in range(len(sizes)):
        rooms[now[party]] += sizes[party]
    mean, variance, whole = totals.sum() / rooms.sum(), 0.0, 0.0
    for party in range(len(sizes)):
        levels[now[party]] += totals[party] / rooms[now[party]]
        variance += (totals[party] - mean * sizes[party]) ** 2 / len(sizes)
    whole, cost, least = levels.sum(), 0.0, 0.0
    temperature, cooling = heat * variance / rooms[0] ** 2, _COOLING ** (1 / steps)
    for _ in range(steps):
        temperature *= cooling
        count = _propose(state, now, sizes, moved)
        if not count:
            continue
        a, b, flow = now[moved[0]], now[moved[1]], 0.0
        for i in range(count):
            flow += totals[moved[i]] if now[moved[i]] == b else -totals[moved[i]]
        up, down = flow / rooms[a], -flow / rooms[b]
        rise = up * (2 * levels[a] + up) + down * (2 * levels[b] + down) - (up + down) * (2 * whole + up + down) / teams
        if not _accepts(state, rise, temperature):
            continue
        _exchange(now, moved, count, a, b)
        clashes = 0
        for i in range(count):
            clashes += _rivals_beside(now, apart, moved[i])
        if clashes:
            _exchange(now, moved, count, a, b)
            continue
        levels[a], levels[b], whole, cost = levels[a] + up, levels[b] + down, whole + up + down, cost + rise
        if cost < least:
            least = cost
            for party in range(len(sizes)):
                team_of[party] = now[party]


@kernel
def anneal_each(
    splits: np.ndarray, bounds: np.ndarray, sizes: np.ndarray, totals: np.ndarray, teams: int, steps_a_party: int
) -> None:
    """Anneals every row of splits[try, party] for each lobby, whose parties lie between two `bounds`."""
    nobody, offsets = np.zeros((0, 0), np.bool_), np.zeros(teams)
    for lobby in range(len(bounds) - 1):
        start, end = bounds[lobby], bounds[lobby + 1]
        for seed in range(len(splits) if end - start > teams else 0):
            steps = steps_a_party * (end - start)
            anneal(splits[seed, start:end], sizes[start:end], totals[start:end], nobody, offsets, 1.0, steps, seed)


@inline
def _move(team_of: np.ndarray, sizes: np.ndarray, free: np.ndarray, apart: np.ndarray, party: int, team: int) -> int:
    """Returns the change in faults: players over a team's size, and rivals together."""
    left, size = team_of[party], sizes[party]
    faults = -_rivals_beside(team_of, apart, party) - min(size, max(-free[left], 0))
    free[left] += size
    free[team] -= size
    team_of[party] = team
    return faults + _rivals_beside(team_of, apart, party) + min(size, max(-free[team], 0))


@kernel
def repair(team_of: np.ndarray, sizes: np.ndarray, rooms: np.ndarray, apart: np.ndarray, steps: int) -> bool:
    """Moves and swaps parties, in place, until the split keeps every rule. Returns whether it does."""
    state, free, faults = np.zeros(1, np.uint64), rooms.copy(), 0
    for party in range(len(sizes)):
        free[team_of[party]] -= sizes[party]
        faults += _rivals_beside(team_of, apart, party)
    faults //= 2
    for room in free:
        faults += max(-room, 0)
    for _ in range(steps):
        if not faults:
            break
        one, other, swap = _draw(state, len(sizes)), _draw(state, len(sizes)), _draw(state, 4) > 0
        a, b = team_of[one], team_of[other] if swap else _draw(state, len(rooms))
        rise = _move(team_of, sizes, free, apart, one, b)
        if swap:
            rise += _move(team_of, sizes, free, apart, other, a)
        if _accepts(state, rise, _REPAIR_HEAT):
            faults += rise
        else:
            if swap:
                _move(team_of, sizes, free, apart, other, b)
            _move(team_of, sizes, free, apart, one, a)
    return faults == 0
