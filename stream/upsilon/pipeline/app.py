"""The Faust app. Faust runs the group, the lifecycle and the agent; offsets and batches are ours."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import aiokafka
import faust
from aiokafka import TopicPartition
from aiokafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from aiokafka.errors import IllegalStateError, KafkaError, NoOffsetForPartitionError, OffsetOutOfRangeError
from faust.app import base
from faust.transport.drivers import aiokafka as driver
from faust.types import TP

from upsilon.errors import Unavailable
from upsilon.pipeline.context import Context, stray_cancellation_as_outage
from upsilon.pipeline.feed import Feed
from upsilon.pipeline.intake import Intake
from upsilon.pipeline.kafka import connection_options
from upsilon.pipeline.records import RecordBatch

SESSION_SECONDS = 7  # how long a dead worker keeps its partitions; brokers allow no less than 6


class _Thread(driver.AIOKafkaConsumerThread):
    app: "RatingApp"

    def set_shutdown(self) -> None:
        with suppress(RuntimeError):  # a worker told to stop during a rebalance may leave before this thread
            super().set_shutdown()

    def _create_worker_consumer(self, transport: Any) -> aiokafka.AIOKafkaConsumer:
        """Faust has no setting for the isolation level or the wait, and loses TLS options beside SASL."""
        settings = self.app.context.settings
        return aiokafka.AIOKafkaConsumer(
            **connection_options(settings),
            group_id=settings.consumer_group,
            partition_assignment_strategy=[RoundRobinPartitionAssignor],
            enable_auto_commit=False,
            auto_offset_reset="none",
            isolation_level="read_committed",
            session_timeout_ms=SESSION_SECONDS * 1000,
            rebalance_timeout_ms=SESSION_SECONDS * 1000,
            heartbeat_interval_ms=1000,
            max_poll_interval_ms=120_000,
            fetch_max_wait_ms=500,
            metadata_max_age_ms=5000,  # how soon added partitions are noticed
        )


class _Consumer(driver.Consumer):
    """Gives the agent a partition whose fetch is waiting whole, instead of one message after another."""

    app: "RatingApp"

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    async def seek_to_committed(self) -> Mapping[TP, int]:
        return {}  # the feed seeks, to Redis's offsets

    async def verify_all_partitions_active(self) -> None:
        """Faust would warn of acknowledgements and commits that we never ask it for."""

    async def _drain_messages(self, fetcher: Any) -> None:
        try:
            while not (self.should_stop or fetcher.should_stop):
                if not self.flow_active:
                    await self.wait(self.can_resume_flow.wait(), timeout=1)
                    continue
                for partition in await self.app.feed.poll(self):
                    await self.app.fetched.put(partition)
        except Exception as error:
            self.app.context.fail(error)

    def _at(self, partition: int) -> TopicPartition:
        return TopicPartition(self.app.context.settings.matches_topic, partition)

    @property
    def _kafka(self) -> aiokafka.AIOKafkaConsumer:
        return self._thread._ensure_consumer()

    def assigned(self) -> set[int]:
        return {at.partition for at in self._kafka.assignment()}

    def end(self, partition: int) -> int | None:
        with suppress(AssertionError, IllegalStateError):  # it has just been revoked
            return self._kafka.last_stable_offset(self._at(partition))
        return None

    def answered_at(self, partition: int) -> float | None:
        with suppress(AssertionError, IllegalStateError):
            milliseconds = self._kafka.last_poll_timestamp(self._at(partition))
            return milliseconds and milliseconds / 1000
        return None

    async def fetch(self, offsets: dict[int, int], timeout: float) -> dict[int, tuple[list[RecordBatch], int]] | None:
        kafka = self._kafka

        async def fetch() -> dict[int, tuple[list[RecordBatch], int]] | None:
            assignment = kafka._subscription.subscription.assignment
            states = {at: it for at in map(self._at, offsets) if assignment and (it := assignment.state_value(at))}
            for at, state in states.items():
                if not state.has_valid_position or state.position != offsets[at.partition]:
                    kafka.seek(at, offsets[at.partition])
            try:
                # To aiokafka no partitions means all of them.
                batches = await kafka.getmany(*states or [self._at(-1)], timeout_ms=timeout * 1000)
            except (OffsetOutOfRangeError, NoOffsetForPartitionError):
                return None
            if kafka._subscription.subscription.assignment is not assignment:
                return {}  # a new assignment reads from the group's offsets, which are not ours
            return {at.partition: (batches.get(at, []), state.position) for at, state in states.items()}

        with suppress(Unavailable), stray_cancellation_as_outage():
            return await self._thread.call_thread(fetch)
        return {}

    async def group_offset(self, partition: int) -> int:
        try:
            return await self._thread.call_thread(self._kafka.committed, self._at(partition)) or 0
        except KafkaError as error:
            raise Unavailable(f"Kafka: {error}") from None

    async def copy_to_group(self, offsets: dict[int, int]) -> None:
        async def commit() -> None:
            # Sent during a rebalance, it would be refused after it, and we would have to join all over again.
            if not self._kafka._subscription.reassignment_in_progress:
                # The copy serves lag tools, and is made again soon.
                with suppress(KafkaError, TimeoutError):
                    async with asyncio.timeout(2):
                        await self._kafka.commit({self._at(number): at for number, at in offsets.items()})

        await self._thread.call_thread(commit)


class _Transport(driver.Transport):
    Consumer = _Consumer


class RatingApp(faust.App):
    class BootStrategy(base.BootStrategy):
        enable_kafka_producer = False
        enable_web = False

    def __init__(self, context: Context, feed: Feed, scratch: str) -> None:
        super().__init__(
            "upsilon",
            env_prefix="UPSILON_FAUST_",  # or BROKER_URL and the like would overrule us
            datadir=scratch,
            web_enabled=False,
            topic_disable_leader=True,
            topic_allow_declare=False,
            table_standby_replicas=0,
            stream_recovery_delay=0,
            stream_wait_empty=False,
            loop=asyncio.get_running_loop(),
        )
        self.context, self.feed = context, feed
        intake = Intake(context, feed.router)
        self.fetched: Any = self.channel(maxsize=10_000)
        matches = self.topic(context.settings.matches_topic, key_serializer="raw", value_serializer="raw")

        @self.agent(matches)
        async def hold_subscription(stream: Any) -> None:
            async for _ in stream:
                pass

        @self.agent(self.fetched)
        async def rate(stream: Any) -> None:
            # Faust would swallow an exception and go on with the next batch.
            try:
                async for partition in stream:
                    intake.take(partition)
            except Exception as error:
                context.fail(error)

        @self.on_partitions_revoked.connect
        async def revoked(*_: Any, **__: Any) -> None:
            feed.revoke()

    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker_consumer, self, loop=self.loop)

    async def crash(self, reason: BaseException) -> None:
        self.context.fail(reason)
