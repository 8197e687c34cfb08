"""The worker's life: start, rate until told to stop, leave the group."""

import asyncio
import gc
import logging
import tempfile
from contextlib import suppress

from upsilon.errors import Unavailable
from upsilon.metrics import WorkerMetrics
from upsilon.pipeline.app import RatingApp
from upsilon.pipeline.context import Context
from upsilon.pipeline.feed import Feed
from upsilon.pipeline.kafka import require_topics, start_producer
from upsilon.pipeline.warming import warm
from upsilon.rules import Rules
from upsilon.settings import Settings
from upsilon.store.connection import Store

log = logging.getLogger(__name__)

_PARTING_SECONDS = 3


class Worker:
    def __init__(self, settings: Settings, metrics: WorkerMetrics) -> None:
        self._settings, self._metrics = settings, metrics
        self._store = Store(settings, patient=True)
        self._feed: Feed | None = None

    async def unhealthy(self) -> str | None:
        return "the worker has stopped fetching" if self._feed and not self._feed.alive else None

    async def unready(self) -> str | None:
        return self._store.failure or (
            None if self._feed and self._feed.joined else "the worker has not joined its group"
        )

    async def run(self) -> None:
        """Until cancelled. Raises Halt when carrying on would be wrong."""
        settings = self._settings
        await asyncio.gather(warm(Rules()), self._reach_servers())
        context = Context(settings, self._store, await start_producer(settings), self._metrics)
        self._feed = feed = Feed(context)
        # Rating makes no reference cycles, and the collector would walk every cached player.
        gc.freeze()
        gc.set_threshold(1_000_000)
        with tempfile.TemporaryDirectory() as scratch:
            app = RatingApp(context, feed, scratch)
            context.spawn(app.start())
            context.spawn(feed.watch())
            try:
                await context.failure
            finally:
                for parting in (feed.finish, app.stop, context.producer.stop):
                    with suppress(Exception):
                        await asyncio.wait_for(parting(), _PARTING_SECONDS)

    async def _reach_servers(self) -> None:
        await self._store.call("PING")
        while True:
            try:
                return await require_topics(
                    self._settings, [self._settings.changes_topic, self._settings.dead_letters_topic]
                )
            except Unavailable as error:
                log.warning("%s; waiting", error)
                await asyncio.sleep(2)
