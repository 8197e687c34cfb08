"""Dead letters, and the offsets of the events that were not rated."""

import base64
from collections.abc import AsyncIterator
from contextlib import suppress

import msgspec

from upsilon.answers import DeadLetter
from upsilon.errors import Refusal
from upsilon.store.keys import Key
from upsilon.store.reader import Line, Reader

# Redis keeps the latest, cut short, for listing and mending. The dead-letter topic has them all.
LETTERS_KEPT = 5000
SKIPS_KEPT = 20_000
_PAYLOAD_BYTES = 32 * 1024

unpack_letter = msgspec.json.Decoder(DeadLetter).decode


class Skipped(msgspec.Struct, array_like=True):
    """What one commit passed over, as runs of (first offset, count)."""

    partition: int
    duplicates: list[tuple[int, int]]
    rejected: list[tuple[int, int]]
    end: int


unpack_skipped = msgspec.msgpack.Decoder(Skipped).decode


def runs(offsets: list[int]) -> list[tuple[int, int]]:
    found: list[tuple[int, int]] = []
    for offset in sorted(offsets):
        if found and sum(found[-1]) == offset:
            found[-1] = (found[-1][0], found[-1][1] + 1)
        else:
            found.append((offset, 1))
    return found


def dead_letter(
    ladder: str | None, refusal: Refusal, topic: str, partition: int, offset: int, at: float | None, value: bytes | None
) -> DeadLetter:
    kept, text = (value or b"")[:_PAYLOAD_BYTES], None
    with suppress(UnicodeDecodeError):
        text = kept.decode()
    binary = base64.b64encode(kept).decode() if text is None else None
    detail = str(refusal).encode(errors="replace").decode()
    return DeadLetter(
        ladder, refusal.reason, detail, topic, partition, offset, at, text, binary, len(kept) < len(value or b"")
    )


async def newest_first(reader: Reader, key: Key) -> AsyncIterator[Line]:
    before, count = None, 16
    while lines := await reader.latest_lines(key, before, count):
        for line in lines:
            yield line
        if len(lines) < count:
            return
        before, count = lines[-1].id, 200
