"""A second process, which decodes and sorts a backlog while the worker's own rates it.

A process pool would leave semaphores behind a killed worker, and its pipe holds too little.
"""

import asyncio
import gc
import logging
import math
import os
import pickle
import subprocess
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from upsilon.events import Match, flatten
from upsilon.ladder.batch import Batch, tabulate
from upsilon.pipeline.records import Fetch
from upsilon.pipeline.sorting import Stretch, sort_fetches
from upsilon.settings import Settings

log = logging.getLogger(__name__)

_PIPE_BYTES = 1 << 20  # each read has to win the interpreter's lock back
# Or glibc would hand each reply's memory back, and faulting it in again is a tenth of the work.
_KEEP_PAGES = {"MALLOC_TRIM_THRESHOLD_": str(128 << 20), "MALLOC_MMAP_THRESHOLD_": str(32 << 20)}
_RESTART_SECONDS = 60
_BROKEN_PIPE = (EOFError, BrokenPipeError, pickle.UnpicklingError)


class Assistant:
    """The process holds nothing, and ends when its input closes."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._process: Any = None
        self._next_start = -math.inf
        self.ready = False

    def start(self) -> None:
        if not self.ready and time.monotonic() > self._next_start:
            self._next_start = time.monotonic() + _RESTART_SECONDS
            self._thread.submit(self._launch).add_done_callback(_report)

    async def sort(self, settings: Settings, partition: int, start: int, fetches: list[Fetch]) -> Stretch | None:
        """As sort_fetches. None if the process has died."""
        job = settings, partition, start, fetches
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._ask, job)

    def _launch(self) -> None:
        if not self.ready:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pipesize=_PIPE_BYTES,
                env=_KEEP_PAGES | os.environ,
                process_group=0,  # where Ctrl-C does not reach
            )
            pickle.load(self._process.stdout)  # sent once it is warm
            self.ready = True

    def _ask(self, job: tuple[Any, ...]) -> Stretch | None:
        try:
            _send(job, self._process.stdin)
            return pickle.load(self._process.stdout)
        except _BROKEN_PIPE:
            self._process.kill()
            if self.ready:
                log.warning("The process that decodes backlogs ended with status %d", self._process.wait())
            self.ready = False
            return None


def _report(launch: Future[None]) -> None:
    if error := launch.exception():
        log.warning("The process that decodes backlogs did not start: %r", error)


def _send(message: object, pipe: Any) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _serve() -> None:
    Batch.join([tabulate(flatten([Match("m", "ladder", (("a",), ("b",)), (1, 2))]))])  # loads the kernels
    gc.freeze()
    gc.set_threshold(1_000_000)
    with suppress(*_BROKEN_PIPE), open(1, "wb") as replies:
        _send(None, replies)
        while True:
            _send(sort_fetches(*pickle.load(sys.stdin.buffer)), replies)


if __name__ == "__main__":
    _serve()
