"""The cursors up to which a ladder's ledger and dead letters have been published, and the lease on publishing more."""

from typing import NamedTuple

from upsilon.store.connection import new_token
from upsilon.store.keys import Key
from upsilon.store.letters import LETTERS_KEPT
from upsilon.store.reader import Reader

_LEASE_MS = 4000  # longer than a relay's round, and over before a dead worker's partitions move


class Cursors(NamedTuple):
    relayed: int
    position: int
    letters_relayed: int
    letters: int


class Outbox:
    """Where a ladder spans workers, the lease keeps their records from landing out of order."""

    def __init__(self, reader: Reader) -> None:
        self._store, self._keys, self._name = reader.store, reader.keys, new_token()
        self._lease = f"{reader.keys.base}:relay".encode()

    async def cursors(self) -> Cursors:
        values = await self._store.call("HMGET", self._keys[Key.HEAD], *Cursors._fields)
        return Cursors(*(int(value or 0) for value in values))

    async def claim(self) -> Cursors | None:
        """None while another relay is publishing."""
        reply = await self._store.run("claim_outbox", [self._keys[Key.HEAD], self._lease], self._name, _LEASE_MS)
        return Cursors(*reply) if reply else None

    async def advance(self, stream: Key, started: int, last: int, token: bytes) -> bool:
        """`last` and `token` are of the last line of a run that began after `started`. True if it was overtaken."""
        field, keep = ("relayed", "") if stream == Key.LEDGER else ("letters_relayed", LETTERS_KEPT)
        keys = [self._keys[Key.HEAD], self._keys[stream], self._lease]
        return bool(await self._store.run("advance_outbox", keys, field, started, last, token, keep, self._name))

    async def rewind(self, position: int) -> None:
        """Has the changes after this position published again."""
        await self.advance(Key.LEDGER, position, position, b"")
