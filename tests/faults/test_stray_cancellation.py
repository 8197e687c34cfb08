"""A CancelledError that nobody asked for must not end a ladder's or a partition's task in silence."""

import asyncio

import pytest

from tests.installation import Installation, duel
from upsilon.errors import Unavailable
from upsilon.local import KafkaServer
from upsilon.pipeline.context import Context, stray_cancellation_as_outage
from upsilon.pipeline.topic import Topic
from upsilon.settings import Settings


def test_a_reading_of_the_topic_closes_while_the_broker_is_away(tmp_path):
    with KafkaServer(tmp_path / "kafka") as kafka, Installation(kafka.address, "", tmp_path, 1) as site:
        site.produce([duel(1, "chess", "ann", "bo")])

        async def read():
            async with Topic.open(Settings(kafka=kafka.address, prefix=site.prefix)) as topic:
                found = [record.offset async for records in topic.read(0, 0, 1) for record in records]
                kafka.kill()
                await asyncio.sleep(0.03)  # aiokafka's fetch is now resting before another try
            return found

        assert asyncio.run(read()) == [0]


def test_it_becomes_an_outage_and_our_own_stays_as_it_is():
    async def wait_for(future):
        with stray_cancellation_as_outage():
            await future

    async def run():
        ours, theirs = asyncio.create_task(wait_for(asyncio.Future())), asyncio.Future()
        strayed = asyncio.create_task(wait_for(theirs))
        await asyncio.sleep(0)
        ours.cancel()
        theirs.cancel()
        return list(map(type, await asyncio.gather(ours, strayed, return_exceptions=True)))

    assert asyncio.run(run()) == [asyncio.CancelledError, Unavailable]


def test_anywhere_else_it_ends_the_worker():
    async def run():
        async def leak():
            raise asyncio.CancelledError

        context = Context(Settings(), None, None, None)
        context.spawn(asyncio.sleep(60)).cancel()
        await asyncio.sleep(0.01)
        assert not context.failure.done()
        context.spawn(leak())
        await asyncio.wait_for(context.failure, 1)

    with pytest.raises(RuntimeError, match="leak was cancelled"):
        asyncio.run(run())
