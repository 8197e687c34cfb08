"""The options and reports of every command that reads a file of matches."""

import gc
from collections.abc import Callable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from upsilon.cli.output import note, progress
from upsilon.errors import Refusal

if TYPE_CHECKING:
    from upsilon.analysis.history import History
    from upsilon.events import Match
    from upsilon.files import Problem, ReadOptions

Command = Callable[..., Any]
FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)
_LOOKALIKES_SHOWN = 20

skip_option = click.option("--skip-bad-rows", is_flag=True, help="Go on without the rows that cannot be read.")


def _columns(_context: click.Context, _option: click.Parameter, values: Sequence[str]) -> dict[str, str]:
    if wrong := [value for value in values if "=" not in value]:
        raise click.BadParameter(f"{wrong[0]!r} is not ROLE=HEADING, as in winner=Champion")
    return dict(value.split("=", 1) for value in values)


_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "ladder": ("--ladder", {"metavar": "NAME", "help": "The ladder.  [default: the file's own, or its name]"}),
    "columns": (
        "--column",
        {
            "metavar": "ROLE=HEADING",
            "multiple": True,
            "callback": _columns,
            "help": "Name a table's column, as in winner=Champion. With no heading, the role goes unused.",
        },
    ),
    "dates": ("--dates", {"metavar": "HOW", "help": "day-first, month-first, or a format such as %d.%m.%Y."}),
    "decimal": ("--decimal", {"type": click.Choice([".", ","]), "help": "The decimal mark, where it is in doubt."}),
    "team_separator": ("--team-separator", {"metavar": "TEXT", "help": "What parts the players in one cell."}),
    "lower_wins": ("--lower-wins", {"is_flag": True, "help": "In a table, the lower score wins, as in golf."}),
    "sheet": ("--sheet", {"metavar": "NAME", "help": "The sheet of a workbook."}),
    "encoding": ("--encoding", {"default": "utf-8", "metavar": "NAME", "help": "Such as cp1252.  [default: utf-8]"}),
    "source": ("--source", {"metavar": "NAME", "help": "Where rows with neither id nor date come from."}),
}


def some_file_options(*names: str) -> Callable[[Command], Command]:
    """Adds these flags that say how to read a file, and passes them to the command as one argument, `options`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_options(*arguments: Any, **named: Any) -> Any:
            from upsilon.files import ReadOptions

            options = ReadOptions(**{name: named.pop(name) for name in names})
            return command(*arguments, options=options, **named)

        for name in reversed(names):
            flag, settings = _OPTIONS[name]
            click.option(flag, name, **settings)(with_options)
        return with_options

    return decorate


file_options = some_file_options(*_OPTIONS)


def report_problems(path: str, problems: Sequence["Problem"]) -> None:
    for problem in problems:
        note(f"{path}, {problem}" + (f": {problem.text[:200]}" if problem.text else ""))


def report_lookalikes(names: Sequence[str]) -> None:
    from upsilon.files.lookalikes import lookalikes

    groups = lookalikes(names)
    for group in groups[:_LOOKALIKES_SHOWN]:
        note(f"Rated apart, though nearly the same name: {', '.join(map(repr, group[:10]))}")
    if len(groups) > _LOOKALIKES_SHOWN:
        note(f"There are {len(groups) - _LOOKALIKES_SHOWN:,} more such groups of names.")


def players_in(matches: Sequence["Match"]) -> list[str]:
    return list(dict.fromkeys(str(name) for match in matches for team in match.teams for name in team))


def read_all(paths: Sequence[str], options: "ReadOptions") -> list["Match"]:
    """The matches of files that must hold nothing else, and no bad row."""
    from upsilon.files import Problem, read_matches

    matches: list[Match] = []
    for path in paths:
        problems: list[Problem] = []
        for chunk in read_matches(path, options):
            matches += chunk.matches
            problems += [*chunk.problems, *(Problem(it.line, "it is an action, not a match") for it in chunk.actions)]
        report_problems(path, problems)
        if problems:
            raise Refusal(f"rows that cannot be used: {len(problems):,}. Nothing was sent")
    if not matches:
        raise Refusal(f"there are no matches in {', '.join(paths)}")
    report_lookalikes(players_in(matches))
    return matches


def load_history(path: str, options: "ReadOptions", skip_bad_rows: bool = False, model: str | None = None) -> "History":
    """Reports each row left out, and then refuses unless `skip_bad_rows`. Weights too heavy for `model` are bad."""
    from upsilon.files import size_of
    from upsilon.offline import read_history

    with progress("Reading", size_of(path)) as advance:
        history, problems = read_history(path, options, model, advance, may_fork=True)
    gc.freeze()  # Numba's many objects last as long as the command, and searching them would slow its end
    report_problems(path, problems)
    if problems and not skip_bad_rows:
        raise Refusal(f"rows that cannot be used: {len(problems):,}. Mend them, or go on with --skip-bad-rows")
    if history.duplicates:
        note(f"Second copies of a match, counted once: {history.duplicates:,}")
    if not len(history):
        raise Refusal(f"{path} holds no matches")
    return history
