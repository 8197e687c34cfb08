"""The ratings that a live ladder would give a history."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import TypedDict

import numpy as np

from upsilon.analysis.history import History
from upsilon.ladder.ladder import Ladder
from upsilon.models.common.table import DAY, MICRO, Table, starts
from upsilon.models.common.track import Rated

_PART_TEAMS = 32_768  # what a part leaves behind stays small, however long the history
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EARLIEST = datetime.min.replace(tzinfo=UTC).timestamp()


class Standing(TypedDict):
    rank: int
    player: str
    rating: float
    deviation: float | None
    matches: int
    wins: int
    draws: int
    losses: int
    last_played: datetime | None


def new_ladder(history: History, model: str) -> Ladder[str]:
    """A ladder whose slots are the indexes of the history's names."""
    ladder: Ladder[str] = Ladder.of_model(model)
    ladder.meet(history.names)
    return ladder


def play(ladder: Ladder[str], table: Table, with_pairs: bool = False) -> Iterator[tuple[Table, Rated]]:
    """Rates the table, a part at a time."""
    firsts = np.searchsorted(starts(table.matches["teams"]), np.arange(0, len(table.teams), _PART_TEAMS))
    for part in table.split(sorted({*firsts.tolist(), len(table.matches)})):
        yield part, ladder.rate(part, with_pairs)[ladder.head.rules.model]


def standings(history: History, model: str) -> list[Standing]:
    """Best first. Equal ratings share a rank, and stand in the order of their names."""
    ladder = new_ladder(history, model)
    for _ in play(ladder, history.table):
        pass
    by_name = np.array(sorted(range(len(history.names)), key=history.names.__getitem__), np.int64)
    order = by_name[np.argsort(-ladder.ratings[by_name], kind="stable")]
    ratings, people, track = ladder.ratings[order], ladder.roster.people[order], ladder.published
    idle_days = np.nan_to_num((ladder.head.now - people["at"]) / DAY).clip(0)
    deviations = track.model.deviation(track.state(ladder.roster.rows[order]), idle_days)
    return [
        {
            "rank": rank,
            "player": history.names[slot],
            "rating": rating,
            "deviation": deviation,
            "matches": matches,
            "wins": wins,
            "draws": draws,
            "losses": matches - wins - draws,
            "last_played": _EPOCH + timedelta(0, at) if at >= _EARLIEST else None,
        }
        for rank, slot, rating, deviation, matches, wins, draws, at in zip(
            (np.searchsorted(-ratings, -ratings) + 1).tolist(),
            order.tolist(),
            (ladder.head.rules.start + ratings / MICRO).tolist(),
            [None] * len(order) if deviations is None else deviations.tolist(),
            *(people[field].tolist() for field in ("matches", "wins", "draws", "at")),
            strict=True,
        )
    ]
