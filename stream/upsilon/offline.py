"""From matches in a file, a data frame or dicts to the history that every study starts from."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from upsilon.analysis.history import History, HistoryBuilder
from upsilon.errors import Refusal
from upsilon.events import flatten
from upsilon.files import Problem, ReadOptions, read_matches
from upsilon.files.opening import FilePath


def read_history(
    path: FilePath, options: ReadOptions, model: str | None = None, advance: Callable[[int], None] = lambda _size: None
) -> tuple[History, list[Problem]]:
    """The matches of the file's one ladder, or of `options.ladder`, and every row that is left out with its cause."""
    builder, problems, ladders = HistoryBuilder(), [], Counter[str]()
    for chunk in read_matches(path, replace(options, keep_ladders=True)):
        flat, lines, named = chunk.flat, chunk.lines, [match.ladder for match in chunk.matches]
        ladders.update(named)
        if options.ladder and named.count(options.ladder) < len(named):
            kept = [index for index, ladder in enumerate(named) if ladder == options.ladder]
            flat, lines = flatten([flat.matches[index] for index in kept], bool), [lines[index] for index in kept]
        builder.add(flat, lines)
        problems += chunk.problems
        problems += [
            Problem(line, f"the {action.verb} event was not applied: only a live ladder takes operator events")
            for line, action, _ in chunk.actions
            if options.ladder in (None, action.ladder)
        ]
        advance(chunk.bytes_read)
    if ladders and (options.ladder not in ladders if options.ladder else len(ladders) > 1):
        listed = ", ".join(f"{name!r} ({count:,})" for name, count in ladders.most_common(10))
        raise Refusal(f"choose one of the file's {len(ladders):,} ladders with --ladder: {listed}")
    history = builder.finish(model)
    return history, sorted(problems + [Problem(line, str(refusal)) for line, refusal in history.refused])
