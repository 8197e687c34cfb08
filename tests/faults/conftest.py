import psutil
import pytest

from tests.installation import Installation

MEMORY_CAP = 2 << 30


@pytest.fixture(scope="module")
def capped(kafka, shared_redis, tmp_path_factory):
    """A worker and a server that cannot allocate past the cap. Every ladder is on the one partition."""
    with Installation(kafka.address, shared_redis.url, tmp_path_factory.mktemp("capped"), 1) as installation:
        for role in installation.start().roles:
            psutil.Process(role.process.pid).rlimit(psutil.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        yield installation
        for role in installation.roles:
            assert role.ready()
        assert "Traceback" not in installation.worker.log.read_text(), installation.worker.log.read_text()[-4000:]
