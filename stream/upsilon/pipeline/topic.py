"""Looking at the topic of matches from outside the consumer group."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Self

from aiokafka import AIOKafkaConsumer, TopicPartition

from upsilon.errors import Unavailable
from upsilon.pipeline.kafka import connection_options, plain_errors
from upsilon.pipeline.records import Record, mark_of
from upsilon.settings import Settings

_SILENT_FETCHES = 30


class Topic:
    def __init__(self, consumer: AIOKafkaConsumer, settings: Settings) -> None:
        self._consumer, self._settings = consumer, settings

    @classmethod
    @asynccontextmanager
    async def open(cls, settings: Settings) -> AsyncIterator[Self]:
        consumer = AIOKafkaConsumer(
            **connection_options(settings),
            isolation_level="read_committed",
            auto_offset_reset="none",
            fetch_max_wait_ms=20,
        )
        try:
            with plain_errors(settings):
                await consumer.start()
                yield cls(consumer, settings)
        finally:
            # While a broker is away, `stop` can raise the CancelledError of one of its own tasks, and end there.
            await asyncio.gather(consumer.stop(), return_exceptions=True)
            await consumer._client.close()

    def _at(self, partition: int) -> TopicPartition:
        return TopicPartition(self._settings.matches_topic, partition)

    async def partitions(self) -> list[int]:
        cluster = await self._consumer._client.fetch_all_metadata()
        return sorted(cluster.partitions_for_topic(self._settings.matches_topic) or ())

    async def start(self, partition: int) -> int:
        return (await self._consumer.beginning_offsets([self._at(partition)]))[self._at(partition)]

    async def ends(self, partitions: list[int]) -> dict[int, int]:
        found = await self._consumer.end_offsets([self._at(partition) for partition in partitions])
        return {at.partition: offset for at, offset in found.items()}

    async def read(self, partition: int, start: int, end: int) -> AsyncIterator[list[Record]]:
        """The records from `start` to just before `end`. One Topic reads one stretch at a time."""
        at, silent = self._at(partition), 0
        self._consumer.assign([at])
        self._consumer.seek(at, start)
        while await self._consumer.position(at) < end:
            batches = (await self._consumer.getmany(at, timeout_ms=500)).get(at, ())
            silent = 0 if batches else silent + 1
            if silent > _SILENT_FETCHES:
                raise Unavailable(f"Kafka sends nothing of partition {partition} before offset {end}")
            for batch in batches:
                if batch.base_offset < end:
                    yield [record for record in batch.records(start) if record.offset < end]

    async def fault(self, partition: int, offset: int, reached: int, mark: bytes) -> str | None:
        """Why it would be wrong to go on from `offset`, having read up to `reached`, last of all `mark`."""
        fault, start = await self.replacement(partition, reached, mark), await self.start(partition)
        if not fault and offset < start:
            where = self._named(partition)
            return f"rating must go on from offset {offset:,} of {where}, but Kafka has deleted all before {start:,}"
        return fault

    async def replacement(self, partition: int, reached: int, mark: bytes) -> str | None:
        """What shows that this is no longer the log that was read, if anything does."""
        where, end = self._named(partition), (await self.ends([partition]))[partition]
        if reached > end:
            return f"{where} ends at offset {end:,}, but was read up to {reached:,}: it was created anew or cut short"
        marked = int(mark.partition(b":")[0] or -1)
        if marked < await self.start(partition):
            return None
        found = [mark_of(it) async for records in self.read(partition, marked, min(marked + 1, end)) for it in records]
        if found != [mark]:
            return f"offset {marked:,} of {where} no longer holds the event that was read there: it was created anew"
        return None

    def _named(self, partition: int) -> str:
        return f"partition {partition} of topic {self._settings.matches_topic!r}"
