"""Retention: dropping the oldest matches from the ledger, and forgetting their ids."""

from upsilon.store.connection import chunks, new_token
from upsilon.store.keys import Key
from upsilon.store.reader import Reader
from upsilon.store.stored import Stored

_MATCHES_AT_ONCE = 8000  # keeps each call to milliseconds


async def trim(reader: Reader, stored: Stored, keep: int) -> bool:
    """Keeps the last `keep` matches, and all that is unpublished. Returns whether `stored` is still current."""
    keys, current = [reader.keys[key] for key in (Key.HEAD, Key.LEDGER, Key.IDS)], True
    spare = stored.head.recorded - stored.trimmed_matches - keep if stored.head else 0
    ids: list[str] = []
    end = stored.trimmed

    async def drop() -> bool:
        nonlocal current
        token = new_token()
        replaced = await reader.store.run("trim", keys, stored.trimmed, end, len(ids), token, *chunks(ids))
        current = current and replaced == stored.token
        if replaced:
            stored.token, stored.trimmed = token, end
            stored.trimmed_matches += len(ids)
            ids.clear()
        return bool(replaced)

    async for entry in (entry async for page in reader.pages(stored.trimmed) for entry in page):
        more = entry.match_ids()
        if len(more) > spare or spare <= 0 or entry.end > stored.relayed:
            break
        ids += more
        spare, end = spare - len(more), entry.end
        if len(ids) >= _MATCHES_AT_ONCE and not await drop():
            return False
    if ids:
        await drop()
    return current
