"""Talking to Redis: scripts, and what each kind of failure means."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from functools import cache, partial
from hashlib import sha1
from importlib.resources import files
from typing import Any, TypeVar

import msgpack
from redis import exceptions

from upsilon.errors import Halt, Unavailable, UpsilonError
from upsilon.settings import Settings
from upsilon.store.clients import open_client
from upsilon.store.keys import Keyspace

log = logging.getLogger(__name__)
Reply = TypeVar("Reply")

CHUNK = 2000  # values a command; Lua's unpack fails at 8,000
_PASSING = (
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.OutOfMemoryError,
    exceptions.ReadOnlyError,
    exceptions.ClusterError,
    exceptions.TryAgainError,
    exceptions.RedisClusterException,
    OSError,
)
_PASSING_REPLIES = ("BUSY", "MASTERDOWN", "MISCONF", "NOREPLICAS", "OOM", "READONLY", "UNBLOCKED")

# Redis's MessagePack has no binary type, and takes any bytes as a string.
pack = partial(msgpack.packb, use_bin_type=False)
unpack = partial(msgpack.unpackb, raw=True)


class Conflict(Exception):
    """The ladder is not as we read it: another worker has committed, or Redis has gone back in time."""


class Damaged(UpsilonError):
    """One ladder's stored data cannot be used. The others are not affected."""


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
        self.client = open_client(settings)
        self.keyspace = Keyspace(settings.prefix)
        self.failure: str | None = None  # why the latest call is waiting
        self._patient = patient

    async def close(self) -> None:
        await self.client.aclose()

    async def call(self, *command: Any) -> Any:
        """Replies are as Redis sent them, in RESP2."""
        return await self.attempt(lambda: self.client.execute_command(*command))

    async def info(self, section: str) -> list[dict[str, str]]:
        """A section of INFO, from each primary."""
        text = (await self.call("INFO", section)).decode()
        return [dict(line.split(":", 1) for line in text.splitlines() if ":" in line)]

    async def call_each(self, commands: Sequence[Sequence[Any]]) -> list[Any]:
        """A command that Redis refuses has its error for a reply."""

        async def send() -> list[Any]:
            pipeline = self.client.pipeline(transaction=False)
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
                return await self.client.execute_command("EVALSHA", digest, len(keys), *keys, *arguments)
            except exceptions.NoScriptError:
                return await self.client.execute_command("EVAL", source, len(keys), *keys, *arguments)

        return await self.attempt(send)

    @asynccontextmanager
    async def connection(self, key: bytes) -> AsyncIterator[Any]:
        """A connection for the caller alone, to the primary that holds this key."""
        pool = self.client.connection_pool
        connection = await pool.get_connection()
        try:
            yield connection
        except BaseException:
            await connection.disconnect(nowait=True)
            raise
        finally:
            await pool.release(connection)

    async def attempt(self, send: Callable[[], Awaitable[Reply]]) -> Reply:
        pause = 0.02
        while True:
            try:
                reply = await send()
            except (exceptions.AuthenticationError, exceptions.NoPermissionError) as error:
                raise Halt(f"Redis refused us: {error}") from None
            except (exceptions.RedisError, *_PASSING) as error:
                if not isinstance(error, _PASSING) and not str(error).startswith(_PASSING_REPLIES):
                    raise Damaged(f"Redis answered: {error}") from None
                cause = (
                    f"Redis is {'full' if isinstance(error, exceptions.OutOfMemoryError) else 'unavailable'}: {error}"
                )
                if not self._patient:
                    raise Unavailable(cause) from None
                if not self.failure:
                    log.warning("%s; waiting", cause)
                self.failure = cause
                await asyncio.sleep(pause := min(2 * pause, 1))
            else:
                if pause > 0.02:
                    self.failure = None
                return reply
