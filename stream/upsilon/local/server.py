"""A server process that logs to a file and cannot outlive its parent."""

import re
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from upsilon.errors import UpsilonError

HOST = "127.0.0.1"
START_SECONDS = 600  # a start that fails exits; a slow one is reading a large store back
STOP_SECONDS = 30
LOG_LINES_SHOWN = 20

# The shell becomes the server, and leaves a subshell reading a pipe that only we hold open. However we end, the pipe
# closes and the subshell kills the server's process group. Unlike PR_SET_PDEATHSIG, this needs nothing of Linux,
# and does not fire when the thread that started the server ends.
TETHER = 'exec 3<&0; (read _ <&3; kill -s KILL 0) & exec "$@" </dev/null 3<&-'


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


class Server(ABC):
    name: str
    ready_line: re.Pattern[str]  # the log, unlike the port, cannot be some other server's

    def __init__(self, folder: Path, port: int | None) -> None:
        self.folder = Path(folder).absolute()
        self.port = port or free_port()
        self.log = self.folder / f"{self.name.lower()}.log"
        self._process: subprocess.Popen[bytes] | None = None
        self._log_start = 0

    @abstractmethod
    def _prepare(self) -> Sequence[str | Path]:
        """Fetch and write what the server needs, and return its command."""

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    @property
    def alive(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self) -> None:
        """Return once the server takes requests. If it does not get that far, nothing is left running."""
        try:
            self.launch()
            self.wait_until_ready()
        except BaseException:
            self.kill()
            raise

    def launch(self) -> None:
        if not self.alive:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._spawn(self._prepare())

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self.ready_line.search(self._read_log()):
            if not self.alive:
                raise self.failure("did not start")
            if time.monotonic() > deadline:
                raise self.failure(f"was not ready after {START_SECONDS} s")
            time.sleep(0.02)

    def stop(self) -> None:
        """Let the server save its state and exit."""
        try:
            if self._process:
                self._process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(STOP_SECONDS)
        finally:
            self.kill()

    def kill(self) -> None:
        if process := self._process:
            process.kill()
            process.communicate()  # closes the pipe, which ends the tether and anything that the server forked
            self._process = None

    def failure(self, what: str) -> UpsilonError:
        """An error that says what happened to the server, with the end of its log."""
        lines = [line for line in self._read_log().splitlines() if not line.startswith(("\tat ", "\t..."))]
        return UpsilonError("\n".join([f"{self.name} {what}. The end of {self.log}:", *lines[-LOG_LINES_SHOWN:]]))

    def _spawn(self, command: Sequence[str | Path]) -> subprocess.Popen[bytes]:
        self.kill()
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", TETHER, f"upsilon-{self.name.lower()}", *command],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                start_new_session=True,  # Ctrl-C must reach the parent alone, which stops its worker first
            )
        return self._process

    def _read_log(self) -> str:
        with self.log.open("rb") as log:
            log.seek(self._log_start)
            return log.read().decode(errors="replace")

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
