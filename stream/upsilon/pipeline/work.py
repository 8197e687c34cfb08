"""What one commit holds, and what it adds to the worker's metrics."""

import time
from dataclasses import dataclass, field

import numpy as np

from upsilon.errors import Refusal
from upsilon.ladder.journal import Journal
from upsilon.metrics import WorkerMetrics
from upsilon.pipeline.parcels import Parcel
from upsilon.store.writes import Writes


@dataclass(slots=True)
class Work:
    """Indexes are into the parcel."""

    parcel: Parcel
    writes: Writes = field(default_factory=Writes)
    journal: Journal = field(default_factory=Journal)
    rated: int = 0
    applied: str | None = None  # the type of an action
    duplicates: list[int] = field(default_factory=list)
    refused: dict[int, Refusal] = field(default_factory=dict)
    fields: dict[str, object] = field(default_factory=dict)  # of the head hash
    spoiled: bool = False  # the ladder in memory must be neither stored nor used again
    id_hashes: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))
    expected: bytes = b""  # the commit token that it follows

    @property
    def tokens(self) -> list[bytes]:
        """Those that Redis may hold until it has landed."""
        return [self.expected, *(part.token for part in self.writes.aside)]

    def count(self, metrics: WorkerMetrics) -> None:
        if self.rated:
            metrics.matches_rated.inc(self.rated)
            if sent := self.parcel.time(0):
                metrics.commit_delay.observe(max(time.time() - sent, 0))
        if self.duplicates:
            metrics.duplicates.inc(len(self.duplicates))
        if self.applied:
            metrics.actions.labels(self.applied).inc()
        for refusal in self.refused.values():
            metrics.dead_letters.labels(refusal.reason).inc()
