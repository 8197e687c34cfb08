"""The servers that tests share. Each is started when a test first asks for it."""

import uuid

import pytest

from tests.installation import Installation
from upsilon.local import KafkaServer, RedisServer


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    with KafkaServer(tmp_path_factory.mktemp("kafka")) as server:
        yield server


@pytest.fixture(scope="session")
def shared_redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="session")
def live(kafka, shared_redis, tmp_path_factory):
    """A running worker and server, for tests that keep to their own ladders and stop nothing."""
    with Installation(kafka.address, shared_redis.url, tmp_path_factory.mktemp("live")) as installation:
        yield installation.start()


@pytest.fixture
def own_redis(tmp_path):
    with RedisServer(tmp_path / "redis") as server:
        yield server


@pytest.fixture
def own(kafka, own_redis, tmp_path):
    """An installation that a test may start, stop and break, with a Redis of its own."""
    with Installation(kafka.address, own_redis.url, tmp_path) as installation:
        yield installation


@pytest.fixture
def ladder():
    """A name that no other test has."""
    return f"ladder-{uuid.uuid4().hex[:8]}"
