"""Reading UPSILON_REDIS. No error repeats any of it, since a misplaced character can put a password anywhere."""

import re
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from upsilon.errors import Refusal
from upsilon.settings import Settings
from upsilon.tls import client_context

Node = tuple[str, int]  # a Unix socket is its path and port 0

_TLS_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_OPTIONS = ("db", "username", "password", "sentinel_username", "sentinel_password", *_TLS_OPTIONS)
_IGNORED = ("protocol", "decode_responses")  # a URL shared with other programs may have them
_FORMS = (
    "redis://[user:password@]host[:port][/db], redis+sentinel://host:port,.../name[/db], "
    "redis+cluster://host:port,... or unix:///path, with rediss for TLS and any odd character percent-encoded"
)


@dataclass(frozen=True)
class Address:
    kind: str  # "sentinel", "cluster", "unix", or empty
    nodes: list[Node]
    database: int
    service: str  # the name that the sentinels know the primary by
    login: dict[str, Any] = field(repr=False)  # as redis-py's options
    sentinel_login: dict[str, Any] = field(repr=False)

    @classmethod
    def of(cls, settings: Settings) -> Self:
        url = settings.require("redis")
        try:
            return cls._parse(url, settings)
        except Refusal:
            raise
        except (ValueError, IndexError):
            raise Refusal(f"UPSILON_REDIS must be {_FORMS}") from None

    @classmethod
    def _parse(cls, url: str, settings: Settings) -> Self:
        parts = urlsplit(url)
        scheme, _, kind = parts.scheme.partition("+")
        if parts.fragment or not re.fullmatch(r"unix|rediss?(\+sentinel|\+cluster)?", parts.scheme):
            raise ValueError
        options = dict(parse_qsl(parts.query, keep_blank_values=True))
        if options.keys() - {*_OPTIONS, *_IGNORED}:
            raise Refusal(f"UPSILON_REDIS has an option that is none of {', '.join(_OPTIONS)}")
        if scheme != "rediss" and options.keys() & _TLS_OPTIONS:
            raise Refusal("UPSILON_REDIS has TLS options, so it must start with rediss")
        if scheme == "unix":
            nodes, path = [(unquote(parts.path), 0)], []
        else:
            hosts = parts.netloc.rpartition("@")[2].split(",")
            nodes = [_node(host, 26379 if kind == "sentinel" else 6379) for host in hosts]
            path = [unquote(part) for part in parts.path.split("/") if part]
        service = path.pop(0) if kind == "sentinel" else ""
        database = int(path.pop() if path else options.get("db", 0))
        if path or (len(nodes) > 1 and not kind):
            raise ValueError
        if database and kind == "cluster":
            raise Refusal("UPSILON_REDIS names a database, but a cluster has only database 0")
        login: dict[str, Any] = {
            "username": unquote(parts.username or "") or options.get("username"),
            "password": settings.redis_password or unquote(parts.password or "") or options.get("password"),
            "ssl": scheme == "rediss",
        }
        if login["ssl"]:
            client_context("Redis", *map(options.get, _TLS_OPTIONS))  # a bad file is then no mere outage
            login |= {name: options.get(name) for name in _TLS_OPTIONS}
        sentinel_login = {
            "username": options.get("sentinel_username"),
            "password": settings.redis_sentinel_password or options.get("sentinel_password"),
        }
        return cls("unix" if scheme == "unix" else kind, nodes, database, service, login, sentinel_login)


def _node(text: str, default_port: int) -> Node:
    parts = urlsplit(f"//{text}")
    if not parts.hostname:
        raise ValueError
    return parts.hostname, parts.port or default_port
