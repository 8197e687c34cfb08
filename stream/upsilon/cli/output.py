"""Tables, JSON and progress on the terminal. Results go to standard output and all else to standard error."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from upsilon.encoding import dumps

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")

# Text from users must not reach the terminal as commands.
_CONTROLS = {code: f"\\x{code:02x}" for code in [*range(32), *range(127, 160)]}


def plain(text: str) -> str:
    return text.translate(_CONTROLS)


def print_json(value: Any) -> None:
    click.echo(dumps(value))


def note(message: str) -> None:
    click.echo(plain(message), err=True)


def print_table(columns: dict[str, str], rows: Iterable[Sequence[Any]]) -> None:
    """`columns` maps each heading to a format, such as ",.1f". Columns with the format "" are text, set left."""
    from rich.cells import cell_len

    formats = list(columns.values())
    cells = [list(columns)]
    cells += [
        ["" if value is None else plain(format(value, how)) for value, how in zip(row, formats, strict=True)]
        for row in rows
    ]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def line(row: list[str]) -> str:
        pads = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        return "  ".join(
            pad + cell if how else cell + pad for cell, pad, how in zip(row, pads, formats, strict=True)
        ).rstrip()

    click.echo("\n".join([click.style(line(cells[0]), bold=True), *map(line, cells[1:])]))


@contextmanager
def progress(label: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the amount of work just done. Shown only on a terminal."""
    if not click.get_text_stream("stderr").isatty():
        yield lambda _amount: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(plain(label)), total=total)
        yield lambda amount: bar.advance(task, amount)
