"""Compiling kernels, or loading them from the cache, off the event loop."""

import asyncio

from upsilon.events import Match, flatten
from upsilon.ladder.batch import Batch, tabulate
from upsilon.ladder.head import Head
from upsilon.ladder.journal import Journal
from upsilon.ladder.ladder import Ladder
from upsilon.ladder.policies import sound
from upsilon.ladder.recording import record_matches
from upsilon.ladder.roster import LargeRoster
from upsilon.pipeline.changes import change_records, withdrawal_records
from upsilon.rules import Rules
from upsilon.store.packing import pack_columns
from upsilon.store.writes import Writes
from upsilon.texts import Texts

_warm: set[str] = set()


def compile_model(spec: str) -> None:
    rules = sound(Rules(model=spec, forecaster=spec))
    ladder: Ladder[str] = Ladder(Head(rules, rules), journal := Journal(), LargeRoster)
    batch = Batch.join([tabulate(flatten([Match("m", "ladder", (("a",), ("b",)), (1, 2))]))])
    record_matches(ladder, journal, batch)
    Writes().add_journal(ladder, journal)
    ladder.roster.slots([str(number) for number in range(100)])  # so many that its table grows
    pack_columns(Texts.of_values([b"m"]))
    list(change_records("ladder", 0, journal.entries[0]))
    list(withdrawal_records("ladder", ["a"], "erase", 1))


async def warm(rules: Rules) -> None:
    for spec in rules.tracks:
        if (name := spec.partition(":")[0]) not in _warm:
            await asyncio.to_thread(compile_model, spec)
            _warm.add(name)
