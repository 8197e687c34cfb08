"""Cutting one commit's worth from parcels of matches, and checking it. This needs nothing from Redis."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from upsilon.errors import Refusal
from upsilon.events import check_repeats
from upsilon.ladder.batch import Batch
from upsilon.ladder.policies import Policies
from upsilon.numbering import hashes_of
from upsilon.pipeline.parcels import Parcel

# A commit blocks Redis for about a microsecond and a half a seat, and queries wait behind it.
MAX_SEATS = 8000
# Pairs of teams in a step: past this many the rating runs in a thread, and this many again make a step.
HEAVY_PAIRS = 500_000
MAX_LETTERS = 500


class Staged(NamedTuple):
    parcel: Parcel
    batch: Batch
    id_hashes: np.ndarray
    indexes: Sequence[int]  # in the parcel, of each match of the batch
    refused: dict[int, Refusal]


def first_step(parcels: Iterable[Parcel]) -> Parcel:
    """A copy of as many events, from the start, as fit in one commit."""
    parts, room, letters = [], MAX_SEATS, 0
    for parcel in parcels:
        if len(parcel.others) > MAX_LETTERS:
            parts.append(parcel.part(0, parcel.index_of(sorted(parcel.others)[MAX_LETTERS])))
        else:
            parts.append(parcel)
        if len(parts[-1].batch.names) > room:
            parts[-1] = parts[-1].part(0, int(parts[-1].batch.first_seats.searchsorted(room)))
        room, letters = room - len(parts[-1].batch.names), letters + len(parcel.others)
        if room <= 0 or letters >= MAX_LETTERS:
            break
    step = Parcel.join(parts)
    if len(step.batch.table.teams) > 2 * len(step):
        return step.part(0, int(step.batch.table.pair_counts().cumsum().searchsorted(2 * HEAVY_PAIRS)) + 1)
    return step


def stage(step: Parcel, policies: Policies) -> Staged:
    """Rating writes to the step's batch."""
    batch, refused = step.batch, {step.index_of(offset): refusal for offset, refusal in step.others.items()}
    if not all(map(policies.is_fixed, step.repeated)):
        names = list(batch.names)
        for index, (start, end) in enumerate(pairwise(batch.first_seats.tolist())):
            try:
                check_repeats(names[start:end], policies.is_fixed)
            except Refusal as refusal:
                refused[index] = refusal.with_traceback(None)
    indexes: Sequence[int] = range(len(step))
    if refused:
        kept = np.delete(np.arange(len(step)), list(refused))
        batch, indexes = batch.take(kept), kept.tolist()
    return Staged(step, batch, hashes_of(batch.ids), indexes, refused)
