"""What `fit`, `simulate` and `tournament` share."""

from pathlib import Path

import click

from upsilon.cli.output import plain

WINS = click.Choice(["logistic", "normal", "cauchy", "laplace"])
_PICTURES = (".png", ".svg", ".pdf")

seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**63 - 1),
    default=0,
    show_default=True,
    metavar="N",
    help="Of the random numbers.",
)


def _picture(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    """Checked before the work starts, so that a slip does not waste it."""
    if path and path.suffix.lower() not in _PICTURES:
        raise click.BadParameter(f"a picture's name ends in one of {', '.join(_PICTURES)}")
    if path and not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {str(path.parent)!r}")
    return path


plot_option = click.option(
    "--plot", type=click.Path(dir_okay=False, path_type=Path), callback=_picture, help="Draw a PNG, SVG or PDF."
)


def say(line: str = "") -> None:
    """A sentence that is part of the result."""
    click.echo(plain(line))


class DefaultGroup(click.Group):
    """Its first command need not be named."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = args and args[0] in (*self.commands, *ctx.help_option_names)
        return super().parse_args(ctx, args if named else [next(iter(self.commands)), *args])

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        name, command = next(iter(self.commands.items()))
        with formatter.section(f"Options of {name}, which is the default command"):
            formatter.write_dl([row for option in command.params if (row := option.get_help_record(ctx))])
