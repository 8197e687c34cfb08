"""Making a list of writes to one ladder at once, if nobody else has committed since we read it.

This is MULTI and not a script: Lua took two thirds as long again, and Redis serves others while it reads a transaction.
"""

import asyncio
import math
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

from redis.exceptions import ResponseError

from upsilon.store.connection import Conflict, Damaged, Store, new_token
from upsilon.store.keys import Key, Keys
from upsilon.store.packing import command_parts, pack_command
from upsilon.store.stored import WAY_OUT

_GUARD = (files("upsilon.store") / "lua" / "guard.lua").read_bytes()
_TYPES = {"HSET": "hash", "HDEL": "hash", "ZADD": "zset", "ZREM": "zset", "XADD": "stream", "RPUSH": "list"}
_MULTI, _EXEC, _UNWATCH = (pack_command((word,)) for word in ("MULTI", "EXEC", "UNWATCH"))
_SECONDS = 10
_BYTES_A_SECOND = 2 << 20  # what a very large commit is allowed on top


@dataclass(slots=True)
class Transaction:
    """A key is given by its number in Key. Those of `source`, a rebuild, are numbered on from there."""

    token: bytes = field(default_factory=new_token)
    # Each is a command, its key and its arguments; or else those arguments as their count and their RESP bytes.
    writes: list[tuple[str, int, tuple[Any, ...], int]] = field(default_factory=list)
    source: tuple[Keys, bytes] | None = None  # with the token that it must still have
    sent: asyncio.Event = field(default_factory=asyncio.Event)  # set when only Redis has work left

    def add(self, command: str, key: int, *arguments: Any) -> None:
        self.writes.append((command, key, arguments, 0))

    def add_packed(self, command: str, key: int, count: int, arguments: memoryview) -> None:
        if count:
            self.writes.append((command, key, (arguments,), count))

    async def commit(self, store: Store, keys: Keys, expected: bytes) -> None:
        """Raises Conflict, having written nothing, unless the ladder's token is `expected`."""
        head, names = keys[Key.HEAD], [b"", *keys.all, *(self.source[0].all if self.source else ())]
        typed = {names[key]: _TYPES[command] for command, key, _, _ in self.writes if command in _TYPES}
        watched = [head, *([self.source[0][Key.HEAD]] if self.source else [])]
        checks = [("WATCH", *watched), ("EVAL", _GUARD, 1 + len(typed), head, *typed, *typed.values())]
        checks += [("HGET", source, "token") for source in watched[1:]]
        body = b"".join([_MULTI, *self._packed(names), pack_command(("HSET", head, "token", self.token)), _EXEC])
        seconds = _SECONDS + len(body) / _BYTES_A_SECOND

        async def send() -> list[Any] | None:
            async with store.connection(head) as connection, asyncio.timeout(seconds):
                while True:
                    await connection.send_packed_command(b"".join(map(pack_command, checks)))
                    _, token, *source_token = await replies(connection, len(checks))
                    if token != expected or (self.source and source_token != [self.source[1]]):
                        await connection.send_packed_command(_UNWATCH)
                        await replies(connection, 1)
                        return [] if token == self.token else None  # ours, if a try whose reply was lost has landed
                    await connection.send_packed_command(body)
                    self.sent.set()
                    # None means that the head was written meanwhile, perhaps only by the relay.
                    if (results := (await replies(connection, len(self.writes) + 3))[-1]) is not None:
                        return results

        if (results := await store.attempt(send)) is None:
            raise Conflict
        for result in results:
            if isinstance(result, ResponseError) and str(result) != "no such key":  # which RENAME may say
                await store.call("HSET", head, "token", "torn")
                raise Damaged(f"a commit failed midway ({result}); {WAY_OUT}")

    def _packed(self, names: list[bytes]) -> list[bytes | memoryview]:
        parts: list[bytes | memoryview] = []
        for command, key, arguments, count in self.writes:
            if count:
                parts += command_parts(command, names[key], count, *arguments)
            elif command == "RENAME":
                parts.append(pack_command((command, names[key], names[arguments[0]])))
            else:
                parts.append(pack_command((command, names[key], *arguments)))
        return parts


async def replies(connection: Any, count: int) -> list[Any]:
    """A refusal, as when Redis is full, is raised; Redis then carries out none of the transaction."""
    return [await connection.read_response(timeout=math.inf) for _ in range(count)]
