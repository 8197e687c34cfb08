"""Compiling kernels, or loading them from the cache, off the event loop."""

import asyncio

from upsilon.events import Match, flatten
from upsilon.ladder.batch import tabulate
from upsilon.ladder.journal import Journal
from upsilon.ladder.ladder import Ladder
from upsilon.ladder.recording import record_matches
from upsilon.rules import Rules
from upsilon.store.writes import Writes

_warm: set[str] = set()


def compile_model(spec: str) -> None:
    ladder: Ladder[str] = Ladder.of_model(spec)
    ladder.journal = journal = Journal()
    batch = tabulate(flatten([Match("m", "ladder", (("a",), ("b",)), (1, 2))]))
    record_matches(ladder, journal, batch)
    Writes().add_journal(ladder, journal)


async def warm(rules: Rules) -> None:
    for spec in rules.tracks:
        if (name := spec.partition(":")[0]) not in _warm:
            await asyncio.to_thread(compile_model, spec)
            _warm.add(name)
