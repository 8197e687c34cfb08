"""Kafka and Redis together, on a data folder that has one user at a time."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Self

import platformdirs

from upsilon.errors import UpsilonError
from upsilon.local.kafka import KafkaServer
from upsilon.local.redis import RedisServer
from upsilon.settings import Settings


def default_data_dir() -> Path:
    return platformdirs.user_data_path("upsilon")


class LocalStack:
    """Runs the chosen servers, on free ports, for the length of a `with` block."""

    def __init__(self, data_dir: Path, kafka: bool = True, redis: bool = True) -> None:
        self.data_dir = Path(data_dir)
        self.kafka = KafkaServer(self.data_dir / "kafka") if kafka else None
        self.redis = RedisServer(self.data_dir / "redis") if redis else None
        self.servers = [server for server in (self.redis, self.kafka) if server]

    def applied_to(self, settings: Settings) -> Settings:
        """With these servers in place of any that the settings' passwords and certificates were meant for."""
        addresses = {"kafka": self.kafka and self.kafka.address, "redis": self.redis and self.redis.url}
        for server, address in addresses.items():
            if address:
                unset: dict[str, Any] = {it.name: it.default for it in fields(settings) if it.name.startswith(server)}
                settings = replace(settings, **unset | {server: address})
        return settings

    @contextmanager
    def launched(self) -> Iterator[None]:
        """The servers are started, but may not be ready yet."""
        with ExitStack() as cleanup:
            self._lock(cleanup)
            for server in self.servers:
                cleanup.callback(server.stop)
                server.launch()
            yield

    def wait_until_ready(self) -> None:
        for server in self.servers:
            server.wait_until_ready()

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            cleanup.enter_context(self.launched())
            self.wait_until_ready()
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
