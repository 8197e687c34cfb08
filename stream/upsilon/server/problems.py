"""Errors as RFC 9457 problems."""

import logging
from http import HTTPStatus

from aiohttp import web

from upsilon.answers import Problem
from upsilon.encoding import dumps
from upsilon.errors import NotFound, Refusal, UpsilonError

log = logging.getLogger(__name__)

_STATUS_OF_REASON = {"not_json": 400, "too_large": 413, "not_found": 404, "conflict": 409}


def problem(status: int, kind: str, detail: str, headers: dict[str, str] | None = None) -> web.Response:
    body = Problem(f"urn:upsilon:{kind}", HTTPStatus(status).phrase, status, detail.encode(errors="replace").decode())
    return web.Response(body=dumps(body), status=status, content_type="application/problem+json", headers=headers)


def problem_for(error: Exception, catching_up: bool = False) -> web.Response:
    if isinstance(error, Refusal):
        return problem(_STATUS_OF_REASON.get(error.reason, 422), error.reason, str(error))
    if isinstance(error, NotFound):
        doubt = "; but Redis has lost data and is catching up, so ask again soon" if catching_up else ""
        return problem(404, "catching_up" if catching_up else "not_found", f"{error}{doubt}")
    if isinstance(error, UpsilonError):
        return problem(503, "unavailable", str(error), {"Retry-After": "1"})
    if isinstance(error, web.HTTPException):
        kept = {name: error.headers[name] for name in ("Allow", "WWW-Authenticate") if name in error.headers}
        return problem(error.status, "http", error.text or error.reason, kept)
    log.error("A request failed", exc_info=error)
    return problem(500, "bug", "Upsilon failed on this request; its log has the cause")
