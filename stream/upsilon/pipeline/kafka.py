"""Connecting to Kafka, and the topics that we need."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code

from upsilon.errors import Halt, Unavailable
from upsilon.settings import Settings

REQUEST_TIMEOUT_MS = 15_000
MAX_BATCH_BYTES = 1_000_000  # under a broker's default limit, however badly it compresses
DEFAULT_PARTITIONS = 4


def connection_options(settings: Settings) -> dict[str, Any]:
    """What every aiokafka client of ours is made with."""
    return {
        "bootstrap_servers": settings.require("kafka").split(","),
        "client_id": "upsilon",
        "request_timeout_ms": REQUEST_TIMEOUT_MS,
    }


@contextmanager
def plain_errors(settings: Settings) -> Iterator[None]:
    try:
        yield
    except KafkaError as error:
        raise Unavailable(f"Kafka at {settings.kafka}: {error}") from None


async def start_producer(settings: Settings) -> AIOKafkaProducer:
    producer = AIOKafkaProducer(
        **connection_options(settings),
        enable_idempotence=True,
        compression_type="snappy",  # aiokafka's lz4 is its slow level 9, which cost more than rating
        max_batch_size=MAX_BATCH_BYTES,
        metadata_max_age_ms=30_000,
    )
    try:
        with plain_errors(settings):
            await producer.start()
    except BaseException:
        await producer.stop()
        raise
    return producer


@asynccontextmanager
async def admin_client(settings: Settings) -> AsyncIterator[AIOKafkaAdminClient]:
    admin = AIOKafkaAdminClient(**connection_options(settings))
    try:
        with plain_errors(settings):
            await admin.start()
            yield admin
    finally:
        await admin.close()


async def require_topics(settings: Settings, create: list[str]) -> None:
    """Goes by the full list, since asking after one topic can make a broker create it from a typo."""
    async with admin_client(settings) as admin:
        present = set(await admin.list_topics())
        if settings.matches_topic not in present | set(create):
            raise Halt(f"Kafka has no topic {settings.matches_topic!r}; create it, or set UPSILON_TOPIC")
        replicas = min(3, len((await admin.describe_cluster())["brokers"]))
        for name in set(create) - present:
            configs = {} if name == settings.changes_topic else {"retention.ms": "-1"}
            reply = await admin.create_topics([NewTopic(name, DEFAULT_PARTITIONS, replicas, topic_configs=configs)])
            code = reply.topic_errors[0][1]
            if code not in (0, TopicAlreadyExistsError.errno):
                raise Halt(
                    f"Kafka has no topic {name!r} and would not create it ({for_code(code).__name__}); create it"
                )
