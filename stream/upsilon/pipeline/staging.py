"""Cutting one commit's worth from a parcel of matches, and checking it. This needs nothing from Redis."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import numpy as np

from upsilon.errors import Refusal
from upsilon.events import sift
from upsilon.ladder.batch import Batch, tabulate
from upsilon.ladder.policies import Policies
from upsilon.pipeline.parcels import Parcel
from upsilon.pipeline.records import time_of

# A commit blocks Redis for about a microsecond and a half a seat, and queries wait behind it.
MAX_SEATS = 8000
# Pairs of teams in a step: past this many the rating runs in a thread, and this many again make a step.
HEAVY_PAIRS = 500_000
_LETTER_SEATS = 20  # what a dead letter counts as


class Staged(NamedTuple):
    parcel: Parcel
    batch: Batch
    ids: set[str]
    indexes: Sequence[int]  # in the parcel, of each match of the batch
    refused: dict[int, Refusal]


def stage(queued: Parcel, start: int, policies: Policies) -> Staged:
    parcel = queued.part(
        start, start + _step_length(queued.events[start : start + MAX_SEATS // 2], queued.only_matches)
    )
    matches, refused = parcel.events, {}
    indexes: Sequence[int] = range(len(matches))
    if not parcel.only_matches:
        refused = {i: event for i, event in enumerate(matches) if isinstance(event, Refusal)}
        indexes = [i for i in indexes if i not in refused]
        matches = [matches[i] for i in indexes]
    flat, broken = sift(matches, policies.is_fixed)
    if broken:
        refused |= {indexes[i]: refusal for i, refusal in broken.items()}
        indexes = [i for i in indexes if i not in refused]
    undated = [match for match in flat.matches if match.at is msgspec.UNSET]
    arrived = np.array([time_of(parcel.records[i]) for i in indexes], float) if undated else None
    return Staged(parcel, tabulate(flat, arrived), set(flat.ids), indexes, refused)


def _step_length(events: list[Any], only_matches: bool) -> int:
    if only_matches and sum(map(len, chain.from_iterable([match.teams for match in events]))) == 2 * len(events):
        return len(events)
    seats = pairs = count = 0
    for event in events:
        teams = () if isinstance(event, Refusal) else event.teams
        seats += sum(map(len, teams)) or _LETTER_SEATS
        pairs += len(teams) ** 2 // 2
        count += 1
        if seats >= MAX_SEATS or pairs > 2 * HEAVY_PAIRS:
            break
    return count
