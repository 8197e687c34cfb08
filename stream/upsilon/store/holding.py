"""Asking other workers to leave a ladder alone, so that long work is not beaten to the commit for ever.

It is only a courtesy. The commit token is what keeps the ladder right.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from upsilon.store.keys import Key
from upsilon.store.reader import Held, Reader

_HOLD_SECONDS = 3


@asynccontextmanager
async def holding(reader: Reader, worker: bytes) -> AsyncIterator[None]:
    store, key = reader.store, reader.keys[Key.HOLD]

    async def renew() -> None:
        while True:
            await asyncio.sleep(_HOLD_SECONDS / 3)
            await store.call("EXPIRE", key, _HOLD_SECONDS)

    if await store.call("SET", key, worker, "NX", "GET", "EX", _HOLD_SECONDS) not in (None, worker):
        raise Held
    renewing = asyncio.create_task(renew())
    try:
        yield
    except Exception:
        await store.call("UNLINK", key)
        raise
    else:
        await store.call("UNLINK", key)
    finally:
        renewing.cancel()
