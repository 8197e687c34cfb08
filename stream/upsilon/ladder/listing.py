"""From checked match events to columns, in the order listed. It needs no Numba, so a reading process can do it."""

from datetime import datetime
from typing import NamedTuple

import numpy as np
from msgspec import UNSET

from upsilon.events import Flat, end_to_end, epoch_seconds
from upsilon.models.common.table import MATCH, kind_code

_NOTHING = np.zeros(0)


class Listing(NamedTuple):
    """`scores`, `shares` and `left` are empty if no match has any."""

    matches: np.ndarray  # without their counts of seats
    id_bytes: bytes  # in UTF-8, a line each
    name_bytes: bytes
    seat_count: int
    kinds: dict[int, str]
    # By team:
    sizes: np.ndarray
    ranks: np.ndarray
    scores: np.ndarray
    # By seat:
    shares: np.ndarray
    left: np.ndarray


def listing_of(flat: Flat, arrived: np.ndarray | None = None) -> Listing:
    """`arrived` has the time, in epoch seconds, for each match that gives none."""
    count = len(flat.matches)
    events = () if flat.plain else flat.matches
    matches = np.empty(count, MATCH)
    matches["teams"] = flat.team_counts if len(flat.team_sizes) > 2 * count else 2
    matches["at"] = _times(flat, arrived)
    homes, weights, kinds = [m.home for m in events], [m.weight for m in events], [m.kind for m in events]
    codes = {kind: kind_code(kind) for kind in set(kinds)}
    matches["home"] = -1 if homes.count(None) == len(homes) else [-1 if home is None else home for home in homes]
    matches["weight"] = (
        1 if weights.count(None) == len(weights) else [1 if weight is None else weight for weight in weights]
    )
    matches["kind"] = list(map(codes.__getitem__, kinds)) if any(codes) else 0

    team_count = len(flat.team_sizes)
    sizes = np.array(flat.team_sizes) if len(flat.names) > team_count else np.ones(team_count, np.int64)
    ranks = np.fromiter(end_to_end(flat.ranks), float, team_count)
    scores = shares = left = _NOTHING
    if any([m.scores for m in events]):  # noqa: C419  a list is quicker than a generator
        scores = np.fromiter(end_to_end([m.scores or [np.nan] * len(m.teams) for m in events]), float, team_count)
    if [m for m in events if m.played or m.left]:
        shares, left = _participation(flat)

    kinds_by_code = {code: kind for kind, code in codes.items() if kind}
    return Listing(
        matches, flat.id_bytes, flat.name_bytes, len(flat.names), kinds_by_code, sizes, ranks, scores, shares, left
    )


def _times(flat: Flat, arrived: np.ndarray | None) -> np.ndarray:
    given = [match.at for match in flat.matches]
    try:
        return np.fromiter(map(datetime.timestamp, given), float, len(given))  # type: ignore[arg-type]
    except TypeError:
        times = np.array([np.nan if at is None or at is UNSET else epoch_seconds(at) for at in given])
        return times if arrived is None else np.where([at is UNSET for at in given], arrived, times)


def _participation(flat: Flat) -> tuple[np.ndarray, np.ndarray]:
    shares, left = np.ones(len(flat.names)), np.zeros(len(flat.names))
    start = 0
    for match in flat.matches:
        end = start + sum(map(len, match.teams))
        if match.played:
            shares[start:end] = [match.played.get(name, 1) for name in flat.names[start:end]]
        if match.left:
            leavers = set(map(str, match.left))
            left[start:end] = [name in leavers for name in flat.names[start:end]]
        start = end
    return shares, left
