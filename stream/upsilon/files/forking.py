"""Reading a long file on another core. Only commands do this, since a library may not fork its caller."""

import os
import pickle
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Queue
from typing import IO, TypeVar

from upsilon.errors import UpsilonError

Item = TypeVar("Item")
_MOST_AHEAD = 512  # items, each from one block of a file: enough to go on reading while Numba loads


@contextmanager
def forked(items: Iterator[Item]) -> Iterator[Iterator[Item]]:
    """The same items, and any failure after them, made by a child process that ends when we do, however we end."""
    import multiprocessing

    ours, theirs = socket.socketpair()
    child = multiprocessing.get_context("fork").Process(target=_make, args=(items, ours, theirs))
    with ours:
        with theirs:
            child.start()
        try:
            with ours.makefile("rb") as stream:  # only now, or it would hold our end open in the child
                yield _received(stream)
        finally:
            child.kill()
            child.join()


def _received(stream: IO[bytes]) -> Iterator[Item]:
    while True:
        try:
            item = pickle.load(stream)
        except (EOFError, pickle.UnpicklingError):
            raise UpsilonError("the process that was reading the file died before its end") from None
        if isinstance(item, StopIteration):
            return
        if isinstance(item, Exception):
            raise item
        yield item


def _make(items: Iterator[Item], parents_end: socket.socket, own_end: socket.socket) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    parents_end.close()
    made: Queue[bytes] = Queue(_MOST_AHEAD)
    threading.Thread(target=_send, args=(made, own_end), daemon=True).start()
    try:
        while True:
            made.put(pickle.dumps(next(items), pickle.HIGHEST_PROTOCOL))
    except (StopIteration, UpsilonError, OSError) as end:
        made.put(pickle.dumps(end))
    with suppress(ConnectionError):
        own_end.recv(1)  # until the parent is gone


def _send(made: Queue[bytes], own_end: socket.socket) -> None:
    """Sends all that waits at once, since this thread seldom gets the interpreter."""
    try:
        while True:
            own_end.sendall(b"".join([made.get() for _ in range(made.qsize() or 1)]))
    finally:
        os._exit(0)  # the parent is gone
