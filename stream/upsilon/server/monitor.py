"""The server's background work: auditing every ladder in turn, and noticing when Redis is catching up."""

import asyncio
import logging
import time
from contextlib import suppress

from upsilon.answers import Audit
from upsilon.errors import NotFound, UpsilonError
from upsilon.pipeline.topic import Topic
from upsilon.settings import Settings
from upsilon.store.audit import audit
from upsilon.store.connection import Store
from upsilon.store.progress import floors
from upsilon.store.reader import Reader
from upsilon.store.registry import ladder_names

log = logging.getLogger(__name__)

_AUDIT_SECONDS = 5
# The audit rests this many times as long as it works, so that it takes about 1% of a core.
_REST = 100


class Monitor:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store = settings, store
        self.audits: dict[str, Audit] = {}
        self.unaudited_since: dict[str, float] = {}  # for every ladder
        self.catching_up = False
        self._lag: tuple[float, asyncio.Task[int | None]] | None = None

    async def run(self) -> None:
        await asyncio.gather(self._watch_floors(), self._audit_all())

    async def audit(self, ladder: str) -> Audit:
        verdict = await audit(Reader(self._store, self._store.keyspace.ladder(ladder)), ladder)
        if not verdict.ok and (ladder not in self.audits or self.audits[ladder].ok):
            log.error("Ladder %r fails its audit: %s", ladder, "; ".join(verdict.faults))
        self.audits[ladder], self.unaudited_since[ladder] = verdict, verdict.at
        return verdict

    async def lag(self) -> int | None:
        """Asked of Kafka when wanted, at most once a second."""
        if not self._lag or (self._lag[1].done() and time.monotonic() - self._lag[0] > 1):
            self._lag = time.monotonic(), asyncio.create_task(self._measure_lag())
        done, _ = await asyncio.wait([self._lag[1]], timeout=1)
        return done.pop().result() if done else None

    async def _measure_lag(self) -> int | None:
        with suppress(UpsilonError):
            async with Topic.open(self._settings) as topic:
                ends = await topic.ends(await topic.partitions())
            done = await floors(self._store)
            return sum(max(end - done.get(partition, (0, 0))[0], 0) for partition, end in ends.items())
        return None

    async def _watch_floors(self) -> None:
        while True:
            with suppress(UpsilonError):
                self.catching_up = any(floor < target for floor, target in (await floors(self._store)).values())
            await asyncio.sleep(0.5)

    async def _audit_all(self) -> None:
        while True:
            began = time.monotonic()
            with suppress(UpsilonError):
                names = await ladder_names(self._store)
                self.unaudited_since = {name: self.unaudited_since.get(name, time.time()) for name in names}
                self.audits = {name: verdict for name, verdict in self.audits.items() if name in self.unaudited_since}
                for name in sorted(names, key=self.audits.__contains__):
                    await self._audit_in_turn(name)
            await asyncio.sleep(max(_AUDIT_SECONDS - (time.monotonic() - began), 1))

    async def _audit_in_turn(self, name: str) -> None:
        try:
            players = (await self.audit(name)).players
        except NotFound:
            self.audits.pop(name, None)
            self.unaudited_since[name], players = time.time(), 0
        except Exception as error:
            log.warning("Ladder %r was not audited: %s", name, error, exc_info=not isinstance(error, UpsilonError))
            players = 0
        # By size and not by the clock, which on a busy server would count everyone else's work too.
        await asyncio.sleep(_REST * (0.0005 + players * 0.5e-6))
