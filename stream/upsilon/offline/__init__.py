"""From matches in a file, a data frame or dicts to the history that every study starts from."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from upsilon.errors import Refusal
from upsilon.files import Problem, ReadOptions, read_matches
from upsilon.files.chunks import Checker
from upsilon.files.forking import forked
from upsilon.files.matches import MatchTable, check_all, default_ladder, open_matches
from upsilon.files.sources import Source, is_long_json
from upsilon.models import parse_model
from upsilon.offline.parts import Part, parts_of

if TYPE_CHECKING:
    from upsilon.analysis.history import History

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
    may_fork: bool = False,
) -> tuple["History", list[Problem]]:
    """The matches of the source's one ladder, or of `options.ladder`, and every row left out with its cause."""
    options = replace(options, keep_ladders=True)
    if may_fork and is_long_json(source, options):
        with forked(parts_of(read_matches(source, options), options.ladder)) as parts:
            _check_model(model)
            history, problems = _gather(parts, options.ladder, model, advance)
    else:
        _check_model(model)
        history, problems = _read_here(source, options, model, advance)
    return history, sorted(problems + [Problem(line, str(refusal)) for line, refusal in history.refused])


def _check_model(model: str | None) -> None:
    """So that a slip in it is told before a long read. This loads Numba."""
    if model:
        parse_model(model)


def _read_here(
    source: Source, options: ReadOptions, model: str | None, advance: Callable[[int], None]
) -> tuple["History", list[Problem]]:
    def new_checker() -> Checker:
        return Checker(options, default_ladder(source) or _UNNAMED)

    opened = open_matches(source, options)
    if isinstance(opened, MatchTable):
        from upsilon.offline.columns import history_of_sheet

        if quick := history_of_sheet(opened.sheet, new_checker, options.ladder, model):
            return quick[0], quick[1] + opened.problems
    return _gather(parts_of(check_all(opened, new_checker()), options.ladder), options.ladder, model, advance)


def _gather(
    parts: Iterable[Part], wanted: str | None, model: str | None, advance: Callable[[int], None]
) -> tuple["History", list[Problem]]:
    from upsilon.analysis.history import HistoryBuilder  # Numba loads only now, while the parts are being read

    builder, ladders, problems = HistoryBuilder(), set[str](), list[Problem]()
    for part in parts:
        ladders |= part.ladders
        if wanted or len(ladders) == 1:
            builder.add(part.listing, part.lines)
        problems += part.problems
        advance(part.bytes_read)
    if ladders and (wanted not in ladders if wanted else len(ladders) > 1):
        listed = ", ".join(map(repr, sorted(ladders)[:20])) + (", ..." if len(ladders) > 20 else "")
        raise Refusal(f"choose one of the file's ladders with --ladder: {listed}")
    return replace(builder.finish(model), ladder=wanted or min(ladders, default=None)), problems
