"""Putting teams and players in their canonical order, and taking each result's fingerprint."""

import numpy as np

from upsilon.models.common.compiled import inline, kernel

_FNV_PRIME = np.uint64(0x100000001B3)
_FNV_START = np.uint64(0xCBF29CE484222325)


@inline
def _precedes(text: np.ndarray, spans: np.ndarray, a: int, b: int) -> bool:
    """Whether name a sorts before name b."""
    length_a, length_b = spans[a, 1] - spans[a, 0], spans[b, 1] - spans[b, 0]
    for i in range(min(length_a, length_b)):
        if text[spans[a, 0] + i] != text[spans[b, 0] + i]:
            return text[spans[a, 0] + i] < text[spans[b, 0] + i]
    return length_a < length_b


@inline
def _sort(order: np.ndarray, start: int, end: int, name_of: np.ndarray, text: np.ndarray, spans: np.ndarray) -> None:
    """Binary insertion: nearly every run has a handful of items, and none more than 2,000."""
    for i in range(start + 1, end):
        item, low, high = order[i], start, i
        while low < high:
            middle = (low + high) // 2
            if _precedes(text, spans, name_of[item], name_of[order[middle]]):
                high = middle
            else:
                low = middle + 1
        for j in range(i, low, -1):
            order[j] = order[j - 1]
        order[low] = item


@inline
def _mix(digest: np.uint64, value: int) -> np.uint64:
    digest = (digest ^ np.uint64(value)) * _FNV_PRIME
    return digest ^ (digest >> np.uint64(32))


@inline
def _bits(value: float) -> int:
    return np.float64(value + 0.0).view(np.int64)  # type: ignore[return-value]  # adding 0 turns −0 into 0


@kernel
def arrange(
    text: np.ndarray,
    spans: np.ndarray,
    sizes: np.ndarray,
    ranks: np.ndarray,
    scores: np.ndarray,
    shares: np.ndarray,
    left: np.ndarray,
    matches: np.ndarray,
    teams: np.ndarray,
    seats: np.ndarray,
) -> np.ndarray:
    """Fills `teams` and `seats` in canonical order, and returns the fingerprints. Each `player` indexes `spans`."""
    itself, seat_order, team_order = np.arange(len(seats)), np.arange(len(seats)), np.arange(len(teams))
    first_seat, captain = np.zeros(len(teams) + 1, np.int64), np.empty(len(teams), np.int64)
    for team in range(len(teams)):
        first_seat[team + 1] = first_seat[team] + sizes[team]
        _sort(seat_order, first_seat[team], first_seat[team + 1], itself, text, spans)
        captain[team] = seat_order[first_seat[team]]

    fingerprints = np.empty(len(matches), np.uint32)
    start = filled = 0
    for index in range(len(matches)):
        match = matches[index]
        end, listed_home = start + match["teams"], match["home"]
        match["seats"] = first_seat[end] - first_seat[start]
        _sort(team_order, start, end, captain, text, spans)
        digest = _mix(_mix(_FNV_START, match["kind"]), _bits(match["weight"]))
        for place in range(start, end):
            listed, record = team_order[place], teams[place]
            record["size"], record["listed"], record["rank"] = sizes[listed], listed - start, 1
            record["score"] = scores[listed] if len(scores) else np.nan
            for other in range(start, end):
                record["rank"] += ranks[other] < ranks[listed]
            if listed - start == listed_home:
                match["home"] = place - start
            digest = _mix(_mix(_mix(digest, record["size"]), record["rank"]), _bits(record["score"]))
            for i in range(first_seat[listed], first_seat[listed + 1]):
                name, seat = seat_order[i], seats[filled]
                filled += 1
                seat["player"], seat["fixed"] = name, np.nan
                seat["share"], seat["left"] = (shares[name], left[name] != 0) if len(shares) else (1.0, False)
                for byte in range(spans[name, 0], spans[name, 1]):
                    digest = (digest ^ np.uint64(text[byte])) * _FNV_PRIME
                digest = _mix(_mix(digest, _bits(seat["share"])), seat["left"])
        fingerprints[index] = _mix(digest, match["home"] + 1)
        start = end
    return fingerprints
