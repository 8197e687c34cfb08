"""A ladder's settings as flags."""

from collections.abc import Sequence
from functools import wraps
from typing import Any

import click
import msgspec

from upsilon.cli.connecting import Command
from upsilon.rules import Rules


def _named_numbers(_context: click.Context, _option: click.Parameter, texts: Sequence[str]) -> dict[str, float] | None:
    try:
        return {name: float(number) for name, number in (text.rsplit("=", 1) for text in texts)} or None
    except ValueError:
        raise click.BadParameter("write a name, = and a number") from None


def _one(kind: type, metavar: str, help: str) -> dict[str, Any]:
    return {"type": kind, "metavar": metavar, "help": help}


def _many(metavar: str, help: str) -> dict[str, Any]:
    return {"multiple": True, "callback": _named_numbers, "metavar": metavar, "help": f"{help} Repeat it for each."}


_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "model": ("--model", _one(str, "MODEL", "The published model, as in elo:k=24,home=60.")),
    "forecaster": ("--forecaster", _one(str, "MODEL", "The model that predict and matchmaking use.")),
    "shadows": ("--shadow", {"multiple": True, "metavar": "MODEL", "help": "Add a model that is only scored."}),
    "start": ("--start", _one(float, "RATING", "A newcomer's rating, while the ladder has no players.")),
    "provisional_matches": ("--provisional-matches", _one(int, "COUNT", "A rating is provisional for so many.")),
    "provisional_factor": ("--provisional-factor", _one(float, "FACTOR", "Multiplies a provisional player's K.")),
    "kind_factors": ("--kind-factor", _many("KIND=FACTOR", "Multiplies K in matches of a kind.")),
    "floor": ("--floor", _one(float, "RATING", "No loss takes a player below this.")),
    "decay_after_days": ("--decay-after-days", _one(float, "DAYS", "Idle players start to lose points.")),
    "decay_per_day": ("--decay-per-day", _one(float, "POINTS", "What they lose each day.")),
    "decay_to": ("--decay-to", _one(float, "RATING", "Where decay stops.  [default: the start]")),
    "board_min_matches": ("--board-min-matches", _one(int, "COUNT", "Matches needed to be on the leaderboard.")),
    "board_idle_days": ("--board-idle-days", _one(float, "DAYS", "Idle players leave the leaderboard.")),
    "tiers": ("--tier", _many("NAME=RATING", "A tier and its lowest rating.")),
    "leavers_lose": ("--leavers-lose/--leavers-share", {"default": None, "help": "A full loss, or the team's result."}),
    "leaver_relief": ("--leaver-relief", _one(float, "SHARE", "The share of a loss spared a leaver's team-mates.")),
    "fixed": ("--fixed", _many("PATTERN=RATING", "Bots or guests, as in 'bot-*=1200'.")),
    "keep_matches": ("--keep-matches", _one(int, "COUNT", "Retention: older matches and their ids are dropped.")),
}


def policy_options(command: Command) -> Command:
    """Adds a flag for each setting, and passes the command those given as `changes`."""

    @wraps(command)
    def with_changes(*, unset: Sequence[str], **named: Any) -> None:
        defaults, given = msgspec.to_builtins(Rules()), {name: named.pop(name) for name in _FLAGS}
        changes = {name: defaults[name] for name in (text.replace("-", "_") for text in unset)}
        command(changes=changes | {name: it for name, it in given.items() if it not in (None, ())}, **named)

    choices = click.Choice([name.replace("_", "-") for name in _FLAGS])
    help = "Put a setting back to its default, as in --unset floor."
    click.option("--unset", type=choices, multiple=True, metavar="SETTING", help=help)(with_changes)
    for name, (flag, details) in reversed(_FLAGS.items()):
        click.option(flag, name, **details)(with_changes)
    return with_changes
