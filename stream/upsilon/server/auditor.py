"""Auditing every ladder over and over, in the background."""

import asyncio
import logging
import time
from contextlib import suppress

from upsilon.answers import Audit
from upsilon.errors import NotFound, Unavailable, UpsilonError
from upsilon.store.audit import audit
from upsilon.store.connection import Store
from upsilon.store.reader import Reader
from upsilon.store.registry import ladder_names
from upsilon.store.sweep import BATCH, Sweep, Swept

log = logging.getLogger(__name__)

_ROUND_SECONDS = 5
# Seconds of rest for each piece of work, which keep an idle server under 1% of a core. They go by the work's size and
# not by the clock, which on a busy server would count everyone else's work too.
_REST_SWEPT = 0.008
_REST_CHANGED = 0.002
_REST_AUDITED = 0.3
_REST_PLAYER = 0.0002
_REST_SWEPT_PLAYER = 0.00005  # this one spares Redis


class Auditor:
    """Small ladders and large ones take turns apart, so that a million players keep no small ladder waiting."""

    def __init__(self, store: Store) -> None:
        self._store, self._sweep = store, Sweep(store)
        self.audits: dict[str, Audit] = {}
        self.unaudited_since: dict[str, float] = {}  # for every registered ladder
        self.absent: set[str] = set()  # registered, but deleted or never rated
        self._large: set[str] = set()

    async def run(self) -> None:
        await asyncio.gather(self._sweep_small(), self._audit_large())

    async def audit(self, ladder: str) -> Audit:
        verdict = await audit(Reader(self._store, self._store.keyspace.ladder(ladder)), ladder)
        if not verdict.ok and (ladder not in self.audits or self.audits[ladder].ok):
            log.error("Ladder %r fails its audit: %s", ladder, "; ".join(verdict.faults))
        self._record(verdict)
        return verdict

    def _record(self, verdict: Audit) -> None:
        self.audits[verdict.ladder], self.unaudited_since[verdict.ladder] = verdict, verdict.at
        self.absent.discard(verdict.ladder)

    def _record_absent(self, ladder: str) -> None:
        self.audits.pop(ladder, None)
        self.unaudited_since[ladder] = time.time()
        self.absent.add(ladder)

    async def _sweep_small(self) -> None:
        while True:
            began = time.monotonic()
            with suppress(UpsilonError):
                names = sorted(await self._registered(), key=self.audits.__contains__)
                for start in range(0, len(names), BATCH):
                    await self._sweep_batch(names[start : start + BATCH])
            await asyncio.sleep(max(_ROUND_SECONDS - (time.monotonic() - began), 1))

    async def _registered(self) -> list[str]:
        """Also forgets ladders that Redis no longer has."""
        names, now = await ladder_names(self._store), time.time()
        self.unaudited_since = {name: self.unaudited_since.get(name, now) for name in names}
        self.audits = {name: verdict for name, verdict in self.audits.items() if name in self.unaudited_since}
        self.absent.intersection_update(names)
        self._large.intersection_update(names)
        return names

    async def _sweep_batch(self, names: list[str]) -> None:
        try:
            swept = await self._sweep.over(names)
        except Unavailable:
            swept = Swept()  # on a cluster, later batches may lie on nodes that are up
        except Exception as error:
            log.warning("Ladders are audited one by one: %s", error, exc_info=not isinstance(error, UpsilonError))
            swept = Swept(suspect=names)
        self._large = self._large.difference(names).union(swept.large)
        for verdict in swept.passed:
            self._record(verdict)
        for name in swept.absent:
            self._record_absent(name)
        for name in swept.suspect:
            await self._audit_and_rest(name)
        players = sum(verdict.players for verdict in swept.passed)
        await asyncio.sleep(_REST_SWEPT * len(names) + _REST_CHANGED * swept.changed + _REST_SWEPT_PLAYER * players)

    async def _audit_large(self) -> None:
        while True:
            began = time.monotonic()
            for name in sorted(self._large, key=lambda name: (name in self.audits, self.unaudited_since.get(name, 0))):
                await self._audit_and_rest(name)
            await asyncio.sleep(_ROUND_SECONDS - (time.monotonic() - began) if self._large else 1)

    async def _audit_and_rest(self, name: str) -> None:
        players = 0
        try:
            players = (await self.audit(name)).players
        except NotFound:
            self._record_absent(name)
        except Exception as error:
            log.warning("Ladder %r was not audited: %s", name, error, exc_info=not isinstance(error, UpsilonError))
        await asyncio.sleep(_REST_AUDITED + _REST_PLAYER * players)
