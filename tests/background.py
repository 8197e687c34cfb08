"""Keeping something going while a test does something else."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


@contextmanager
def repeating(action, pause):
    """Calls `action` on a thread, after each pause of so many seconds. If it raises, so does the block, at its end."""
    over = threading.Event()

    def repeat():
        while not over.wait(pause):
            action()

    with ThreadPoolExecutor(1) as thread:
        repeated = thread.submit(repeat)
        try:
            yield
        finally:
            over.set()
    repeated.result()
