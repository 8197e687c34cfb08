"""`upsilon up`: the server, with a worker in a process of its own so that a backlog does not slow answers."""

import asyncio
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import aiohttp

from upsilon.encoding import dumps
from upsilon.errors import Unavailable, UpsilonError
from upsilon.local.server import HOST, TETHER, free_port
from upsilon.pipeline.kafka import require_topics
from upsilon.pipeline.publisher import Publisher
from upsilon.server.roles import run_server
from upsilon.settings import Settings

_DEMO_HEAD_START = 20_000  # so that the first look finds settled ratings
_DEMO_MATCHES_A_SECOND = 50


async def run_together(
    settings: Settings, demo: bool, on_ready: Callable[[], None], servers_alive: Callable[[], None]
) -> None:
    """Until cancelled, or until any part fails. `servers_alive` raises if an embedded server has died."""
    await require_topics(settings, [settings.matches_topic, settings.changes_topic, settings.dead_letters_topic])
    own = replace(settings, http=f"{HOST}:{free_port()}")
    command = ["/bin/sh", "-c", TETHER, "upsilon-worker", sys.executable, "-m", "upsilon", "worker"]
    worker = await asyncio.create_subprocess_exec(
        *command, stdin=asyncio.subprocess.PIPE, env=own.environment(), start_new_session=True
    )
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(5)) as session:

        async def beside(page: str) -> bytes | None:
            with suppress(aiohttp.ClientError, TimeoutError):
                async with session.get(f"http://{own.http}/{page}") as response:
                    return await response.read() if response.ok else None
            return None

        async def announce() -> None:
            while not await beside("readyz"):
                await asyncio.sleep(0.05)
            on_ready()
            await (_play(settings) if demo else asyncio.Future())

        async def watch() -> None:
            while worker.returncode is None:
                servers_alive()
                await asyncio.sleep(0.5)
            raise UpsilonError(f"the worker stopped with status {worker.returncode}")

        parts = [asyncio.create_task(part) for part in (run_server(settings, beside), announce(), watch())]
        try:
            await asyncio.gather(*parts)
        finally:
            with suppress(ProcessLookupError):
                worker.terminate()
            for part in parts:
                part.cancel()
            await asyncio.wait(parts)
            while worker.returncode is None:  # `wait` would also wait for the tether to let go of the pipe
                await asyncio.sleep(0.02)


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
