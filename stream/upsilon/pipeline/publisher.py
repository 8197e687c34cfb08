"""Putting events on the topic of matches."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, repeat, takewhile
from typing import Any

from aiokafka import AIOKafkaProducer
from aiokafka.producer.message_accumulator import BatchBuilder

from upsilon.answers import Placed
from upsilon.errors import Unavailable
from upsilon.pipeline.homes import home_partition
from upsilon.pipeline.kafka import REQUEST_TIMEOUT_MS, plain_errors, start_producer
from upsilon.settings import Settings

_FEW = 20  # so few events go out singly, and share a request with those of other callers


def _batches(producer: AIOKafkaProducer, keys: Sequence[bytes], values: Sequence[bytes]) -> Iterator[BatchBuilder]:
    """Goes straight to aiokafka's compiled builder, since its Python wrapper costs more than checking a match."""
    now = repeat(int(time.time() * 1000))
    while values:
        batch = producer.create_batch()
        added = takewhile(bool, map(batch._builder.append, count(), now, keys, values, repeat([])))  # None when full
        batch._relative_offset = taken = len(list(added))
        batch.close()
        yield batch
        keys, values = keys[taken:], values[taken:]


class Publisher:
    """Connects when first used. Events that one call gives a ladder stay in order."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._topic = settings, settings.matches_topic
        self._producer: AIOKafkaProducer | None = None
        self._starting = asyncio.Lock()

    async def close(self) -> None:
        if self._producer:
            await self._producer.stop()

    async def _connected(self) -> AIOKafkaProducer:
        async with self._starting:
            if not self._producer:
                producer = await start_producer(self._settings)
                # The full list, since asking after one topic can make a broker create it from a typo.
                if self._topic not in (await producer.client.fetch_all_metadata()).topics():
                    await producer.stop()
                    raise Unavailable(f"Kafka has no topic {self._topic!r}; create it, or set UPSILON_TOPIC")
                self._producer = producer
        return self._producer

    async def partitions(self) -> list[int]:
        with plain_errors(self._settings):
            return sorted(await (self._producer or await self._connected()).partitions_for(self._topic))

    async def publish(
        self, ladders: Sequence[str], values: Sequence[bytes], partition: int | None = None
    ) -> list[Placed]:
        """Returns once Kafka has them all. Each goes where Java's partitioner would put its ladder."""
        try:
            async with asyncio.timeout(2 * REQUEST_TIMEOUT_MS / 1000):
                with plain_errors(self._settings):
                    return await self._publish(ladders, values, partition)
        except TimeoutError:
            raise Unavailable(
                f"Kafka at {self._settings.kafka} has not acknowledged the events; send them again"
            ) from None

    async def _publish(self, ladders: Sequence[str], values: Sequence[bytes], partition: int | None) -> list[Placed]:
        partitions = len(await self.partitions())
        keys = {ladder: ladder.encode() for ladder in set(ladders)}
        homes = {ladder: home_partition(ladder, partitions) if partition is None else partition for ladder in keys}
        if len(set(homes.values())) == 1:
            return [await self._send(homes[ladders[0]], ladders, keys, values)]
        indexes: defaultdict[int, list[int]] = defaultdict(list)
        for index, ladder in enumerate(ladders):
            indexes[homes[ladder]].append(index)
        parts = (
            self._send(home, [ladders[i] for i in own], keys, [values[i] for i in own]) for home, own in indexes.items()
        )
        return list(await asyncio.gather(*parts))

    async def _send(
        self, partition: int, ladders: Sequence[str], keys: dict[str, bytes], values: Sequence[bytes]
    ) -> Placed:
        producer = self._producer
        assert producer
        sent: list[tuple[asyncio.Future[Any], int]] = []  # each batch's acknowledgement, and its number of events
        if len(values) <= _FEW:
            for ladder, value in zip(ladders, values, strict=True):
                sent.append((await producer.send(self._topic, value, keys[ladder], partition), 1))
        else:
            for batch in _batches(producer, list(map(keys.__getitem__, ladders)), values):
                sent.append((await producer.send_batch(batch, self._topic, partition=partition), batch.record_count()))
        runs = [((await acknowledged).offset, size) for acknowledged, size in sent]
        offsets = (offset for first, size in runs for offset in range(first, first + size))
        last = dict(zip(ladders, offsets, strict=True)) if len(keys) > 1 else {ladders[0]: sum(runs[-1]) - 1}
        return Placed(partition, runs, last)
