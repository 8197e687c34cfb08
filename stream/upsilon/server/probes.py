"""/metrics, /healthz and /readyz, which both roles answer. Only the metrics, which name ladders, need a token."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from upsilon.errors import UpsilonError
from upsilon.server.access import Access
from upsilon.settings import Settings

Check = Callable[[], Awaitable[str | None]]  # gives what is wrong, if anything


def add_probes(
    app: web.Application, access: Access, metrics: Callable[[], Awaitable[bytes]], unhealthy: Check, unready: Check
) -> None:
    async def scrape(request: web.Request) -> web.Response:
        access.check(request, "read")
        return web.Response(body=await metrics(), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    def probe(check: Check) -> Callable[[web.Request], Awaitable[web.Response]]:
        async def answer(_: web.Request) -> web.Response:
            fault = await check()
            return web.Response(text=f"{fault or 'ok'}\n", status=503 if fault else 200)

        return answer

    app.router.add_get("/metrics", scrape)
    app.router.add_get("/healthz", probe(unhealthy))
    app.router.add_get("/readyz", probe(unready))


@asynccontextmanager
async def listening(app: web.Application, settings: Settings) -> AsyncIterator[None]:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=3)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, *settings.listen).start()
        except OSError as error:
            raise UpsilonError(
                f"cannot listen on {settings.http} ({error.strerror}); set UPSILON_HTTP or --http"
            ) from None
        yield
    finally:
        await runner.cleanup()
