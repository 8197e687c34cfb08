"""The Redis clients: of one server, of the primary that sentinels name, and of a cluster.

None retries by itself, which could run a script twice, and each hands over RESP2 replies unparsed.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from redis import exceptions
from redis.asyncio import BlockingConnectionPool, Connection, Redis, SSLConnection, UnixDomainSocketConnection
from redis.asyncio.cluster import ClusterNode, RedisCluster
from redis.asyncio.retry import Retry
from redis.asyncio.sentinel import Sentinel, SentinelConnectionPool
from redis.backoff import NoBackoff

from upsilon.settings import Settings
from upsilon.store.address import Address

_CONNECTIONS = 16  # to a server
_OPTIONS: dict[str, Any] = {
    "protocol": 2,
    "retry": Retry(NoBackoff(), 0),
    "socket_timeout": 10,  # twice what a script may take before Redis answers BUSY to others
    "socket_connect_timeout": 2,
}
# OSError takes in a commit's own time limit.
_WRONG_NODE = (
    exceptions.MovedError,
    exceptions.ClusterError,
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    OSError,
)


def open_client(settings: Settings) -> "OneServer | Cluster":
    address = Address.of(settings)
    if address.kind == "cluster":
        return Cluster(address)
    options: dict[str, Any] = _OPTIONS | address.login
    options |= {"db": address.database, "max_connections": _CONNECTIONS, "timeout": None}
    if address.kind == "sentinel":
        return UnderSentinel(address, options)
    host, port = address.nodes[0]
    if address.kind == "unix":
        options |= {"connection_class": UnixDomainSocketConnection, "path": host}
    else:
        options |= {"connection_class": SSLConnection if options.pop("ssl") else Connection, "host": host, "port": port}
    options.pop("ssl", None)
    return OneServer(BlockingConnectionPool(**options))


class OneServer:
    def __init__(self, pool: BlockingConnectionPool) -> None:
        self.redis: Any = Redis.from_pool(pool)
        self.redis.response_callbacks.clear()
        self.send = self.redis.execute_command

    async def send_to_primaries(self, *command: Any) -> list[Any]:
        return [await self.send(*command)]

    @asynccontextmanager
    async def connection(self, _key: bytes) -> AsyncIterator[Any]:
        pool = self.redis.connection_pool
        connection = await pool.get_connection()
        try:
            yield connection
        except BaseException:
            await connection.disconnect(nowait=True)
            raise
        finally:
            await pool.release(connection)

    async def find_primary_again(self) -> None:
        """After a managed Redis fails over, its name leads to another server."""
        await self.redis.connection_pool.disconnect(inuse_connections=False)

    async def close(self) -> None:
        await self.redis.aclose()


class _WaitingSentinelPool(SentinelConnectionPool, BlockingConnectionPool):  # type: ignore[misc]
    """A caller waits for a connection, where the library's own pool for Sentinel would raise."""


class UnderSentinel(OneServer):
    def __init__(self, address: Address, options: dict[str, Any]) -> None:
        # A sentinel does no long work, and there are others to ask.
        own = _OPTIONS | address.login | address.sentinel_login | {"socket_timeout": 2}
        self._sentinel = Sentinel(address.nodes, sentinel_kwargs=own)
        super().__init__(_WaitingSentinelPool(address.service, self._sentinel, **options))

    async def close(self) -> None:
        await super().close()
        await asyncio.gather(*(sentinel.aclose() for sentinel in self._sentinel.sentinels))


class Cluster:
    def __init__(self, address: Address) -> None:
        self.redis: Any = RedisCluster(
            startup_nodes=[ClusterNode(*node) for node in address.nodes],
            dynamic_startup_nodes=False,  # the names given outlast the nodes' own addresses
            require_full_coverage=False,
            max_connections=10_000,  # past this it would raise, so we make callers wait instead
            **_OPTIONS,
            **address.login,
        )
        callbacks = self.redis.response_callbacks
        for command in [name for name in callbacks if not name.startswith(("CLUSTER", "COMMAND"))]:
            del callbacks[command]  # the client needs those two parsed for itself
        self._turns = asyncio.Semaphore(4 * _CONNECTIONS)

    async def send(self, *command: Any) -> Any:
        async with self._turns:
            return await self.redis.execute_command(*command)

    async def send_to_primaries(self, *command: Any) -> list[Any]:
        await self.redis.initialize()
        return [await self.redis.execute_command(*command, target_nodes=node) for node in self.redis.get_primaries()]

    @asynccontextmanager
    async def connection(self, key: bytes) -> AsyncIterator[Any]:
        await self.redis.initialize()
        node = self.redis.get_node_from_key(key)
        connection = node.acquire_connection()
        try:
            yield connection
        except BaseException as error:
            await connection.disconnect(nowait=True)
            if isinstance(error, _WRONG_NODE):
                await self.find_primary_again()
            raise
        finally:
            node.release(connection)

    async def find_primary_again(self) -> None:
        with suppress(exceptions.RedisClusterException):
            await self.redis.nodes_manager.initialize()

    async def close(self) -> None:
        await self.redis.aclose()
