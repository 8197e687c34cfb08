"""The worker that `upsilon up` runs. It loads its kernels while Kafka starts, and waits to be released."""

import fcntl
import os
import secrets
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from typing import Self

from upsilon.local.server import HOST, STOP_SECONDS, TETHER, free_port
from upsilon.settings import Settings


class WorkerProcess:
    def __init__(self, settings: Settings) -> None:
        self.settings = replace(settings, http=f"{HOST}:{free_port()}", token=secrets.token_urlsafe())

    def __enter__(self) -> Self:
        low, releasing = os.pipe()
        waiting = fcntl.fcntl(low, fcntl.F_DUPFD, 4)  # the tether takes descriptor 3
        os.close(low)
        self._gate = open(releasing, "wb", buffering=0)
        # -P keeps a file in the user's folder from being taken for one of our modules.
        command = [sys.executable, "-P", "-m", "upsilon", "worker", f"--gate={waiting}"]
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", TETHER, "upsilon-worker", *command],
            stdin=subprocess.PIPE,
            env=self.settings.environment(),
            pass_fds=[waiting],
            start_new_session=True,
        )
        os.close(waiting)
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.communicate()  # closes the pipe, which ends the tether
        self._gate.close()

    @property
    def status(self) -> int | None:
        return self._process.poll()

    def release(self) -> None:
        self._gate.close()

    def stop(self) -> None:
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(STOP_SECONDS)
