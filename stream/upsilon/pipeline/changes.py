"""The records of the rating-changes topic."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
import orjson

from upsilon.ladder.entry import NamedEntry
from upsilon.models.common.table import MATCH, MICRO
from upsilon.pipeline.kafka import MAX_BATCH_BYTES


def change_records(ladder: str, start: float, named: NamedEntry) -> Iterator[bytes]:
    entry, cause = named.entry, named.entry.cause
    rows = entry.change_rows()
    before, after = ((start + micro / MICRO).tolist() for micro in (rows["before"], rows["before"] + rows["change"]))
    matches: Any = [None] * len(rows)
    if ids := entry.match_ids():
        matches = np.fromiter(ids, object, len(ids)).repeat(np.frombuffer(entry.matches, MATCH)["seats"]).tolist()
    changes = [
        {"player": player, "match": match, "cause": cause, "before": old, "after": new, "position": position}
        for player, match, old, new, position in zip(named.names, matches, before, after, count(entry.position))
        if player is not None
    ]
    return _records(ladder, changes)


def withdrawal_records(ladder: str, names: Sequence[str], cause: str, position: int) -> Iterator[bytes]:
    gone = {"match": None, "cause": cause, "before": None, "after": None, "position": position}
    return _records(ladder, [{"player": name} | gone for name in names])


def _records(ladder: str, changes: list[dict[str, Any]]) -> Iterator[bytes]:
    record = orjson.dumps({"ladder": ladder, "changes": changes})
    if len(record) > MAX_BATCH_BYTES // 2:
        yield from _records(ladder, changes[: len(changes) // 2])
        yield from _records(ladder, changes[len(changes) // 2 :])
    elif changes:
        yield record
