"""The metrics that the server reads from Redis."""

import asyncio
import time
from array import array
from collections.abc import Iterable
from typing import Any

from prometheus_client import CollectorRegistry, generate_latest

from upsilon.calibration import BIN_COUNT, Sum, bin_sums, summarise
from upsilon.errors import UpsilonError
from upsilon.ladder.head import Head
from upsilon.metrics import OfServer
from upsilon.server.services import Services
from upsilon.store.memory import memory
from upsilon.store.stored import read_ladders

# The largest ladders get series of their own, as does any that fails its audit. The rest show in the totals.
LABELLED_LADDERS = 50
_FRESH_SECONDS = 1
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
        self._services = services
        self._samples: list[Sample] = []
        self._read_at, self._up = 0.0, False
        self._reading: asyncio.Task[None] | None = None

    async def page(self) -> bytes:
        if time.time() - self._read_at > _FRESH_SECONDS:
            if not self._reading or self._reading.done():
                self._reading = asyncio.create_task(self._read())
            await asyncio.wait([self._reading], timeout=_PATIENCE_SECONDS)
        monitor, now = self._services.monitor, time.time()
        samples: list[Sample] = [
            (OfServer.STORE_UP, (), self._up),
            (OfServer.SNAPSHOT_AGE, (), now - (self._read_at or now)),
            (OfServer.CATCHING_UP, (), monitor.catching_up),
            (OfServer.AUDITS_FAILING, (), sum(not verdict.ok for verdict in monitor.audits.values())),
            (OfServer.AUDIT_AGE, (), now - min(monitor.unaudited_since.values(), default=now)),
        ]
        return await asyncio.to_thread(_render, samples + self._samples)

    async def _read(self) -> None:
        store, monitor = self._services.store, self._services.monitor
        try:
            ladders, (used, limit), lag = await asyncio.gather(read_ladders(store), memory(store), monitor.lag())
        except UpsilonError:
            self._up = False
            return
        heads = {name: stored.head for name, stored in ladders.items() if stored.head}
        largest = sorted(heads, key=lambda name: -heads[name].matches)[:LABELLED_LADDERS]
        failing = [name for name, verdict in monitor.audits.items() if not verdict.ok][: 10 * LABELLED_LADDERS]
        samples: list[Sample] = [
            (OfServer.LADDERS, (), len(heads)),
            (OfServer.STORE_USED, (), used),
            (OfServer.STORE_LIMIT, (), limit),
        ]
        samples += [] if lag is None else [(OfServer.TOPIC_LAG, (), lag)]
        for name in largest:
            samples += _of_head(name, heads[name])
        for name in dict.fromkeys([*largest, *failing]):
            if verdict := monitor.audits.get(name):
                values = {OfServer.RATING_SUM: verdict.rating_sum, OfServer.UNEXPLAINED: verdict.unexplained}
                values |= {OfServer.AUDIT_OK: verdict.ok, OfServer.ACTIVE: verdict.active_players}
                values |= {} if verdict.active_mean is None else {OfServer.ACTIVE_MEAN: verdict.active_mean}
                samples += [(metric, (name,), value) for metric, value in values.items()]
                samples += [(OfServer.BOOKS, (name, cause), points) for cause, points in verdict.books.items()]
        self._samples, self._read_at, self._up = samples, time.time(), True


def _of_head(name: str, head: Head) -> Iterable[Sample]:
    rules = head.rules
    yield from ((OfServer.PLAYERS, (name,), head.players), (OfServer.MATCHES, (name,), head.matches))
    yield OfServer.START, (name,), rules.start
    for model, (_, packed) in head.tracks.items():
        role = "forecaster" if model == rules.forecaster else "published" if model == rules.model else "shadow"
        labels, sums = (name, model, role), array("d", packed)
        yield from ((metric, labels, sums[index]) for metric, index in _SUMS.items())
        yield OfServer.Z, labels, summarise(sums).z or 0
        for index, cell in enumerate(bin_sums(sums)):
            low = f"{0.5 + index / (2 * BIN_COUNT):.2f}"
            yield from ((metric, (*labels, low), value) for metric, value in zip(_BIN_SUMS, cell, strict=True))


def _render(samples: list[Sample]) -> bytes:
    registry = CollectorRegistry()
    families: dict[OfServer, Any] = {}
    for metric, labels, value in samples:
        if metric not in families:
            families[metric] = metric.value.on(registry)
        (families[metric].labels(*labels) if labels else families[metric]).inc(value)
    return generate_latest(registry)
