"""The client for asyncio programs: publishing and operating, on top of the queries."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

from upsilon.answers import Outcome, Placed, Published, Trimmed
from upsilon.client.queries import Queries
from upsilon.client.transport import Transport, path_of
from upsilon.decoding import as_list, decode_matches, refusal_of_match
from upsilon.encoding import dumps
from upsilon.errors import Unavailable
from upsilon.events import Match, anybody, ladders_of, sift
from upsilon.settings import Settings

if TYPE_CHECKING:
    from upsilon.pipeline.publisher import Publisher

Event = Match | dict[str, Any] | bytes
_BYTES_A_POST = 4 << 20
_MATCHES_A_POST = 20_000
_LONGEST_WAIT = 600  # that the server allows one request


class AsyncClient(Queries):
    """With `kafka`, matches go straight to the topic; all else goes to the server at `http`, host:port or a URL.

    A call that meets no server, or a busy one, is tried again `retries` times and then raises Unavailable.
    """

    def __init__(
        self,
        http: str = Settings.http,
        token: str | None = None,
        *,
        kafka: str | None = None,
        topic: str = Settings.topic,
        timeout: float = 40,
        retries: int = 5,
    ) -> None:
        self._http = Transport(http, token, timeout, retries)
        self._settings = Settings(kafka=kafka, topic=topic)
        self._publisher: Publisher | None = None

    @classmethod
    def from_settings(cls, settings: Settings, **options: Any) -> Self:
        client = cls(settings.http, settings.token, **options)
        client._settings = settings
        return client

    @classmethod
    def from_environment(cls, **options: Any) -> Self:
        """With the settings that the `upsilon` command would have, Kafka's TLS and SASL among them."""
        return cls.from_settings(Settings.from_environment(), **options)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._http.close()
        if self._publisher:
            await self._publisher.close()
            self._publisher = None

    async def publish(self, events: Event | Iterable[Event], wait: bool = False, timeout: float = 30) -> Published:
        """Returns once Kafka has the matches; with `wait`, once they are rated or else with `done` false.

        A malformed match raises Refusal before any is sent. After any other failure, send them all again.
        """
        listed = [events] if isinstance(events, Match | dict | bytes) else events
        values = [it if isinstance(it, bytes) else bytes(memoryview(dumps(it))) for it in listed]
        matches = decode_matches(values)
        # Only the ladder knows whether a player who appears twice is a bot.
        for index, refusal in sorted(sift(matches, anybody)[1].items()):
            raise refusal_of_match(refusal, index)
        if wait and not self._settings.kafka and len(posts := list(_posts(values))) == 1:
            seconds = min(timeout, _LONGEST_WAIT)  # this way the answer has the changes too
            return await self._http.ask(Published, "/matches", posts[0], seconds, wait=1, timeout=seconds, strict=0)
        placed = await self.send(ladders_of(matches), values)
        return await self.wait(placed, timeout) if wait else Published(len(values), placed)

    async def send(self, ladders: Sequence[str], values: Sequence[bytes]) -> list[Placed]:
        """Publishes matches that are already checked and encoded, each with the name of its ladder."""
        if not self._settings.kafka:
            posted = [await self._http.ask(Published, "/matches", body, strict=0) for body in _posts(values)]
            return [place for answer in posted for place in answer.placed]
        if not self._publisher:
            from upsilon.pipeline.publisher import Publisher  # aiokafka is slow to import

            self._publisher = Publisher(self._settings)
        if not values:
            return []
        with suppress(Unavailable):
            return await self._publisher.publish(ladders, values)
        return await self._publisher.publish(ladders, values)

    async def wait(self, placed: Sequence[Placed], timeout: float = 30) -> Published:
        """Waits for matches published earlier, and tells what became of them. `done` is false if time ran out."""
        by_partition: dict[int, Placed] = {}
        for place in placed:
            joined = by_partition.setdefault(place.partition, Placed(place.partition, [], {}))
            joined.runs += place.runs
            joined.ladders |= {name: max(last, joined.ladders.get(name, 0)) for name, last in place.ladders.items()}
        while True:
            timeout -= (seconds := min(timeout, _LONGEST_WAIT))
            body = {"placed": list(by_partition.values()), "timeout": seconds}
            if (result := await self._http.ask(Published, "/receipts", body, seconds)).done or timeout <= 0:
                return result

    async def act(self, ladder: str, action: str, wait: bool = True, timeout: float = 60, **fields: Any) -> Outcome:
        """An operator's action, as in act("chess", "void", matches=["m1"], reason="cheating", dry_run=True).

        For a template, `ladder` is the pattern. The status is pending unless the action was applied in time.
        """
        body = {"id": uuid.uuid4().hex} | fields  # chosen here, so that a retry is a duplicate
        path = "/templates" if action == "template" else path_of("ladders", ladder, action)
        body |= {"pattern": ladder} if action == "template" else {}
        return await self._http.ask(Outcome, path, body, timeout, wait=int(wait), timeout=timeout)

    async def trim(self, ladder: str, keep_matches: int) -> Trimmed:
        return await self._http.ask(Trimmed, path_of("ladders", ladder, "trim"), {"keep_matches": keep_matches}, 600)

    async def discard(self, ladder: str) -> Outcome:
        """Drops a damaged ladder from Redis, so that the workers rate it again from the start of the topic."""
        return await self._http.ask(Outcome, path_of("ladders", ladder, "discard"), {})


def _posts(values: Sequence[bytes]) -> Iterator[bytes]:
    if len(values) > _MATCHES_A_POST or sum(map(len, values)) > _BYTES_A_POST:
        yield from _posts(values[: len(values) // 2])
        yield from _posts(values[len(values) // 2 :])
    else:
        yield as_list(values)
