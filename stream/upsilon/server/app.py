"""The API as an aiohttp application."""

import time
from collections.abc import Awaitable, Callable
from typing import Any, get_origin

import msgspec
from aiohttp import web

from upsilon.answers import Answer
from upsilon.encoding import dumps
from upsilon.errors import Refusal
from upsilon.events import check_ids
from upsilon.metrics import RequestMetrics
from upsilon.server import routes  # noqa: F401  importing them declares them
from upsilon.server.access import Access
from upsilon.server.openapi import specification
from upsilon.server.page import add_page
from upsilon.server.problems import problem_for
from upsilon.server.route import ROUTES, Reply, Route, decode_body
from upsilon.server.services import Services

MAX_BODY_BYTES = 8 << 20
# Browsers drop these two ids from a path however they are escaped, so they may follow a tab, which no id holds.
_DOTS = {"\t.": ".", "\t..": ".."}
Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def api(services: Services, metrics: RequestMetrics) -> web.Application:
    access = Access(services.settings)

    @web.middleware
    async def problems(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            return await handler(request)
        except Exception as error:
            response = problem_for(error, services.monitor.catching_up)
            metrics.errors.labels(response.status).inc()
            return response

    app = web.Application(middlewares=[problems], client_max_size=MAX_BODY_BYTES)
    for declared in ROUTES:
        # aiohttp's own pattern for a parameter leaves out braces, which an id may hold.
        app.router.add_route(
            declared.method, declared.path.replace("}", ":[^/]+}"), _handler(declared, services, access, metrics)
        )

    async def openapi(_: web.Request) -> web.Response:
        return web.Response(body=dumps(specification()), content_type="application/json")

    app.router.add_get("/openapi.json", openapi)
    add_page(app)
    return app


def _handler(route: Route, services: Services, access: Access, metrics: RequestMetrics) -> Handler:
    duration = metrics.duration.labels(route.name)
    lists = (
        {it.name for it in msgspec.structs.fields(route.query) if get_origin(it.type) is list} if route.query else set()
    )

    async def handle(request: web.Request) -> web.Response:
        began = time.perf_counter()
        access.check(request, route.right)
        arguments: dict[str, Any] = {name: _DOTS.get(it, it) for name, it in request.match_info.items()}
        if not "".join(arguments.values()).isprintable():
            check_ids(list(arguments.values()), "a name in the path")
        if route.query:
            arguments["query"] = _query(request, route.query, lists)
        if route.body:
            if (request.content_length or 0) > MAX_BODY_BYTES:
                raise Refusal(
                    f"the body has {request.content_length:,} bytes; the limit is {MAX_BODY_BYTES:,}", "too_large"
                )
            body = await request.read()
            arguments["body"] = body if route.raw_body else decode_body(body, route.body)
        reply = await route.handler(services, **arguments)
        answer, status = reply if isinstance(reply, Reply) else (reply, 200)
        behind = services.monitor.catching_up
        if behind and isinstance(answer, Answer):
            answer.catching_up = True
        body = answer if isinstance(answer, bytes) else dumps(answer)
        if behind and not isinstance(answer, Answer):
            body = body[:-1] + b',"catching_up":true}'
        duration.observe(time.perf_counter() - began)
        return web.Response(body=body, status=status, content_type="application/json")

    return handle


def _query(request: web.Request, kind: Any, lists: set[str]) -> Any:
    given = {
        name: request.query.getall(name) if name in lists else value for name, value in request.query.items() if value
    }
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        raise Refusal(f"in the query: {error}"[:500]) from None
