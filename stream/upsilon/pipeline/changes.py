"""The records of the rating-changes topic."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import orjson

from upsilon.ladder.entry import ENTRY_CHANGES, Entry, NamedEntry
from upsilon.models.common.table import MATCH, MICRO
from upsilon.pipeline.kafka import MAX_BATCH_BYTES
from upsilon.texts import Texts, weave


def change_records(ladder: str, start: float, named: NamedEntry) -> Iterator[bytes]:
    entry, names = named
    rows = entry.change_rows()
    before, after = (start + micro / MICRO for micro in (rows["before"], rows["before"] + rows["change"]))
    columns = list(map(Texts.of_numbers, (before, after, np.arange(entry.position, entry.position + len(rows)))))
    if entry.matches:
        seats = np.frombuffer(entry.matches, MATCH)["seats"]
        columns.insert(0, _escaped(entry.ids, len(seats)).take(np.arange(len(seats)).repeat(seats)))
    if isinstance(names, Texts):
        lines = names.lines()
    else:
        present = np.flatnonzero([name is not None for name in names])
        lines, columns = "\n".join(filter(None, names)), [column.take(present) for column in columns]
    glue = _glue(entry.cause, bool(entry.matches))
    return _records(ladder, glue, [_escaped(lines, len(columns[0])), *columns])


def merged(entries: Sequence[NamedEntry]) -> list[NamedEntry]:
    """Successive entries, with the small ones of matches joined. Those keep only what their records need."""
    runs: list[list[NamedEntry]] = []
    for named in entries:
        first = runs[-1][0].entry if runs else None
        if first and first.matches and named.entry.matches and named.entry.end - first.position < ENTRY_CHANGES:
            runs[-1].append(named)
        else:
            runs.append([named])
    return [run[0] if len(run) == 1 else _joined(run) for run in runs]


def _joined(run: list[NamedEntry]) -> NamedEntry:
    entries, names = zip(*run, strict=True)
    entry = Entry(entries[0].position, "match", "\n".join([it.ids for it in entries]))
    entry.changes, entry.matches = b"".join([it.changes for it in entries]), b"".join([it.matches for it in entries])
    return NamedEntry(entry, Texts.join(names))


def withdrawal_records(ladder: str, names: Sequence[str], cause: str, position: int) -> Iterator[bytes]:
    for start in range(0, len(names), ENTRY_CHANGES):
        part = names[start : start + ENTRY_CHANGES]
        same = np.zeros(len(part), np.int64)
        nothing, positions = Texts.of(["null"]).take(same), Texts.of_numbers(same + position)
        columns = [_escaped("\n".join(part), len(part)), nothing, nothing, positions]
        yield from _records(ladder, _glue(cause, False), columns)


@cache
def _glue(cause: str, with_match: bool) -> Texts:
    """What stands round a change's values."""
    match = '"\n"' if with_match else "null"
    lines = f'{{"player":"\n","match":{match},"cause":"{cause}","before":\n,"after":\n,"position":\n}},'
    return Texts.of(lines.split("\n"))


def _escaped(lines: str, count: int) -> Texts:
    """Ids as they stand between JSON's quotes. They hold no control character, so most are as they were."""
    if '"' in lines or "\\" in lines:
        return Texts.of_values([orjson.dumps(line)[1:-1] for line in lines.split("\n")])
    return Texts.of_lines(lines.encode(), count)


def _records(ladder: str, glue: Texts, columns: list[Texts]) -> Iterator[bytes]:
    changes, half = weave(glue, columns)[:-1], len(columns[0]) // 2
    if len(changes) > MAX_BATCH_BYTES // 2:
        yield from _records(ladder, glue, [column[:half] for column in columns])
        yield from _records(ladder, glue, [column[half:] for column in columns])
    elif len(changes):
        yield b"".join([b'{"ladder":', orjson.dumps(ladder), b',"changes":[', changes.data, b"]}"])
