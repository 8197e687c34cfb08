"""The two roles as running processes."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from aiohttp import web
from prometheus_client import CollectorRegistry, generate_latest

from upsilon.errors import Unavailable, UpsilonError
from upsilon.metrics import RequestMetrics, WorkerMetrics
from upsilon.pipeline.kafka import knock
from upsilon.server.access import Access
from upsilon.server.helpers import collect_rarely
from upsilon.server.probes import add_probes, listening
from upsilon.settings import Settings
from upsilon.store.connection import Store

log = logging.getLogger(__name__)

# Fetches a probe's page from the worker that `upsilon up` runs beside the server; None if that fails.
Beside = Callable[[str], Awaitable[bytes | None]]


async def run_worker(settings: Settings, gate: int | None = None) -> None:
    access = Access(settings)
    from upsilon.pipeline.worker import Worker

    registry, app = CollectorRegistry(), web.Application()
    worker = Worker(settings, WorkerMetrics(registry))

    async def metrics() -> bytes:
        return generate_latest(registry)

    add_probes(app, access, metrics, worker.unhealthy, worker.unready)
    async with listening(app, settings):
        await worker.run(gate)


async def run_server(
    settings: Settings, beside: Beside | None = None, on_listening: Callable[[], None] = lambda: None
) -> None:
    access = Access(settings)
    from upsilon.server.app import api
    from upsilon.server.exporter import Exporter
    from upsilon.server.routes.matchmaking import warm_up
    from upsilon.server.services import Services

    services, registry = Services(settings), CollectorRegistry()
    app, exporter = api(services, RequestMetrics(registry)), Exporter(services)

    async def metrics() -> bytes:
        return await exporter.page() + generate_latest(registry) + ((await beside("metrics") or b"") if beside else b"")

    async def unhealthy() -> str | None:
        return "the worker is not healthy" if beside and not await beside("healthz") else None

    async def unready() -> str | None:
        try:
            await services.store.call("PING")
        except UpsilonError as error:
            return str(error)
        return "the worker is not ready" if beside and not await beside("readyz") else None

    add_probes(app, access, metrics, unhealthy, unready)
    try:
        await _try_servers(settings, services.store)
        async with listening(app, settings):
            collect_rarely()
            on_listening()
            await asyncio.gather(services.monitor.run(), warm_up(services))
    finally:
        await services.close()


async def _try_servers(settings: Settings, store: Store) -> None:
    """A wrong password ends the server at its start, with the cause. An outage does not."""

    async def attempt(work: Awaitable[object]) -> None:
        try:
            await asyncio.wait_for(work, 3)
        except (Unavailable, TimeoutError) as error:
            log.warning("%s", str(error) or "Kafka or Redis is slow to answer")

    await attempt(store.call("PING"))
    if settings.kafka:
        await attempt(knock(settings))
