"""`upsilon publish`: files of matches, to the topic."""

import gc
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import click
import msgspec

from upsilon.answers import Placed, Published
from upsilon.cli.connecting import connect, settings_options
from upsilon.cli.output import json_option, note, print_json, progress
from upsilon.cli.reading import (
    FILE,
    file_options,
    players_in,
    read_all,
    report_lookalikes,
    report_problems,
    skip_option,
)
from upsilon.errors import Refusal, UpsilonError
from upsilon.settings import Settings

if TYPE_CHECKING:
    from upsilon.actions import Action
    from upsilon.client import Client
    from upsilon.files import Problem, ReadOptions
    from upsilon.files.chunks import Operator

_TYPED_BY_HAND = 10_000  # matches; looking for misspelt names in more would slow a large file

_BYTES_A_LOT = 3 << 20


class _Part(NamedTuple):
    """What is sent and said of one chunk, in a form that passes cheaply between processes."""

    ladders: list[str]  # by match
    payloads: bytes  # as one MessagePack list, which passes in half the time that pickle takes
    actions: list["Operator"]
    problems: list["Problem"]
    players: list[str]  # those among whom to look for misspelt names
    bytes_read: int


class _Sender:
    """Sends some parts while the next are read. Only one lot is in flight, so a ladder's matches stay in order."""

    def __init__(self, client: "Client", settings: Settings, timeout: float) -> None:
        self._client, self._settings, self._timeout = client, settings, timeout
        self._thread = ThreadPoolExecutor(1)
        self._in_flight: Future[list[Placed]] | None = None
        self._placed: list[Placed] = []
        self._ladders: list[str] = []
        self._payloads: list[bytes] = []
        self._bytes = 0
        self.actions = 0

    def send(self, part: _Part, piped: bool) -> None:
        """What comes by a pipe goes at once, since the next part may be long in coming."""
        self._ladders += part.ladders
        self._payloads += msgspec.msgpack.decode(part.payloads)
        self._bytes += len(part.payloads)
        if piped or self._bytes > _BYTES_A_LOT:
            self._dispatch()
        for _, action, payload in part.actions:
            self._act(action, payload)

    def _act(self, action: "Action", payload: bytes) -> None:
        if self._settings.kafka and not self._settings.admin_key and action.verb != "template":
            self.placed().extend(self._client.send([action.ladder], [payload]))
            return
        # The server signs it, and checks it against a ladder that must by then have the earlier matches.
        self.settled()
        fields = msgspec.to_builtins(action)
        for given_apart in ("type", "ladder", "signature"):
            fields.pop(given_apart, None)
        self._client.act(action.ladder, action.verb, **fields)
        self.actions += 1

    def _dispatch(self) -> None:
        if self._in_flight:
            self._placed += self._in_flight.result()
        lot, self._ladders, self._payloads, self._bytes = (self._ladders, self._payloads), [], [], 0
        self._in_flight = self._thread.submit(self._client.send, *lot) if lot[0] else None

    def placed(self) -> list[Placed]:
        """Returns once all that was read is on the topic."""
        while self._in_flight or self._payloads:
            self._dispatch()
        return self._placed

    def settled(self) -> Published:
        if self._settings.kafka and self._settings.redis:
            import asyncio

            result = asyncio.run(_settle_in_redis(self._settings, self.placed(), self._timeout))
        else:
            result = self._client.wait(self.placed(), self._timeout)
        if not result.done:
            raise UpsilonError(
                f"the {result.accepted:,} events are safely on the topic, but not all were rated within "
                f"{self._timeout:g} s. Is a worker running?"
            )
        return result


async def _settle_in_redis(settings: Settings, placed: list[Placed], timeout: float) -> Published:
    from upsilon.store.connection import Store
    from upsilon.store.waiting import settle

    store = Store(settings)
    try:
        return await settle(store, placed, timeout)
    finally:
        await store.close()


def _parts(paths: Sequence[str], options: "ReadOptions") -> Iterator[_Part | None]:
    """None ends each file."""
    from upsilon.files import read_matches

    for path in paths:
        looked = False
        for chunk in read_matches(path, options):
            if len(chunk.ladders) == 1:
                ladders = [*chunk.ladders] * len(chunk.payloads)
                players, looked = [] if looked else players_in(chunk.matches[:_TYPED_BY_HAND]), True
            else:
                ladders, players = [match.ladder for match in chunk.matches], []
            payloads = msgspec.msgpack.encode(chunk.payloads)
            yield _Part(ladders, payloads, chunk.actions, chunk.problems, players, chunk.bytes_read)
        yield None


def _reading(paths: Sequence[str], options: "ReadOptions") -> AbstractContextManager[Iterator[_Part | None]]:
    from upsilon.files.forking import forked
    from upsilon.files.sources import is_long_json

    stored = all(path != "-" and os.path.isfile(path) for path in paths)
    return (forked if stored and is_long_json(paths[0], options) else nullcontext)(_parts(paths, options))


def _send_file(path: str, parts: Iterator[_Part], sender: _Sender) -> int:
    """Returns the number of rows that could not be read."""
    from upsilon.files import size_of

    unreadable, piped = 0, not os.path.isfile(path)
    with progress(f"Publishing {path}", size_of(path)) as advance:
        for part in parts:
            report_lookalikes(part.players)
            report_problems(path, part.problems)
            unreadable += len(part.problems)
            sender.send(part, piped)
            advance(part.bytes_read)
    return unreadable


@click.command()
@click.argument("files", nargs=-1, required=True, type=FILE)
@click.option("--wait", is_flag=True, help="Wait until the matches are rated, and count what became of them.")
@click.option("--timeout", type=click.FloatRange(0), default=300, show_default=True, help="Seconds to wait.")
@click.option("--sync", is_flag=True, help="Make the ladder's matches those of the files: add, correct, void, reorder.")
@click.option("--dry-run", is_flag=True, help="With --sync: count the differences, and change nothing.")
@click.option("--yes", is_flag=True, help="With --sync: do not ask before voiding most of a ladder.")
@skip_option
@json_option
@file_options
@settings_options()
def publish(
    files: tuple[str, ...],
    wait: bool,
    timeout: float,
    sync: bool,
    dry_run: bool,
    yes: bool,
    skip_bad_rows: bool,
    as_json: bool,
    options: "ReadOptions",
    settings: Settings,
) -> None:
    """Send files of matches to be rated: JSON, CSV or Excel, plain or gzipped; - is standard input.

    They go to the server, or straight to Kafka if UPSILON_KAFKA is set. Sending a file again counts nothing twice.
    """
    if (dry_run and not sync) or (skip_bad_rows and sync):
        raise click.UsageError("--dry-run needs --sync" if not sync else "--sync would void the rows that were skipped")
    options, unreadable = replace(options, need_source=True, keep_repeats=True), 0
    gc.disable()  # matches hold no cycles, and searching them for some would take a third of the time
    click.get_current_context().call_on_close(gc.enable)
    if sync:
        from upsilon.cli import syncing

        with connect(settings) as client:
            syncing.sync(client, read_all(files, options), timeout, dry_run, yes, as_json)
        return
    with _reading(files, options) as parts, connect(settings) as client:
        sender = _Sender(client, settings, timeout)
        for path in files:
            unreadable += _send_file(path, iter(parts.__next__, None), sender)
        placed = sender.placed()
        result = sender.settled() if wait else Published(sum(n for place in placed for _, n in place.runs), placed)
    _report(result, sender.actions, unreadable, as_json)
    if unreadable and not skip_bad_rows:
        raise Refusal(f"rows that could not be read, and were not sent: {unreadable:,}. Mend them and publish again")
    if not result.accepted + sender.actions:
        raise Refusal(f"there is no match in {', '.join(files)}")


def _report(result: Published, actions: int, unreadable: int, as_json: bool) -> None:
    for letter in result.dead_letters:
        note(f"Rejected ({letter.reason}): {letter.detail}")
    counts = {"rated": result.rated, "duplicates": result.duplicates, "rejected": result.rejected}
    if as_json:
        print_json({"published": result.accepted + actions, **counts, "unreadable": unreadable})
        return
    outcome = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count is not None)
    events = "1 event" if result.accepted + actions == 1 else f"{result.accepted + actions:,} events"
    click.echo(f"Published {events}{': ' if outcome else ''}{outcome}.")
    if result.rejected:
        note("`upsilon dead-letters` lists the rejected events.")
