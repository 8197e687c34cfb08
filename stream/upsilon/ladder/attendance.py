"""What a match does to a player apart from ratings: counts, dates, and the chain of their history."""

import math

import numpy as np

from upsilon.ladder.row import FIXED
from upsilon.models.common.compiled import inline, kernel
from upsilon.models.common.table import DAY

# A date this far ahead of the ladder's clock is forgotten, or its players would never age again.
_ABSURD_SECONDS = 366 * DAY


@inline
def idle_days(last: float, at: float) -> float:
    return (at - last) / DAY if at > last else 0.0


@kernel
def tick(times: np.ndarray, earlier: float, latest: float, now: float) -> tuple[np.ndarray, float, float]:
    """The ladder's clock at each match, and the last two dates seen."""
    clock = np.empty(len(times))
    for index, at in enumerate(times):
        if not math.isnan(at):
            now = max(now, max(min(earlier, latest), min(max(earlier, latest), at)))
            earlier, latest = latest, at
        clock[index] = now
    return clock, earlier, latest


@kernel
def attend(
    matches: np.ndarray, teams: np.ndarray, seats: np.ndarray, clock: np.ndarray, people: np.ndarray, position: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns, by seat, the days idle, the matches played before and the position of the previous change."""
    idle, games, previous = np.empty(len(seats)), np.empty(len(seats)), np.empty(len(seats), np.int64)
    first_team = seat = 0
    for index in range(len(matches)):
        at, end = matches[index]["at"], first_team + matches[index]["teams"]
        winners = 0
        for team in range(first_team, end):
            winners += teams[team]["rank"] == 1
        for team in range(first_team, end):
            for _ in range(teams[team]["size"]):
                person = people[seats[seat]["player"]]
                idle[seat], games[seat], previous[seat] = idle_days(person["at"], at), person["matches"], person["last"]
                if not math.isnan(at) and not at <= person["at"] <= max(at, clock[index]) + _ABSURD_SECONDS:
                    person["at"] = at
                person["matches"] += 1
                if teams[team]["rank"] == 1:
                    person["wins"] += winners == 1
                    person["draws"] += winners > 1
                person["flags"] = (
                    person["flags"] & ~FIXED if math.isnan(seats[seat]["fixed"]) else person["flags"] | FIXED
                )
                seat += 1
                person["last"] = position + seat
        first_team = end
    return idle, games, previous
