"""The client for programs without asyncio. It runs an AsyncClient in a thread, so threads may share one."""

import asyncio
import threading
import weakref
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from upsilon.client.asynchronous import AsyncClient
from upsilon.settings import Settings

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_ITEMS_A_TRIP = 1000


def _blocking(
    method: Callable[Concatenate[AsyncClient, Arguments], Coroutine[Any, Any, Result]],
) -> Callable[Concatenate["Client", Arguments], Result]:
    @wraps(method)
    def call(self: "Client", /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        return self._run(method(self._client, *arguments, **named))

    return call


def _iterating(
    method: Callable[Concatenate[AsyncClient, Arguments], AsyncIterator[Result]],
) -> Callable[Concatenate["Client", Arguments], Iterator[Result]]:
    async def some(items: AsyncIterator[Result]) -> list[Result]:
        taken = []
        async for item in items:
            taken.append(item)
            if len(taken) == _ITEMS_A_TRIP:
                break
        return taken

    @wraps(method)
    def call(self: "Client", /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Iterator[Result]:
        items = method(self._client, *arguments, **named)
        while taken := self._run(some(items)):
            yield from taken

    return call


def _serve(loop: asyncio.AbstractEventLoop, client: AsyncClient) -> None:
    loop.run_forever()
    loop.run_until_complete(client.close())
    loop.close()


def _stop(loop: asyncio.AbstractEventLoop, thread: threading.Thread) -> None:
    loop.call_soon_threadsafe(loop.stop)
    if thread is not threading.current_thread():
        thread.join()


class Client:
    """Takes the arguments of AsyncClient, and has its methods. Make it after any fork."""

    def __init__(self, http: str = Settings.http, token: str | None = None, **options: Any) -> None:
        self._start(AsyncClient(http, token, **options))

    def _start(self, client: AsyncClient) -> None:
        self._client, self._loop = client, asyncio.new_event_loop()
        thread = threading.Thread(target=_serve, args=[self._loop, client], name="upsilon-client", daemon=True)
        thread.start()
        self.close = weakref.finalize(self, _stop, self._loop, thread)  # also for a client that is never closed

    @classmethod
    def from_settings(cls, settings: Settings, **options: Any) -> Self:
        client = cls.__new__(cls)
        client._start(AsyncClient.from_settings(settings, **options))
        return client

    @classmethod
    def from_environment(cls, **options: Any) -> Self:
        return cls.from_settings(Settings.from_environment(), **options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, work: Coroutine[Any, Any, Result]) -> Result:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C

    publish = _blocking(AsyncClient.publish)
    send = _blocking(AsyncClient.send)
    wait = _blocking(AsyncClient.wait)
    act = _blocking(AsyncClient.act)
    trim = _blocking(AsyncClient.trim)
    discard = _blocking(AsyncClient.discard)
    status = _blocking(AsyncClient.status)
    ladders = _blocking(AsyncClient.ladders)
    ladder = _blocking(AsyncClient.ladder)
    templates = _blocking(AsyncClient.templates)
    player = _blocking(AsyncClient.player)
    players = _blocking(AsyncClient.players)
    everyone = _iterating(AsyncClient.everyone)
    leaderboard = _blocking(AsyncClient.leaderboard)
    spread = _blocking(AsyncClient.spread)
    season = _blocking(AsyncClient.season)
    history = _blocking(AsyncClient.history)
    match = _blocking(AsyncClient.match)
    match_page = _blocking(AsyncClient.match_page)
    matches = _iterating(AsyncClient.matches)
    changes = _iterating(AsyncClient.changes)
    calibration = _blocking(AsyncClient.calibration)
    audit = _blocking(AsyncClient.audit)
    actions = _blocking(AsyncClient.actions)
    action = _blocking(AsyncClient.action)
    keys = _blocking(AsyncClient.keys)
    dead_letters = _blocking(AsyncClient.dead_letters)
    predict = _blocking(AsyncClient.predict)
    opponents = _blocking(AsyncClient.opponents)
    balance = _blocking(AsyncClient.balance)
    pairings = _blocking(AsyncClient.pairings)
    tournament = _blocking(AsyncClient.tournament)
