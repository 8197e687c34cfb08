"""From matches in a file, a data frame or dicts to the history that every study starts from."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from upsilon.analysis.history import History, HistoryBuilder
from upsilon.errors import Refusal
from upsilon.events import flatten
from upsilon.files import Chunk, Problem, ReadOptions
from upsilon.files.chunks import Checker
from upsilon.files.matches import MatchTable, check_all, default_ladder, open_matches
from upsilon.files.sources import Source
from upsilon.models import parse_model

_UNNAMED = "unnamed"


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Reading makes millions of short-lived tuples and no cycles, so the collector would search them in vain."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def read_history(
    source: Source,
    options: ReadOptions,
    model: str | None = None,
    advance: Callable[[int], None] = lambda _bytes_read: None,
) -> tuple[History, list[Problem]]:
    """The matches of the source's one ladder, or of `options.ladder`, and every row left out with its cause."""
    if model:
        parse_model(model)  # so that a slip in it is told before a long read
    options = replace(options, keep_ladders=True)

    def new_checker() -> Checker:
        return Checker(options, default_ladder(source) or _UNNAMED)

    opened, quick = open_matches(source, options), None
    if isinstance(opened, MatchTable):
        from upsilon.offline.columns import history_of_sheet

        if quick := history_of_sheet(opened.sheet, new_checker, options.ladder, model):
            quick[1].extend(opened.problems)
    history, problems = quick or _gather(check_all(opened, new_checker()), options.ladder, model, advance)
    return history, sorted(problems + [Problem(line, str(refusal)) for line, refusal in history.refused])


def _gather(
    chunks: Iterable[Chunk], wanted: str | None, model: str | None, advance: Callable[[int], None]
) -> tuple[History, list[Problem]]:
    builder, ladders, problems = HistoryBuilder(), set[str](), list[Problem]()
    for chunk in chunks:
        flat, lines = chunk.flat, chunk.lines
        ladders |= chunk.ladders
        if wanted and chunk.ladders - {wanted}:
            kept = [index for index, match in enumerate(flat.matches) if match.ladder == wanted]
            flat, lines = flatten([flat.matches[index] for index in kept], bool), [lines[index] for index in kept]
        if wanted or len(ladders) == 1:
            builder.add(flat, lines)
        problems += chunk.problems
        problems += [
            Problem(line, f"the {action.verb} event was not applied: only a live ladder takes operator events")
            for line, action, _ in chunk.actions
            if wanted in (None, action.ladder)
        ]
        advance(chunk.bytes_read)
    if ladders and (wanted not in ladders if wanted else len(ladders) > 1):
        listed = ", ".join(map(repr, sorted(ladders)[:20])) + (", ..." if len(ladders) > 20 else "")
        raise Refusal(f"choose one of the file's ladders with --ladder: {listed}")
    return replace(builder.finish(model), ladder=wanted or min(ladders, default=None)), problems
