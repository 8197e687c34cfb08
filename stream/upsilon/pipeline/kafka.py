"""Connecting to Kafka, and the topics that we need."""

import asyncio
import re
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from aiokafka import AIOKafkaProducer, codec, errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code
from aiokafka.protocol.metadata import MetadataRequest

from upsilon.errors import Halt, Refusal, Unavailable
from upsilon.settings import Settings, listed
from upsilon.tls import client_context, refusal_behind

REQUEST_TIMEOUT_MS = 15_000
MAX_BATCH_BYTES = 1_000_000  # under a broker's default limit, however badly it compresses
DEFAULT_PARTITIONS = 4

_PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
_MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")
_BROKER = re.compile(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+)(:\d{1,5})?")
_REFUSALS = (
    errors.SaslAuthenticationFailed,
    errors.AuthenticationFailedError,
    errors.ClusterAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.TopicAuthorizationFailedError,
)

# aiokafka has no setting for the level, and its own costs more than rating. At 0, lz4 is quicker than snappy.
codec.lz4_encode.__defaults__ = (0,)


def connection_options(settings: Settings) -> dict[str, Any]:
    """What every aiokafka client of ours is made with."""
    brokers = listed(settings.require("kafka"))
    if not brokers or not all(map(_BROKER.fullmatch, brokers)):
        raise Refusal("UPSILON_KAFKA must be host:port, or several with commas between")
    return {"bootstrap_servers": brokers, "client_id": "upsilon", "request_timeout_ms": REQUEST_TIMEOUT_MS} | _security(
        settings
    )


def _security(settings: Settings) -> dict[str, Any]:
    """A password is sent in the clear only if the protocol is given and says so."""
    login = settings.kafka_username or settings.kafka_password
    files = settings.kafka_ca, settings.kafka_certificate, settings.kafka_key
    protocol = (settings.kafka_protocol or ("SASL_SSL" if login else "SSL" if any(files) else "PLAINTEXT")).upper()
    if protocol not in _PROTOCOLS:
        raise Refusal(f"UPSILON_KAFKA_PROTOCOL must be one of {', '.join(_PROTOCOLS)}")
    options: dict[str, Any] = {"security_protocol": protocol}
    if protocol.endswith("SSL"):
        options["ssl_context"] = client_context("Kafka", *files, settings.kafka_key_password)
    elif any(files):
        raise Refusal(f"certificates for Kafka are set, but UPSILON_KAFKA_PROTOCOL is {protocol}, which has no TLS")
    if not protocol.startswith("SASL"):
        if login:
            raise Refusal(f"a login for Kafka is set, but UPSILON_KAFKA_PROTOCOL is {protocol}, which has no SASL")
        return options
    if (mechanism := settings.kafka_mechanism.upper()) not in _MECHANISMS:
        raise Refusal(f"UPSILON_KAFKA_MECHANISM must be one of {', '.join(_MECHANISMS)}")
    if not (settings.kafka_username and settings.kafka_password):
        raise Refusal(f"{protocol} needs both UPSILON_KAFKA_USERNAME and UPSILON_KAFKA_PASSWORD")
    return options | {
        "sasl_mechanism": mechanism,
        "sasl_plain_username": settings.kafka_username,
        "sasl_plain_password": settings.kafka_password,
    }


@contextmanager
def plain_errors(settings: Settings) -> Iterator[None]:
    try:
        yield
    except errors.UnsupportedSaslMechanismError:
        raise Halt(
            f"Kafka at {settings.kafka} does not offer {settings.kafka_mechanism}; set UPSILON_KAFKA_MECHANISM"
        ) from None
    except errors.IllegalSaslStateError:
        raise Halt(f"Kafka at {settings.kafka} does not use SASL; see UPSILON_KAFKA_PROTOCOL") from None
    except _REFUSALS as error:
        raise Halt(f"Kafka at {settings.kafka} refused us: {error}") from None
    except KafkaError as error:
        raise Unavailable(f"Kafka at {settings.kafka}: {error}") from None


async def knock(settings: Settings) -> None:
    """Logs in to one broker, or raises the cause. aiokafka's clients say only that they could not start."""
    options = connection_options(settings)
    with plain_errors(settings):
        for host, port, _ in collect_hosts(options.pop("bootstrap_servers")):
            try:
                connection = await create_conn(host, port, **options)
                try:
                    await connection.send(MetadataRequest([]))
                finally:
                    connection.close()
                return
            except (OSError, errors.KafkaConnectionError) as error:
                if refusal := refusal_behind(error):
                    raise Halt(f"TLS with Kafka at {settings.kafka} failed: {refusal}") from None
                failure = error
    if isinstance(failure, errors.KafkaConnectionError | ConnectionResetError | ssl.SSLError):
        protocol = options["security_protocol"]
        raise Unavailable(f"Kafka at {settings.kafka} hung up on {protocol}; does it want another protocol or a login?")
    raise Unavailable(f"Kafka at {settings.kafka} does not answer: {str(failure) or 'timed out'}")


async def _start(client: AIOKafkaProducer | AIOKafkaAdminClient, settings: Settings) -> None:
    with plain_errors(settings):
        try:
            await client.start()
        except errors.KafkaConnectionError:
            await knock(settings)
            raise


async def start_producer(settings: Settings) -> AIOKafkaProducer:
    producer = AIOKafkaProducer(
        **connection_options(settings),
        enable_idempotence=True,
        compression_type="lz4",
        max_batch_size=MAX_BATCH_BYTES,
        metadata_max_age_ms=30_000,
    )
    try:
        await _start(producer, settings)
    except BaseException:
        await producer.stop()
        raise
    return producer


@asynccontextmanager
async def admin_client(settings: Settings) -> AsyncIterator[AIOKafkaAdminClient]:
    admin = AIOKafkaAdminClient(**connection_options(settings))
    try:
        await _start(admin, settings)
        with plain_errors(settings):
            yield admin
    except TimeoutError:
        raise Unavailable(f"Kafka at {settings.kafka} names a broker that does not answer") from None
    finally:
        await admin.close()


async def require_topics(settings: Settings, create: list[str]) -> None:
    """Goes by the full list, since asking after one topic can make a broker create it from a typo."""
    async with admin_client(settings) as admin:
        present = set(await admin.list_topics())
        if settings.matches_topic not in present | set(create):
            raise Halt(
                f"Kafka has no topic {settings.matches_topic!r} that we may see; create it, or set UPSILON_TOPIC"
            )
        replicas = min(3, len((await admin.describe_cluster())["brokers"]))
        for name in set(create) - present:
            configs = {} if name == settings.changes_topic else {"retention.ms": "-1"}
            configs |= {"cleanup.policy": "delete"} | ({"min.insync.replicas": "2"} if replicas == 3 else {})
            reply = await admin.create_topics([NewTopic(name, DEFAULT_PARTITIONS, replicas, topic_configs=configs)])
            code = reply.topic_errors[0][1]
            if code not in (0, TopicAlreadyExistsError.errno):
                raise Halt(
                    f"Kafka has no topic {name!r} and would not create it ({for_code(code).__name__}); create it"
                )
        # The controller answers before the brokers know, and a worker that looked now would halt.
        async with asyncio.timeout(REQUEST_TIMEOUT_MS / 1000):
            while settings.matches_topic not in present:
                await asyncio.sleep(0.02)
                present = set(await admin.list_topics())
