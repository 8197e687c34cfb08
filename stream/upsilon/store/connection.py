"""Talking to Redis: commands, scripts, and waiting out an outage."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from functools import cache, partial
from hashlib import sha1
from importlib.resources import files
from typing import Any, TypeVar

import msgpack
from redis import exceptions

from upsilon.errors import Unavailable
from upsilon.settings import Settings
from upsilon.store.clients import Cluster, open_client
from upsilon.store.failures import FAILURES, passing_cause, unwrapped
from upsilon.store.failures import Damaged as Damaged
from upsilon.store.keys import Keyspace

log = logging.getLogger(__name__)
Reply = TypeVar("Reply")

CHUNK = 2000  # values a command; Lua's unpack fails at 8,000

# Redis's MessagePack has no binary type, and takes any bytes as a string.
pack = partial(msgpack.packb, use_bin_type=False)
unpack = partial(msgpack.unpackb, raw=True)


class Conflict(Exception):
    """The ladder is not as we read it: another worker has committed, or Redis has gone back in time."""


def new_token() -> bytes:
    """Random, because a counter would be reused after a failover."""
    return secrets.token_urlsafe(9).encode()


def chunks(values: Sequence[Any]) -> list[bytes]:
    return [pack(values[start : start + CHUNK]) for start in range(0, len(values), CHUNK)]


@cache
def _script(name: str) -> tuple[bytes, str]:
    source = (files("upsilon.store") / "lua" / f"{name}.lua").read_bytes()
    return source, sha1(source, usedforsecurity=False).hexdigest()


class Store:
    """A `patient` store waits out an outage; any other raises Unavailable. Every call of ours is safe to repeat."""

    def __init__(self, settings: Settings, patient: bool = False) -> None:
        self._client = open_client(settings)
        self.keyspace = Keyspace(settings.prefix)
        self._patient = patient
        self._waiting: dict[object, str] = {}

    @property
    def failure(self) -> str | None:
        """Why calls are waiting, if any are."""
        return next(iter(self._waiting.values()), None)

    async def close(self) -> None:
        await self._client.close()

    async def call(self, *command: Any) -> Any:
        """Replies are as Redis sent them, in RESP2."""
        return await self.attempt(lambda: self._client.send(*command))

    async def call_primaries(self, *command: Any) -> list[Any]:
        return await self.attempt(lambda: self._client.send_to_primaries(*command))

    async def info(self, section: str) -> list[dict[str, str]]:
        """A section of INFO, from each primary."""
        texts = await self.call_primaries("INFO", section)
        return [dict(line.split(":", 1) for line in text.decode().splitlines() if ":" in line) for text in texts]

    async def call_each(self, commands: Sequence[Sequence[Any]]) -> list[Any]:
        """A command that Redis refuses has its error for a reply."""

        async def send() -> list[Any]:
            pipeline = self._client.redis.pipeline(transaction=False)
            for command in commands:
                pipeline.execute_command(*command)
            replies = await pipeline.execute(raise_on_error=False)
            for reply in replies:
                if isinstance(reply, Exception) and not str(reply).startswith("WRONGTYPE"):
                    raise reply
            return replies

        return await self.attempt(send) if commands else []

    async def run(self, script: str, keys: Sequence[bytes | str], *arguments: Any) -> Any:
        source, digest = _script(script)

        async def send() -> Any:
            try:
                return await self._client.send("EVALSHA", digest, len(keys), *keys, *arguments)
            except exceptions.NoScriptError:
                return await self._client.send("EVAL", source, len(keys), *keys, *arguments)

        return await self.attempt(send)

    def connection(self, key: bytes) -> AbstractAsyncContextManager[Any]:
        """A connection for the caller alone, to the primary that holds this key."""
        return self._client.connection(key)

    async def attempt(self, send: Callable[[], Awaitable[Reply]]) -> Reply:
        pause, waiter = 0.02, None
        try:
            while True:
                try:
                    return await send()
                except FAILURES as failure:
                    error = unwrapped(failure)
                    cause = passing_cause(error, isinstance(self._client, Cluster))
                    if isinstance(error, exceptions.ReadOnlyError):
                        await self._client.find_primary_again()
                if not self._patient:
                    raise Unavailable(cause)
                if not self._waiting:
                    log.warning("%s; waiting", cause)
                self._waiting[waiter := waiter or object()] = cause
                await asyncio.sleep(pause := min(2 * pause, 1))
        finally:
            self._waiting.pop(waiter, None)
