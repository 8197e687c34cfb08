"""Kafka and Redis together, on a data folder that has one user at a time."""

import fcntl
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import platformdirs

from upsilon.errors import UpsilonError
from upsilon.local.kafka import KafkaServer
from upsilon.local.redis import RedisServer


def default_data_dir() -> Path:
    return platformdirs.user_data_path("upsilon")


class LocalStack:
    """Runs the chosen servers, on free ports, for the length of a `with` block."""

    def __init__(self, data_dir: Path, kafka: bool = True, redis: bool = True) -> None:
        self.data_dir = Path(data_dir)
        self.kafka = KafkaServer(self.data_dir / "kafka") if kafka else None
        self.redis = RedisServer(self.data_dir / "redis") if redis else None

    def __enter__(self) -> Self:
        servers = [server for server in (self.redis, self.kafka) if server]
        with ExitStack() as cleanup:
            self._lock(cleanup)
            for server in servers:
                cleanup.callback(server.stop)
                server.launch()
            for server in servers:
                server.wait_until_ready()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _lock(self, cleanup: ExitStack) -> None:
        """The system drops the lock when its holder dies, so it is never stale."""
        try:
            self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = cleanup.enter_context((self.data_dir / "lock").open("a+"))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.seek(0)
            raise UpsilonError(
                f"The data folder {self.data_dir} is in use by another Upsilon (process {lock.read()}). "
                "Stop that one, or choose another folder with --data-dir."
            ) from None
        except OSError as error:
            raise UpsilonError(f"Cannot keep data in {self.data_dir}: {error.strerror}.") from error
        lock.truncate(0)
        lock.write(str(os.getpid()))
        lock.flush()
