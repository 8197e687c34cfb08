"""`upsilon up`: the server, with a worker in a process of its own so that a backlog does not slow answers."""

import asyncio
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

import aiohttp

from upsilon.encoding import dumps
from upsilon.errors import Unavailable, UpsilonError
from upsilon.pipeline.kafka import require_topics
from upsilon.pipeline.publisher import Publisher
from upsilon.server.roles import run_server
from upsilon.settings import Settings

if TYPE_CHECKING:
    from upsilon.local.server import Server
    from upsilon.local.worker import WorkerProcess

_DEMO_HEAD_START = 20_000  # so that the first look finds settled ratings
_DEMO_MATCHES_A_SECOND = 50


async def run_together(
    settings: Settings, worker: "WorkerProcess", servers: Sequence["Server"], demo: bool, on_ready: Callable[[], None]
) -> None:
    """Until cancelled, or until any part fails."""
    await require_topics(settings, [settings.matches_topic, settings.changes_topic, settings.dead_letters_topic])
    worker.release()
    listening, headers = asyncio.Event(), {"Authorization": f"Bearer {worker.settings.token}"}
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(5), headers=headers) as session:

        async def beside(page: str) -> bytes | None:
            with suppress(aiohttp.ClientError, TimeoutError):
                async with session.get(f"http://{worker.settings.http}/{page}") as response:
                    return await response.read() if response.ok else None
            return None

        async def announce() -> None:
            await listening.wait()
            while not await beside("readyz"):
                await asyncio.sleep(0.05)
            on_ready()
            await (_play(settings) if demo else asyncio.Future())

        async def watch() -> None:
            while worker.status is None:
                for server in servers:
                    if not server.alive:
                        raise server.failure("stopped")
                await asyncio.sleep(0.25)
            raise UpsilonError(f"the worker stopped with status {worker.status}")

        parts = [asyncio.create_task(it) for it in (run_server(settings, beside, listening.set), announce(), watch())]
        try:
            await asyncio.gather(*parts)
        finally:
            for part in parts:
                part.cancel()
            await asyncio.gather(asyncio.wait(parts), asyncio.to_thread(worker.stop))


async def _play(settings: Settings) -> None:
    from upsilon.analysis.simulation.league import demo_matches

    matches, publisher = demo_matches(run_id=uuid.uuid4().hex[:8]), Publisher(settings)
    count = _DEMO_HEAD_START
    try:
        while True:
            now = time.time()
            events = await asyncio.to_thread(list, islice(matches, count))
            dated = [
                dumps(event | {"at": now - (count - i) / _DEMO_MATCHES_A_SECOND}) for i, event in enumerate(events)
            ]
            with suppress(Unavailable):
                await publisher.publish([event["ladder"] for event in events], dated)
            count = _DEMO_MATCHES_A_SECOND // 5
            await asyncio.sleep(0.2)
    finally:
        await publisher.close()
