"""The ways to split a lobby: parties whole, rivals apart, and team sizes within one of each other."""

from typing import NamedTuple, Self

import numpy as np

from upsilon.errors import Refusal
from upsilon.matchmaking.annealing import repair

# Beyond two teams this is bin packing and graph colouring, so both ways of looking have a bound.
_MOST_TRIES = 300_000
_REPAIR_STEPS = 1_500_000


class Lobby(NamedTuple):
    sizes: np.ndarray  # by party
    rooms: np.ndarray  # by team, larger first
    apart: np.ndarray  # [party, party]

    @classmethod
    def of(cls, parties: list[list[str]], teams: int, pairs: list[tuple[str, str]]) -> Self:
        party_of = {name: index for index, party in enumerate(parties) for name in party}
        size, larger = divmod(len(party_of), teams)
        rooms = np.array([size + 1] * larger + [size] * (teams - larger))
        if len(parties) < teams:
            raise _impossible(f"{teams} teams need at least {teams} parties, and the lobby has {len(parties)}")
        if len(largest := max(parties, key=len)) > rooms[0]:
            raise _impossible(f"the party of {largest[0]!r} has {len(largest)} players, and a team holds {rooms[0]}")
        apart = np.zeros((len(parties), len(parties)), np.bool_)
        for a, b in pairs:
            if party_of[a] == party_of[b]:
                raise _impossible(f"{a!r} and {b!r} are to be kept apart, but are in one party")
            apart[party_of[a], party_of[b]] = apart[party_of[b], party_of[a]] = True
        return cls(np.array(list(map(len, parties))), rooms, apart)


def every_split(lobby: Lobby, most: int) -> np.ndarray | None:
    """Teams as [split, party], with no split that only renumbers another's teams. None if they grow past `most`."""
    sizes, rooms, apart = lobby
    splits, free = np.zeros((1, len(sizes)), np.uint8), rooms[None]
    like_previous = np.append(False, rooms[1:] == rooms[:-1])
    order = np.argsort(-sizes, kind="stable")
    for placed, party in enumerate(order.tolist()):
        open_to = free >= sizes[party]
        # Teams of one size are begun in order.
        open_to[:, 1:] &= ~(like_previous[1:] & (free[:, :-1] == rooms[:-1]))
        for rival in order[:placed][apart[party, order[:placed]]].tolist():
            open_to[np.arange(len(splits)), splits[:, rival]] = False
        parent, team = np.nonzero(open_to)
        if len(parent) > most:
            return None
        splits, free = splits[parent], free[parent]
        splits[:, party] = team
        free[np.arange(len(team)), team] -= sizes[party]
    return splits


class _Undecided(Exception):
    """The search ran out of tries."""


def any_split(lobby: Lobby) -> np.ndarray:
    """A team for each party. The refusal's reason is `impossible` only where that has been proved."""
    sizes, rooms, apart = lobby
    try:
        if (team_of := _backtrack(lobby)) is not None:
            return team_of
        decided = True
    except _Undecided:
        team_of, decided = np.arange(len(sizes)) % len(rooms), False
        if repair(team_of, sizes, rooms, apart, _REPAIR_STEPS):
            return team_of
    shape = f"{len(rooms)} teams of {' or '.join(map(str, sorted(set(rooms.tolist()))))}"
    if _cannot_split(Lobby(sizes, rooms, np.zeros_like(apart))):
        counts = zip(*np.unique(sizes, return_counts=True), strict=True)
        raise _impossible(f"the parties ({', '.join(f'{n} of size {size}' for size, n in counts)}) cannot fill {shape}")
    if _cannot_split(Lobby(np.zeros_like(sizes), np.zeros_like(rooms), apart)):
        raise _impossible(f"the pairs to keep apart need more than {len(rooms)} teams")
    if decided:
        raise _impossible(f"every way for the parties to fill {shape} joins a pair that is to be kept apart")
    raise Refusal(
        f"the search found no split into {shape} within its bound, though one may exist; "
        "try fewer pairs to keep apart, or smaller parties",
        "too_hard",
    )


def _impossible(cause: str) -> Refusal:
    return Refusal(f"the lobby cannot be split: {cause}", "impossible")


def _cannot_split(lobby: Lobby) -> bool:
    try:
        return _backtrack(lobby) is None
    except _Undecided:
        return False


def _hardest_first(lobby: Lobby) -> list[int]:
    """Next comes the party with most rivals already placed, then with most rivals, then the largest."""
    if not lobby.apart.any():
        return np.argsort(-lobby.sizes, kind="stable").tolist()
    scale = int(lobby.sizes.sum()) + len(lobby.sizes)
    urgency, order = (lobby.apart.sum(axis=1) * scale + lobby.sizes).astype(float), []
    for _ in lobby.sizes:
        order.append(party := int(urgency.argmax()))
        urgency += lobby.apart[party] * scale**2
        urgency[party] = -np.inf
    return order


def _backtrack(lobby: Lobby) -> np.ndarray | None:
    """Tries every split, but no dead end twice. That makes it a small dynamic program for two teams."""
    order = _hardest_first(lobby)
    sizes = lobby.sizes[order].tolist()
    # Sets of parties, and of the sums that the parties from each one on can make, are the bits of integers.
    packed = np.packbits(lobby.apart[order][:, order], axis=1, bitorder="little")
    rivals = [int.from_bytes(row.tobytes(), "little") for row in packed]
    sums = [1]
    for size in reversed(sizes):
        sums.insert(0, sums[0] | sums[0] << size)
    team_of, dead_ends, tries = np.zeros(len(order), np.int64), set(), 0

    def place(party: int, teams: list[tuple[int, int]]) -> bool:
        """Each team is its room, and the parties from this one on that it may not take."""
        nonlocal tries
        if party == len(order):
            return True
        tries += len(teams) + 4
        if tries > _MOST_TRIES and len(teams) > 2:
            raise _Undecided
        state = (party, *sorted(teams))
        if state in dead_ends or not all(sums[party] >> room & 1 for room, _ in teams):
            return False
        onward = [(room, barred >> 1) for room, barred in teams]
        for room, barred in sorted(set(teams), reverse=True):
            if room >= sizes[party] and not barred & 1:
                team_of[order[party]] = team = teams.index((room, barred))
                joined = (room - sizes[party], (barred | rivals[party] >> party) >> 1)
                if place(party + 1, [*onward[:team], joined, *onward[team + 1 :]]):
                    return True
        dead_ends.add(state)
        return False

    return team_of if place(0, [(room, 0) for room in lobby.rooms.tolist()]) else None
