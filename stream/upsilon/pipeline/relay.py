"""Publishing a ladder's changes and dead letters, at least once and in order. The ledger is the outbox."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError

from upsilon.ladder.entry import NamedEntry, unpack_entry
from upsilon.metrics import WorkerMetrics
from upsilon.pipeline.changes import change_records, merged, withdrawal_records
from upsilon.settings import Settings
from upsilon.store.connection import Damaged
from upsilon.store.keys import Key
from upsilon.store.outbox import Outbox
from upsilon.store.reader import Reader

log = logging.getLogger(__name__)

_ROUND_SECONDS = 1.0  # the cursor is stored this often, so a crash repeats about this much
_COMMITS_HELD = 40  # when Kafka is slower than this, the relay reads the ledger instead
_ENTRIES_READ = 100
_POLL_SECONDS = 0.25
_GATHER_SECONDS = 0.04  # between small records, each of which costs a third of what its commit did


class Fresh(NamedTuple):
    """What a commit of ours added to the ledger, which saves reading it back."""

    entries: list[NamedEntry]
    token: bytes
    start: float


class Relay:
    def __init__(
        self, name: str, reader: Reader, producer: AIOKafkaProducer, settings: Settings, metrics: WorkerMetrics
    ):
        self._name, self._reader, self._outbox = name, reader, Outbox(reader)
        self._producer, self._settings, self._metrics = producer, settings, metrics
        self._fresh: deque[Fresh] = deque(maxlen=_COMMITS_HELD)
        self._woken, self._hurry, self._broken_off = asyncio.Event(), False, False
        self._task: asyncio.Task[None] | None = None

    def add(self, fresh: Fresh) -> None:
        self._fresh.append(fresh)
        self.wake()

    def forget(self) -> None:
        """The ladder is being loaded again, and what is held may be of a history that Redis has lost."""
        self._fresh.clear()
        self._broken_off = True

    def wake(self) -> None:
        self._woken.set()
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._run())

    async def flush(self) -> None:
        """Returns when all that is committed now has been published, by whichever worker."""
        goal = await self._outbox.cursors()
        self._hurry = True
        self.wake()
        task = self._task  # a later waking may start another
        assert task
        while not (await asyncio.wait([task], timeout=_POLL_SECONDS))[0]:
            at = await self._outbox.cursors()
            if at.relayed >= goal.position and at.letters_relayed >= goal.letters:
                return
        task.result()

    async def withdraw(self, names: Sequence[str], cause: str, position: int) -> None:
        """`position` is the one that the commit to come will begin at."""
        await self.flush()
        await self._send_withdrawal(names, cause, position)

    async def _send_withdrawal(self, names: Sequence[str], cause: str, position: int) -> None:
        records = withdrawal_records(self._name, names, cause, position)
        await asyncio.gather(*await self._send(self._settings.changes_topic, records))
        if names:
            await self._outbox.rewind(position - 1)  # another worker may have seen them come back by now
            self.wake()

    async def finish(self) -> None:
        if self._task and not self._task.done():
            await self.flush()

    async def _run(self) -> None:
        busy = True
        while busy or self._woken.is_set():
            self._woken.clear()
            self._broken_off = False
            try:
                if not (at := await self._outbox.claim()):
                    busy = True
                    await asyncio.sleep(_POLL_SECONDS)
                    continue
                busy = at.letters > at.letters_relayed and await self._publish_letters(at.letters_relayed)
                busy = (at.position > at.relayed and await self._publish_changes(at.relayed)) or busy
            except (KafkaError, Damaged) as error:
                log.warning("The output of ladder %r waits: %s", self._name, error)
                busy = True
                await asyncio.sleep(2)
        self._hurry = False

    async def _send(self, topic: str, values: Iterable[bytes]) -> list[asyncio.Future[object]]:
        return [await self._producer.send(topic, value, self._name.lstrip("\0").encode()) for value in values]

    async def _publish_letters(self, cursor: int) -> bool:
        if lines := await self._reader.lines(Key.DEAD_LETTERS, cursor, 500):
            await asyncio.gather(*await self._send(self._settings.dead_letters_topic, [line.packed for line in lines]))
            await self._outbox.advance(Key.DEAD_LETTERS, cursor, lines[-1].id, lines[-1].token)
        return bool(lines)

    async def _publish_changes(self, cursor: int) -> bool:
        fresh, last, token = self._fresh, cursor, b""
        while fresh and fresh[0].entries[-1].entry.end <= cursor:
            fresh.popleft()
        sent: list[asyncio.Future[object]] = []
        told: list[Sequence[str | None]] = []
        deadline = time.monotonic() + _ROUND_SECONDS
        while not self._broken_off and (left := deadline - time.monotonic()) > 0:
            if following := self._take_following(last):
                ready = following
            elif last == cursor:
                if not (
                    ready := await self._read(cursor, fresh[0].entries[0].entry.position - 1 if fresh else "+")
                ).entries:
                    return False
                deadline = 0
            elif fresh or self._hurry:
                break
            else:
                self._woken.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._woken.wait(), left)
                continue
            sent += await self._send_changes(ready)
            told += [named.names for named in ready.entries]
            last, token = ready.entries[-1].entry.end, ready.token
            if len(ready.entries) == 1 and not self._hurry:
                await asyncio.sleep(_GATHER_SECONDS)
        await asyncio.gather(*sent)
        if token and await self._outbox.advance(Key.LEDGER, cursor, last, token):
            await self._take_back([name for name in set().union(*told) if name])
        return True

    def _take_following(self, last: int) -> Fresh | None:
        """The held commits that go on from a position without a gap, as one."""
        fresh, taken = self._fresh, list[Fresh]()
        while fresh and fresh[0].entries[0].entry.position == last + 1:
            if taken and fresh[0].start != taken[0].start:
                break
            taken.append(fresh.popleft())
            last = taken[-1].entries[-1].entry.end
        return taken[-1]._replace(entries=merged([it for one in taken for it in one.entries])) if taken else None

    async def _take_back(self, names: list[str]) -> None:
        """Our records may have landed after newer ones. Those are sent again, but a withdrawal is in no ledger."""
        position = (await self._outbox.cursors()).position
        rows = await self._reader.values(Key.PLAYERS, names)
        gone = [name for name, row in zip(names, rows, strict=True) if not row]
        await self._send_withdrawal(gone, "repair", position + 1)

    async def _send_changes(self, ready: Fresh) -> list[asyncio.Future[object]]:
        records = (record for named in ready.entries for record in change_records(self._name, ready.start, named))
        sent = await self._send(self._settings.changes_topic, records)
        count = sum(len(named.names) for named in ready.entries)
        if sent:
            sent[-1].add_done_callback(partial(self._count, count))
        return sent

    def _count(self, changes: int, acknowledged: asyncio.Future[object]) -> None:
        if not acknowledged.cancelled() and not acknowledged.exception():
            self._metrics.changes_published.inc(changes)

    async def _read(self, cursor: int, until: int | str) -> Fresh:
        lines = await self._reader.lines(Key.LEDGER, cursor, _ENTRIES_READ, until)
        if not lines:
            self._fresh.clear()
        if not lines or not (head := (await self._reader.stored()).head):
            return Fresh([], b"", 0)
        return Fresh(
            await self._reader.named([unpack_entry(line.packed) for line in lines]), lines[-1].token, head.rules.start
        )
