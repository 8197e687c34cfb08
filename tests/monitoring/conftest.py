import pytest

from tests.installation import Installation
from upsilon.local import RedisServer


@pytest.fixture(scope="module")
def watched(kafka, tmp_path_factory):
    """An installation that one file has to itself, so that totals and the choice of labelled ladders are its own."""
    folder = tmp_path_factory.mktemp("watched")
    with RedisServer(folder / "redis") as redis, Installation(kafka.address, redis.url, folder) as installation:
        yield installation.start()
