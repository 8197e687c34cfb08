"""The flags that describe a simulated league and the models that rate it."""

import runpy
from collections.abc import Callable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from upsilon.analysis.bounds import checked
from upsilon.analysis.simulation.settings import League
from upsilon.cli.laboratory import WINS, seed_option
from upsilon.errors import Refusal

if TYPE_CHECKING:
    from upsilon.models.common.model import Model

Command = Callable[..., Any]

_FLAGS: dict[str, tuple[str, Any, str]] = {
    "players": ("--players", int, "A round has one match for every two of them."),
    "spread": ("--spread", float, "The standard deviation of true strengths, in points."),
    "strengths": ("--strengths", click.Choice(["fixed", "ou", "jump", "cycle"]), "ou drifts (Ornstein–Uhlenbeck)."),
    "tau": ("--tau", float, "The rounds over which strengths change."),
    "win": ("--true-win", WINS, "The win function that decides results, whatever the model assumes."),
    "draws": ("--draws", float, "The chance that equals draw, up to 0.5."),
    "pairing": ("--pairing", click.Choice(["random", "closest"]), "closest goes by rating."),
    "pool": ("--pool", int, "Pair with the closest of this many drawn rivals, and not of everyone."),
    "warm_up": ("--warm-up", int, "Rounds played before measuring starts."),
    "rounds": ("--rounds", int, "Rounds measured."),
    "days": ("--days", float, "The days that a round takes, for models that age their players."),
    "runs": ("--runs", int, "Independent repeats, which are averaged."),
}


def league_options(**defaults: Any) -> Callable[[Command], Command]:
    """Adds the flags, and passes them to the command as one argument, `league`."""

    def add(command: Command) -> Command:
        @wraps(command)
        def with_league(**named: Any) -> Any:
            return command(league=checked(League(), **{name: named.pop(name) for name in [*_FLAGS, "seed"]}), **named)

        usual = League(**defaults)
        seed_option(with_league)
        for name, (flag, kind, words) in reversed(_FLAGS.items()):
            default = getattr(usual, name)
            click.option(flag, name, type=kind, default=default, show_default=True, help=words)(with_league)
        return with_league

    return add


def model_options(command: Command) -> Command:
    """Passes the command `models`: those named, or else Elo."""

    @click.option(
        "--model",
        "specs",
        metavar="M",
        multiple=True,
        help="Any model, or uncapped or constant with k and win. Repeat it to compare.  [default: elo]",
    )
    @click.option("--update", "own", metavar="FILE.py:NAME", multiple=True, help="Your own Υ, as a Python function.")
    @wraps(command)
    def with_models(specs: Sequence[str], own: Sequence[str], **named: Any) -> Any:
        from upsilon.analysis.simulation.updates import laboratory_model

        return command(models=[*map(laboratory_model, specs or ["elo"] * (not own)), *map(_own_update, own)], **named)

    return with_models


def _own_update(place: str) -> "Model":
    from upsilon.analysis.simulation.updates import OwnUpdate

    path, _, name = place.rpartition(":")
    if not path:
        raise Refusal(f"--update takes FILE.py:NAME, not {place!r}")
    try:
        function = runpy.run_path(path).get(name)
    except Exception as error:
        raise Refusal(f"{path} cannot be run: {type(error).__name__}: {error}") from None
    if not callable(function):
        raise Refusal(f"{path} has no function {name!r}")
    return OwnUpdate(function, name)
