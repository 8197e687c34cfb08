"""Making the Redis client that the settings describe."""

from typing import Any

from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from upsilon.errors import Refusal
from upsilon.settings import Settings


def open_client(settings: Settings) -> Any:
    """The client never retries by itself, and hands over RESP2 replies unparsed."""
    try:
        pool = BlockingConnectionPool.from_url(
            settings.require("redis"), max_connections=16, timeout=None, socket_timeout=10, socket_connect_timeout=2
        )
    except ValueError as error:
        raise Refusal(f"UPSILON_REDIS: {error}") from None
    pool.connection_kwargs.update(protocol=2, decode_responses=False, retry=Retry(NoBackoff(), 0))
    client = Redis.from_pool(pool)
    client.response_callbacks.clear()
    return client
