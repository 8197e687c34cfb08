"""Who may do what over HTTP."""

import hmac

from aiohttp import web

from upsilon.server.route import Right
from upsilon.settings import Settings


class Access:
    def __init__(self, settings: Settings) -> None:
        self._expected = settings.token and f"Bearer {settings.token}".encode()

    def check(self, request: web.BaseRequest, right: Right) -> None:
        given = request.headers.get("Authorization", "").encode(errors="replace")
        if self._expected and not hmac.compare_digest(given, self._expected):
            raise web.HTTPUnauthorized(text="this needs a bearer token", headers={"WWW-Authenticate": "Bearer"})
