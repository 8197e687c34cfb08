"""Who may do what over HTTP: a token's holder, or with no token set, programs on this machine and our own page."""

from functools import lru_cache
from hashlib import sha256
from ipaddress import ip_address

from aiohttp import web

from upsilon.errors import Refusal
from upsilon.server.route import Right
from upsilon.settings import Settings, listed, variable

_GRANTS: dict[str, set[Right]] = {
    "read_tokens": {"read"},
    "publish_tokens": {"publish"},
    "admin_tokens": {"administer", "read"},  # an action's answer shows ratings anyway
}


class Access:
    def __init__(self, settings: Settings) -> None:
        # By digest, so that the time a look-up takes says nothing about any token.
        self._rights: dict[bytes, set[Right]] = {}
        for name, rights in _GRANTS.items():
            if (given := getattr(settings, name)) and not listed(given):
                raise Refusal(f"{variable(name)} is set, but holds no token")
            for token in listed(given):
                self._rights.setdefault(_digest(token), set()).update(rights)
        if settings.token:
            self._rights[_digest(settings.token)] = {"read", "publish", "administer"}
        if not self._rights and not _is_loopback(settings.listen[0]):
            raise Refusal(
                f"listening on {settings.http} would let anyone who can reach it in; "
                "set UPSILON_TOKEN, or listen on 127.0.0.1"
            )

    def check(self, request: web.BaseRequest, right: Right) -> None:
        if not self._rights:
            return _require_local(request)
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        rights = self._rights.get(_digest(token)) if scheme.lower() == "bearer" else None
        if not rights:
            detail = "this is not one of the server's tokens" if token else "this needs a bearer token (UPSILON_TOKEN)"
            raise web.HTTPUnauthorized(text=detail, headers={"WWW-Authenticate": "Bearer"})
        if right not in rights:
            raise web.HTTPForbidden(text=f"this token has no right to {right}")
        return None


def _digest(token: str) -> bytes:
    return sha256(token.strip().encode(errors="surrogateescape")).digest()


def _require_local(request: web.BaseRequest) -> None:
    """A browser lets any page send requests to loopback, but says where they come from. Other programs say nothing."""
    headers = request.headers
    host = headers.get("Host", "localhost")
    if not _names_loopback(host):  # another site's name, made to resolve to us, would count as our own origin
        raise web.HTTPForbidden(text="with no token set, this server answers only to localhost and loopback addresses")
    if site := headers.get("Sec-Fetch-Site"):
        followed_link = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
        foreign = site not in ("same-origin", "none") and not followed_link
    else:
        foreign = (origin := headers.get("Origin")) is not None and origin.partition("://")[2] != host
    if foreign:
        raise web.HTTPForbidden(text="another site's page may not use this server")


@lru_cache(64)
def _names_loopback(header: str) -> bool:
    name, colon, port = header.rpartition(":")
    return _is_loopback((name if colon and port.isdecimal() else header).strip("[]"))


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
