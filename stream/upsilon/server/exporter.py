"""The metrics that the server reads from Redis."""

import asyncio
import time
from array import array
from collections.abc import Iterable
from contextlib import suppress

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from upsilon.answers import Audit
from upsilon.calibration import BIN_COUNT, Sum, bin_sums, summarise
from upsilon.errors import UpsilonError
from upsilon.ladder.head import Head
from upsilon.metrics import OfServer
from upsilon.server.services import Services
from upsilon.store.connection import Damaged
from upsilon.store.memory import memory
from upsilon.store.registry import ladder_names
from upsilon.store.stored import Stored

# The largest ladders get series of their own, as does any that fails its audit. The rest show in the totals.
LABELLED_LADDERS = 50
LABELLED_FAILURES = 500
_PATIENCE_SECONDS = 2

_SUMS = {
    OfServer.FORECASTS: Sum.MATCHES,
    OfServer.LOG_LOSS: Sum.LOG_LOSS,
    OfServer.BRIER: Sum.BRIER,
    OfServer.RECENT_LOSS: Sum.RECENT_LOSS,
    OfServer.SURPRISES: Sum.SURPRISES,
    OfServer.Z_OBSERVED: Sum.Z_OBSERVED,
    OfServer.Z_EXPECTED: Sum.Z_EXPECTED,
    OfServer.Z_VARIANCE: Sum.Z_VARIANCE,
}
_BIN_SUMS = (OfServer.BIN_COUNT, OfServer.BIN_PREDICTED, OfServer.BIN_OBSERVED, OfServer.BIN_VARIANCE)
Sample = tuple[OfServer, tuple[str, ...], float]


class Exporter:
    """A scrape waits briefly for a new reading, and otherwise gets the last one with its age."""

    def __init__(self, services: Services) -> None:
        self._store, self._monitor, self._auditor = services.store, services.monitor, services.monitor.auditor
        self._samples: list[Sample] = []
        self._largest: list[str] = []
        self._read_at = time.time()
        self._reading: asyncio.Task[bool] | None = None

    async def page(self) -> bytes:
        if not self._reading or self._reading.done():
            self._reading = asyncio.create_task(self._read())
        (done, _), backlogs = await asyncio.gather(
            asyncio.wait([self._reading], timeout=_PATIENCE_SECONDS), self._monitor.backlogs()
        )
        audits, now, store_up = self._auditor.audits, time.time(), any(reading.result() for reading in done)
        failing = [name for name, verdict in audits.items() if not verdict.ok]
        samples: list[Sample] = [
            (OfServer.STORE_UP, (), store_up),
            (OfServer.SNAPSHOT_AGE, (), now - self._read_at),
            (OfServer.CATCHING_UP, (), self._monitor.catching_up),
            (OfServer.AUDITS_FAILING, (), len(failing)),
            (OfServer.AUDIT_AGE, (), now - min(self._auditor.unaudited_since.values(), default=now)),
        ]
        # Measuring the lag takes Redis too, so without Redis nothing is known of Kafka.
        samples += [(OfServer.KAFKA_UP, (), backlogs is not None)] if store_up else []
        for partition, (offset, lag) in (backlogs or {}).items():
            samples += [(OfServer.TOPIC_LAG, (str(partition),), lag), (OfServer.TOPIC_DONE, (str(partition),), offset)]
        for name in dict.fromkeys([*self._largest, *failing[:LABELLED_FAILURES]]):
            samples += _of_audit(audits[name]) if name in audits else []
        return await asyncio.to_thread(generate_latest, _Snapshot(samples + self._samples))

    async def _read(self) -> bool:
        """Reads only the labelled ladders' heads, so a scrape costs little more with thousands than with fifty."""
        store, audits, absent = self._store, self._auditor.audits, self._auditor.absent
        with suppress(UpsilonError):
            names, (used, limit) = await asyncio.gather(ladder_names(store), memory(store))
            names.sort(key=lambda name: -audits[name].position if name in audits else name in absent)
            samples: list[Sample] = [(OfServer.STORE_USED, (), used), (OfServer.STORE_LIMIT, (), limit)]
            largest, others = names[:LABELLED_LADDERS], names[LABELLED_LADDERS:]
            count = sum(name not in absent for name in others)
            for name in largest:
                with suppress(Damaged):  # which the audit reports
                    if head := (await Stored.read(store, store.keyspace.ladder(name))).head:
                        samples += _of_head(name, head)
                        count += 1
            self._samples = [*samples, (OfServer.LADDERS, (), count)]
            self._largest, self._read_at = largest, time.time()
            return True
        return False


def _of_audit(verdict: Audit) -> Iterable[Sample]:
    labels = (verdict.ladder,)
    yield OfServer.RATING_SUM, labels, verdict.rating_sum
    yield OfServer.UNEXPLAINED, labels, verdict.unexplained
    yield OfServer.AUDIT_OK, labels, verdict.ok
    yield OfServer.ACTIVE, labels, verdict.active_players
    if verdict.active_mean is not None:
        yield OfServer.ACTIVE_MEAN, labels, verdict.active_mean
    yield from ((OfServer.BOOKS, (verdict.ladder, cause), points) for cause, points in verdict.books.items())


def _of_head(name: str, head: Head) -> Iterable[Sample]:
    rules = head.rules
    yield from ((OfServer.PLAYERS, (name,), head.players), (OfServer.MATCHES, (name,), head.matches))
    yield OfServer.START, (name,), rules.start
    for model, (_, packed) in head.tracks.items():
        role = "forecaster" if model == rules.forecaster else "published" if model == rules.model else "shadow"
        labels, sums = (name, model, role), array("d", packed)
        yield from ((metric, labels, sums[index]) for metric, index in _SUMS.items())
        yield OfServer.Z, labels, summarise(sums).z or 0
        for index, cell in enumerate([] if role == "shadow" else bin_sums(sums)):
            low = f"{0.5 + index / (2 * BIN_COUNT):.2f}"
            yield from ((metric, (*labels, low), value) for metric, value in zip(_BIN_SUMS, cell, strict=True))


class _Snapshot(Collector):
    def __init__(self, samples: list[Sample]) -> None:
        self._samples = samples

    def collect(self) -> Iterable[Metric]:
        families: dict[OfServer, CounterMetricFamily | GaugeMetricFamily] = {}
        for metric, labels, value in self._samples:
            if metric not in families:
                name, kind, text, label_names = metric.value
                family = CounterMetricFamily if kind == "counter" else GaugeMetricFamily
                families[metric] = family(f"upsilon_{name}", text, labels=label_names)
            families[metric].add_metric(labels, value)
        return families.values()
