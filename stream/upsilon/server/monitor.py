"""What the server watches: the audits, the lag, and whether Redis is catching up."""

import asyncio
import time
from contextlib import suppress
from typing import NamedTuple

from upsilon.errors import UpsilonError
from upsilon.pipeline.topic import Topic
from upsilon.server.auditor import Auditor
from upsilon.settings import Settings
from upsilon.store.connection import Store
from upsilon.store.progress import floors


class Backlog(NamedTuple):
    """A partition's offset below which all is done, and the events after it."""

    done: int
    lag: int


class Monitor:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store = settings, store
        self.auditor = Auditor(store)
        self.catching_up = False
        self._measuring: tuple[float, asyncio.Task[dict[int, Backlog] | None]] | None = None

    async def run(self) -> None:
        await asyncio.gather(self._watch_floors(), self.auditor.run())

    async def backlogs(self) -> dict[int, Backlog] | None:
        """By partition; None if Kafka does not answer. It is asked when wanted, at most once a second."""
        if not self._measuring or (self._measuring[1].done() and time.monotonic() - self._measuring[0] > 1):
            self._measuring = time.monotonic(), asyncio.create_task(self._measure())
        done, _ = await asyncio.wait([self._measuring[1]], timeout=1)
        return done.pop().result() if done else None

    async def lag(self) -> int | None:
        backlogs = await self.backlogs()
        return None if backlogs is None else sum(backlog.lag for backlog in backlogs.values())

    async def _measure(self) -> dict[int, Backlog] | None:
        with suppress(UpsilonError):
            async with Topic.open(self._settings) as topic:
                ends = await topic.ends(await topic.partitions())
            done = dict.fromkeys(ends, 0) | {number: it[0] for number, it in (await floors(self._store)).items()}
            return {number: Backlog(done[number], max(end - done[number], 0)) for number, end in ends.items()}
        return None

    async def _watch_floors(self) -> None:
        while True:
            with suppress(UpsilonError):
                self.catching_up = any(floor < target for floor, target in (await floors(self._store)).values())
            await asyncio.sleep(0.5)
