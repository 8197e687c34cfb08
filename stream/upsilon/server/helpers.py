"""A process for long answers, so that a large request does not delay small ones."""

import asyncio
import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from upsilon.errors import Unavailable

Result = TypeVar("Result")
_MOST_WAITING = 32


def collect_rarely() -> None:
    """A large request makes many objects and no cycles, and a full collection would walk all of Numba."""
    gc.freeze()
    gc.set_threshold(200_000)


def _settle_in() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(5)
    collect_rarely()

    def follow_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(0)

    threading.Thread(target=follow_parent, daemon=True).start()


class Helpers:
    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._waiting = 0

    async def run(self, function: Callable[..., Result], *arguments: Any) -> Result:
        if self._waiting >= _MOST_WAITING:
            raise Unavailable(f"{_MOST_WAITING} large requests are already waiting; try again")
        self._pool = pool = self._pool or ProcessPoolExecutor(2, multiprocessing.get_context("spawn"), _settle_in)
        self._waiting += 1
        try:
            # A new process inherits the mask, so Ctrl-C cannot reach it before it has settled in.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            try:
                answer = asyncio.get_running_loop().run_in_executor(pool, function, *arguments)
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            return await answer
        except BrokenProcessPool:
            self._pool = None
            raise Unavailable("the process for large requests died; try again") from None
        finally:
            self._waiting -= 1

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(wait=False, cancel_futures=True)
