"""Finding the partitions on which a worker must stop, and moving them to where it can go on."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import msgspec

from upsilon.errors import Refusal
from upsilon.pipeline.topic import Topic
from upsilon.settings import Settings
from upsilon.store.connection import Store
from upsilon.store.progress import Progress, restart


class Restart(msgspec.Struct):
    partition: int
    stopped_at: int
    offset: int
    fault: str | None
    anew: bool  # the log is not the one that was read


@asynccontextmanager
async def _opened(settings: Settings) -> AsyncIterator[Store]:
    store = Store(settings)
    try:
        yield store
    finally:
        await store.close()


async def plan_restarts(settings: Settings, partition: int | None, offset: int | None) -> list[Restart]:
    """Without an offset, only partitions with a fault, each from the first offset that Kafka holds."""
    restarts = []
    async with _opened(settings) as store, Topic.open(settings) as topic:
        if not (present := await topic.partitions()):
            raise Refusal(f"Kafka has no topic {settings.matches_topic!r}")
        if partition not in (None, *present):
            raise Refusal(f"the topic's partitions are 0 to {present[-1]}")
        for number in present if partition is None else [partition]:
            progress = await Progress.read(store, number)
            _, needed, reached, _ = await progress.stock(store)
            fault = await topic.fault(number, needed, reached, progress.mark)
            anew = bool(await topic.replacement(number, reached, progress.mark))
            first, end = await topic.start(number), (await topic.ends([number]))[number]
            if offset is not None and not first <= offset <= end:
                raise Refusal(f"partition {number} runs from offset {first:,} to {end:,}")
            if fault or offset is not None:
                restarts.append(Restart(number, needed, first if offset is None else offset, fault, anew))
    return restarts


async def apply_restarts(settings: Settings, restarts: Sequence[Restart]) -> None:
    async with _opened(settings) as store:
        for it in restarts:
            await restart(store, it.partition, it.offset, it.anew)
