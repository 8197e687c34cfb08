"""One Redis, or Valkey, that keeps its data."""

import re
from collections.abc import Sequence
from pathlib import Path

from upsilon.local.fetch import REDIS, conda_program
from upsilon.local.server import HOST, Server

KEEP_DATA = ("--appendonly", "yes", "--save", "", "--maxmemory-policy", "noeviction")


class RedisServer(Server):
    """`extra` is arguments that override ours. A `redis.conf` in the folder, which Sentinel needs, is read first."""

    name = "Redis"
    ready_line = re.compile("Ready to accept connections|Sentinel ID is")

    def __init__(
        self, folder: Path, port: int | None = None, extra: Sequence[str] = (), program: Path | None = None
    ) -> None:
        super().__init__(folder, port)
        self.url = f"redis://{HOST}:{self.port}"
        self.extra = extra
        self.program = program

    def _prepare(self) -> Sequence[str | Path]:
        program = self.program or conda_program(REDIS, "redis-server")
        settings = self.folder / "redis.conf"
        settings.touch()
        # Redis exits if the user's locale is not installed.
        return ["env", "LC_ALL=C", program, settings, "--bind", HOST, "--port", str(self.port), *KEEP_DATA, *self.extra]
