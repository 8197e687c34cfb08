"""Finding an erased player's id in the free text that Redis keeps: dead letters, and operators' reasons."""

import base64
import json
import re

import msgspec

from upsilon.store.connection import chunks
from upsilon.store.keys import Key
from upsilon.store.letters import newest_first, unpack_letter
from upsilon.store.outcomes import StoredOutcome, all_outcomes
from upsilon.store.reader import Reader
from upsilon.store.registry import partitions
from upsilon.store.writes import Writes


async def scrub(reader: Reader, name: str, outcome: StoredOutcome, writes: Writes) -> None:
    """Dead letters that mention the id are deleted now; the reasons are blanked by `writes`."""
    # Producers escape JSON in different ways, and orjson has no ASCII form.
    escaped = {json.dumps(name, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)}
    spellings = {name, repr(name)[1:-1], *escaped, *(text.replace("/", "\\/") for text in escaped)}
    mention = re.compile(rf"(?<![0-9A-Za-z])(?:{'|'.join(map(re.escape, spellings))})(?![0-9A-Za-z])", re.IGNORECASE)

    store = reader.store
    for holder in [reader, *(Reader(store, store.keyspace.strays(partition)) for partition in await partitions(store))]:
        mentioning = []
        async for line in newest_first(holder, Key.DEAD_LETTERS):
            letter = unpack_letter(line.packed)
            payload = letter.payload or base64.b64decode(letter.payload_base64 or "").decode(errors="replace")
            if mention.search(f"{payload} {letter.detail}"):
                mentioning.append(f"{line.id}-0")
        if mentioning:
            await store.run("purge", [holder.keys[Key.DEAD_LETTERS]], *chunks(mentioning))

    for earlier in [*await all_outcomes(reader), outcome]:
        earlier.reason, found = mention.subn("[erased]", earlier.reason)
        if found:
            writes.add("HSET", Key.ACTIONS, earlier.id, msgspec.msgpack.encode(earlier))
