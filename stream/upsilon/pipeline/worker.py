"""The worker's life: start, rate until told to stop, leave the group."""

import asyncio
import gc
import logging
import os
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from upsilon.errors import Halt, Unavailable
from upsilon.findings import Finding
from upsilon.metrics import WorkerMetrics
from upsilon.pipeline.app import RatingApp
from upsilon.pipeline.checkup import check_kafka
from upsilon.pipeline.context import Context
from upsilon.pipeline.feed import Feed
from upsilon.pipeline.kafka import knock, plain_errors, require_topics, start_producer
from upsilon.pipeline.warming import warm
from upsilon.rules import Rules
from upsilon.settings import Settings
from upsilon.store.checkup import check_redis
from upsilon.store.connection import Store

log = logging.getLogger(__name__)
Result = TypeVar("Result")

_PARTING_SECONDS = 3
_KNOCK_SECONDS = 30


class Worker:
    def __init__(self, settings: Settings, metrics: WorkerMetrics) -> None:
        self._settings, self._metrics = settings, metrics
        self._store = Store(settings, patient=True)
        self._feed: Feed | None = None
        self._kafka_failure: str | None = None

    async def unhealthy(self) -> str | None:
        return "the worker has stopped fetching" if self._feed and not self._feed.alive else None

    async def unready(self) -> str | None:
        return (
            self._store.failure
            or self._kafka_failure
            or (None if self._feed and self._feed.joined else "the worker has not joined its group")
        )

    async def run(self, gate: int | None = None) -> None:
        """Until cancelled. Raises Halt when carrying on would be wrong. `gate` is a pipe that must close first."""
        settings = self._settings
        if gate:
            await warm(Rules())
            await asyncio.to_thread(os.read, gate, 1)
        await self._check_servers()
        await warm(Rules())
        context = Context(settings, self._store, await self._until_kafka_answers(start_producer), self._metrics)
        self._feed = feed = Feed(context)
        # Rating makes no reference cycles, and the collector would walk every cached player.
        gc.freeze()
        gc.set_threshold(1_000_000)
        with tempfile.TemporaryDirectory() as scratch:
            app = RatingApp(context, feed, scratch)
            context.spawn(app.start())
            context.spawn(feed.watch())
            context.spawn(self._watch_kafka())
            try:
                with plain_errors(settings):
                    await context.failure
            finally:
                for parting in (feed.finish, app.stop, context.producer.stop):
                    with suppress(Exception):
                        await asyncio.wait_for(parting(), _PARTING_SECONDS)

    async def _check_servers(self) -> None:
        outputs = [self._settings.changes_topic, self._settings.dead_letters_topic]
        _heed(await check_redis(self._store))
        await self._until_kafka_answers(lambda settings: require_topics(settings, outputs))
        _heed(await self._until_kafka_answers(check_kafka))

    async def _watch_kafka(self) -> None:
        """aiokafka retries for ever and in silence, even a password that has been changed."""
        while True:
            await asyncio.sleep(_KNOCK_SECONDS)
            await self._until_kafka_answers(knock)

    async def _until_kafka_answers(self, work: Callable[[Settings], Awaitable[Result]]) -> Result:
        while True:
            try:
                result = await work(self._settings)
            except Unavailable as error:
                if not self._kafka_failure:
                    log.warning("%s; waiting", error)
                self._kafka_failure = str(error)
                await asyncio.sleep(1)
            else:
                self._kafka_failure = None
                return result


def _heed(findings: list[Finding]) -> None:
    if faults := [str(it) for it in findings if it.level == "fault"]:
        raise Halt("; ".join(faults))
    for warning in (it for it in findings if it.level == "warning"):
        log.warning("%s", warning)
