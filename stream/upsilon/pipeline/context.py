"""What the parts of one worker share."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from aiokafka import AIOKafkaProducer

from upsilon.errors import Unavailable
from upsilon.metrics import WorkerMetrics
from upsilon.settings import Settings
from upsilon.store.connection import Store, new_token

# Enough for Python to prepare one ladder's batch while Redis applies another's. Lanes that wait gather larger batches.
_LANES_AT_ONCE = 4


@contextmanager
def stray_cancellation_as_outage() -> Iterator[None]:
    """A client library can let the CancelledError of a task of its own escape, which would end ours."""
    try:
        yield
    except asyncio.CancelledError:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise Unavailable("a request was broken off") from None


@dataclass
class Context:
    settings: Settings
    store: Store
    producer: AIOKafkaProducer
    metrics: WorkerMetrics
    worker: bytes = field(default_factory=new_token)
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_LANES_AT_ONCE))
    busy: set[str] = field(default_factory=set)  # the lanes that have events queued
    room: asyncio.Event = field(default_factory=asyncio.Event)  # set when a queue has shrunk
    failure: asyncio.Future[None] = field(default_factory=asyncio.Future)
    tasks: set[asyncio.Task[None]] = field(default_factory=set)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """A task whose failure ends the worker."""
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def fail(self, error: BaseException) -> None:
        if not self.failure.done():
            self.failure.set_exception(error)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self.tasks.discard(task)
        if task.cancelled():
            if not task.cancelling():
                self.fail(RuntimeError(f"{getattr(task.get_coro(), '__name__', task)} was cancelled, and not by us"))
        elif error := task.exception():
            self.fail(error)
