"""The cursors up to which a ladder's ledger and dead letters have been published."""

from typing import NamedTuple

from upsilon.store.keys import Key
from upsilon.store.letters import LETTERS_KEPT
from upsilon.store.reader import Reader


class Cursors(NamedTuple):
    relayed: int
    position: int
    letters_relayed: int
    letters: int


async def cursors(reader: Reader) -> Cursors:
    return Cursors(
        *(int(value or 0) for value in await reader.store.call("HMGET", reader.keys[Key.HEAD], *Cursors._fields))
    )


async def advance(reader: Reader, stream: Key, started: int, last: int, token: bytes) -> None:
    """`last` and `token` are of the last line published, in a run that began after `started`."""
    field, keep = ("relayed", "") if stream == Key.LEDGER else ("letters_relayed", LETTERS_KEPT)
    await reader.store.run(
        "advance_outbox", [reader.keys[Key.HEAD], reader.keys[stream]], field, started, last, token, keep
    )
