"""`upsilon ladder` and `upsilon template`."""

from collections.abc import Sequence
from typing import Any

import click
import msgspec

from upsilon.cli.acting import Operator, action_options
from upsilon.cli.output import note, plain, print_json, print_table
from upsilon.cli.policies import policy_options
from upsilon.cli.times import shown
from upsilon.encoding import dumps
from upsilon.errors import NotFound, Refusal
from upsilon.rules import Rules

_ACTIONS_SHOWN = 10


@click.command()
@click.argument("name", required=False)
@click.option("--promote", metavar="MODEL", help="Publish one of the ladder's tracks; the old one becomes a shadow.")
@click.option("--drop-shadow", "dropped", multiple=True, metavar="MODEL", help="Stop running a shadow.")
@click.option(
    "--fill/--no-fill",
    default=False,
    help="A new model rates the whole history first.  [default: it starts from today's ratings]",
)
@click.option("--create", is_flag=True, help="Create the ladder, even with no setting given.")
@policy_options
@action_options
def ladder(
    operator: Operator,
    name: str | None,
    promote: str | None,
    dropped: Sequence[str],
    fill: bool,
    create: bool,
    changes: dict[str, Any],
) -> None:
    """List the ladders, or show the one called NAME. With settings, change it, or create it."""
    is_change = changes or promote or dropped or create
    if (is_change and not name) or (fill and not is_change):
        raise click.UsageError("name the ladder and what to change, as in: upsilon ladder chess --model elo:k=24")
    if promote and "model" in changes:
        raise click.UsageError("choose one of --model and --promote")
    if not name:
        _list_ladders(operator)
    elif not is_change:
        _show(operator, name)
    else:
        if changes.get("shadows") or promote or dropped:
            changes |= _tracks(operator, name, changes.get("shadows"), promote, dropped)
        operator.act(name, "configure", settings=changes, fill=fill)


def _tracks(
    operator: Operator, name: str, added: Sequence[str] | None, promote: str | None, dropped: Sequence[str]
) -> dict[str, Any]:
    try:
        rules = operator.client.ladder(name).settings
    except NotFound:
        if promote or dropped:
            raise
        return {}
    gone = [_track_called(text, rules.shadows, "shadow") for text in dropped]
    shadows = [*(spec for spec in rules.shadows if spec not in gone and added != ()), *(added or ())]
    if not promote:
        return {"shadows": shadows}
    return {"model": _track_called(promote, rules.tracks, "track"), "shadows": [*shadows, rules.model]}


def _track_called(text: str, specs: Sequence[str], what: str) -> str:
    """A model's name alone will do where only one track has it."""
    from upsilon.models import parse_model

    if (spec := parse_model(text).spec) in specs:
        return spec
    if len(found := [spec for spec in specs if spec.partition(":")[0] == text]) == 1:
        return found[0]
    raise Refusal(f"{text!r} is not one {what} of the ladder, which has {', '.join(specs) or 'none'}")


def _list_ladders(operator: Operator) -> None:
    ladders = operator.client.ladders()
    if operator.as_json:
        print_json(ladders)
    elif not ladders:
        note("There is no ladder yet; send some matches with `upsilon publish`.")
    else:
        columns = {"ladder": "", "model": ""} | dict.fromkeys(["players", "matches", "duplicates", "rejected"], ",d")
        rows = (
            [it.ladder, it.settings.model, it.players, it.matches, it.duplicates, it.rejected, shown(it.last_played)]
            for it in ladders
        )
        print_table(columns | {"last played": ""}, rows)


def _show(operator: Operator, name: str) -> None:
    client = operator.client
    info, tracks, actions = client.ladder(name), client.calibration(name).tracks, client.actions(name)
    if operator.as_json:
        print_json(msgspec.structs.asdict(info) | {"tracks": tracks, "actions": actions})
        return
    click.echo(plain(f"{name}, season {info.season}. Players: {info.players:,}. Matches: {info.matches:,}"))
    click.echo(f"On the leaderboard {info.ranked:,}; duplicates {info.duplicates:,}; rejected {info.rejected:,}\n")
    rows = []
    for track in tracks:
        role = ", ".join(["published"] * track.published + ["forecaster"] * track.forecaster) or "shadow"
        it = track.calibration
        rows.append([track.model, role, it.matches, it.log_loss, it.recent_log_loss, it.brier, it.ece, it.z])
    scores = dict.fromkeys(["log loss", "lately", "Brier", "ECE"], ".4f")
    print_table({"model": "", "role": "", "scored": ",d"} | scores | {"z": "+.1f"}, rows)
    defaults = msgspec.to_builtins(Rules())
    if policies := [
        (setting.replace("_", "-"), dumps(value).decode())
        for setting, value in msgspec.to_builtins(info.settings).items()
        if value != defaults[setting] and setting not in ("model", "forecaster", "shadows")
    ]:
        click.echo()
        print_table({"setting": "", "value": ""}, policies)
    if actions:
        click.echo()
        latest = ([shown(it.at), it.type, it.moved, it.reason] for it in actions[:_ACTIONS_SHOWN])
        print_table({"when": "", "action": "", "moved": ",d", "reason": ""}, latest)


@click.command()
@click.argument("pattern", required=False)
@click.option("--create/--no-create", default=None, help="Whether a match may create such a ladder.  [default: it may]")
@click.option("--remove", is_flag=True, help="Remove the template.")
@policy_options
@action_options
def template(
    operator: Operator, pattern: str | None, create: bool | None, remove: bool, changes: dict[str, Any]
) -> None:
    """List the templates, or say how new ladders start whose names fit PATTERN, in which * and ? are wild.

    It replaces any template of that pattern. The longest pattern that fits a name is used.
    """
    if changes or remove or create is not None:
        if not pattern:
            raise click.UsageError("give the pattern, as in: upsilon template 'ranked-*' --floor 100")
        operator.act(pattern, "template", settings=changes, create=create is not False, remove=remove)
        return
    templates = [it for it in operator.client.templates() if pattern in (None, it.pattern)]
    if operator.as_json:
        print_json(templates)
    else:
        rows = (
            [it.pattern, "a match" if it.create else "an operator", dumps(it.settings).decode()] for it in templates
        )
        print_table({"pattern": "", "created by": "", "settings": ""}, rows)
