"""The two roles as running processes."""

import asyncio
import gc
from collections.abc import Awaitable, Callable

from aiohttp import web
from prometheus_client import CollectorRegistry, generate_latest

from upsilon.errors import Unavailable
from upsilon.metrics import RequestMetrics, WorkerMetrics
from upsilon.server.probes import add_probes, listening
from upsilon.settings import Settings

# Fetches a probe's page from the worker that `upsilon up` runs beside the server; None if that fails.
Beside = Callable[[str], Awaitable[bytes | None]]


async def run_worker(settings: Settings) -> None:
    from upsilon.pipeline.worker import Worker

    registry, app = CollectorRegistry(), web.Application()
    worker = Worker(settings, WorkerMetrics(registry))

    async def metrics() -> bytes:
        return generate_latest(registry)

    add_probes(app, metrics, worker.unhealthy, worker.unready)
    async with listening(app, settings):
        await worker.run()


async def run_server(settings: Settings, beside: Beside | None = None) -> None:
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
        except Unavailable as error:
            return str(error)
        return "the worker is not ready" if beside and not await beside("readyz") else None

    add_probes(app, metrics, unhealthy, unready)
    try:
        await unready()  # a wrong password ends us here, with its cause
        async with listening(app, settings):
            gc.freeze()
            await asyncio.gather(services.monitor.run(), warm_up(services))
    finally:
        await services.close()
