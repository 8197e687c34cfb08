"""Waiting for published events to be rated, and finding what became of them."""

import asyncio
import time
from bisect import bisect_right
from collections.abc import Sequence

from upsilon.answers import DeadLetter, Placed, Published
from upsilon.store.connection import Store
from upsilon.store.keys import Key, strays_name
from upsilon.store.letters import newest_first, unpack_letter, unpack_skipped
from upsilon.store.reader import Reader
from upsilon.store.stored import offset_field

_LETTERS_REPORTED = 100


class _Runs:
    def __init__(self, runs: Sequence[tuple[int, int]]) -> None:
        ordered = sorted(runs)
        self.firsts, self._ends = [first for first, _ in ordered], [first + count for first, count in ordered]

    def overlap(self, first: int, count: int) -> int:
        shared, index = 0, bisect_right(self._ends, first)
        while index < len(self.firsts) and self.firsts[index] < first + count:
            shared += min(self._ends[index], first + count) - max(self.firsts[index], first)
            index += 1
        return shared


async def settle(store: Store, placed: list[Placed], timeout: float) -> Published:
    """`done` is false if Redis's offsets have not passed all of these in time."""
    result = Published(sum(count for place in placed for _, count in place.runs), placed)
    waiting = [(name, place.partition, last) for place in placed for name, last in place.ladders.items()]
    deadline, pause = time.monotonic() + timeout, 0.001
    while waiting := await _unfinished(store, waiting):
        if time.monotonic() >= deadline:
            return result
        await asyncio.sleep(max(pause, len(waiting) / 5000))
        pause = min(pause * 1.3, 0.05)

    duplicates = rejected = 0
    for place in placed:
        ours, names = _Runs(place.runs), list({*place.ladders, strays_name(place.partition)})
        lengths = await store.call_each([("XLEN", store.keyspace.lane(name)[Key.SKIPPED]) for name in names])
        for name in [name for name, length in zip(names, lengths, strict=True) if length and place.runs]:
            reader, refused = Reader(store, store.keyspace.lane(name)), 0
            async for line in newest_first(reader, Key.SKIPPED):
                skipped = unpack_skipped(line.packed)
                if skipped.partition == place.partition:
                    if skipped.end <= ours.firsts[0]:
                        break
                    duplicates += sum(ours.overlap(*run) for run in skipped.duplicates)
                    refused += sum(ours.overlap(*run) for run in skipped.rejected)
            rejected += refused
            room = min(refused, _LETTERS_REPORTED - len(result.dead_letters))
            result.dead_letters += await _letters(reader, place.partition, ours, room)
    result.done, result.duplicates, result.rejected = True, duplicates, rejected
    result.rated = result.accepted - duplicates - rejected
    return result


async def _unfinished(store: Store, waiting: list[tuple[str, int, int]]) -> list[tuple[str, int, int]]:
    """An event is done when its ladder's rows have passed it; or its partition has, if the ladder was refused."""
    partitions = list({partition for _, partition, _ in waiting})
    commands: list[tuple[object, ...]] = [("HMGET", store.keyspace.partition(it), "floor") for it in partitions]
    commands += [
        ("HMGET", store.keyspace.lane(name)[Key.HEAD], offset_field(partition), "partition", "owed_offset")
        for name, partition, _ in waiting
    ]
    replies = [reply if isinstance(reply, list) else [None] * 3 for reply in await store.call_each(commands)]
    floors = {partition: int(reply[0] or 0) for partition, reply in zip(partitions, replies, strict=False)}

    def readable_before(partition: int, offset: bytes | None, latest: bytes | None, owed: bytes | None) -> int:
        return int(owed) if owed and latest == b"%d" % partition else max(int(offset or 0), floors[partition])

    heads = zip(waiting, replies[len(partitions) :], strict=True)
    return [it for it, head in heads if readable_before(it[1], *head) <= it[2]]


async def _letters(reader: Reader, partition: int, ours: _Runs, count: int) -> list[DeadLetter]:
    found: list[DeadLetter] = []
    if count:
        async for line in newest_first(reader, Key.DEAD_LETTERS):
            letter = unpack_letter(line.packed)
            if letter.partition == partition and ours.overlap(letter.offset, 1):
                found.append(letter)
            if len(found) == count:
                break
    return found[::-1]
