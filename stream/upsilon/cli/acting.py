"""What the commands of operators' actions share: their options, sending, and the report."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any

import click

from upsilon.answers import Outcome
from upsilon.cli.connecting import Command, connect, settings_options
from upsilon.cli.output import json_option, note, plain, print_json, print_table
from upsilon.client import Client
from upsilon.encoding import dumps
from upsilon.errors import Unavailable
from upsilon.events import MAX_EVENT_BYTES
from upsilon.settings import Settings

_GLANCE_SECONDS = 10
_MOVES_SHOWN = 20
# The rest is room for the action's other fields, and for the server's longer spelling of numbers.
_PART_BYTES = MAX_EVENT_BYTES * 2 // 3

_OPTIONS: list[Callable[[Command], Command]] = [
    click.option("--reason", default="", metavar="TEXT", help="Kept with the action."),
    click.option("--dry-run", is_flag=True, help="Show who would move, and change nothing."),
    click.option(
        "--wait/--no-wait",
        default=None,
        help=f"Wait until it is applied, or fail.  [default: wait {_GLANCE_SECONDS} s, then leave it pending]",
    ),
    click.option("--timeout", type=click.FloatRange(0, 600), default=600, metavar="SECONDS", help="For --wait."),
    json_option,
]


@dataclass
class Operator:
    client: Client
    reason: str = ""
    dry_run: bool = False
    wait: bool | None = True
    timeout: float = 600
    as_json: bool = False

    def send(self, ladder: str, verb: str, **fields: Any) -> Outcome:
        insists = self.wait or self.dry_run
        outcome = self.client.act(
            ladder,
            verb,
            wait=insists or self.wait is None,
            timeout=self.timeout if insists else min(self.timeout, _GLANCE_SECONDS),
            reason=self.reason,
            dry_run=self.dry_run,
            **fields,
        )
        if insists and outcome.status == "pending":
            raise Unavailable(
                f"the {verb} is on the topic as {outcome.id}, but no worker has come to it in {self.timeout:g} s"
            )
        return outcome

    def act(self, ladder: str, verb: str, **fields: Any) -> Outcome:
        self.report(ladder, outcome := self.send(ladder, verb, **fields))
        return outcome

    def act_in_parts(self, ladder: str, verb: str, field: str, items: Sequence[Any]) -> None:
        """Each part is an action of its own, with its own report."""
        parts = list(in_parts(items))
        if len(parts) > 1:
            alone = " Each is tried on the ladder as it is now." if self.dry_run else ""
            note(f"Too large for one event, so it goes in {len(parts)} parts.{alone}")
        for part in parts:
            self.act(ladder, verb, **{field: part})

    def report(self, ladder: str, outcome: Outcome) -> None:
        if self.as_json:
            print_json(outcome)
            return
        if outcome.status == "pending":
            click.echo(plain(f"The {outcome.type} is on the topic as {outcome.id}; a worker will apply it in turn."))
            return
        if outcome.moves:
            moves = ([it.player or "(removed)", it.before, it.after, it.after - it.before] for it in outcome.moves)
            print_table({"player": "", "before": ".1f", "after": ".1f", "change": "+.1f"}, list(moves)[:_MOVES_SHOWN])
        counts = [f"matches {outcome.matches:,}"] if outcome.matches else []
        counts += [f"players {'who would move' if self.dry_run else 'moved'} {outcome.moved:,}"]
        opening = "Dry run of" if self.dry_run else "Applied"
        ending = "" if outcome.type == "template" else f": {', '.join(counts)}"
        click.echo(plain(f"{opening} {outcome.type} on {ladder}{ending}."))
        if outcome.unknown:
            named = ", ".join(map(repr, outcome.unknown[:_MOVES_SHOWN]))
            note(f"Ids with no match yet, void if one arrives: {len(outcome.unknown):,} ({named})")


def in_parts(items: Sequence[Any]) -> Iterator[list[Any]]:
    """Runs of items, each of which fits in one event."""
    part: list[Any] = []
    size = 0
    for item in items:
        length = len(dumps(item)) + 1
        if part and size + length > _PART_BYTES:
            yield part
            part, size = [], 0
        part.append(item)
        size += length
    if part:
        yield part


def action_options(command: Command) -> Command:
    """Adds the options of every action, and passes the command `operator`."""

    @wraps(command)
    def with_operator(*, settings: Settings, **named: Any) -> None:
        given = {name: named.pop(name) for name in ("reason", "dry_run", "wait", "timeout", "as_json")}
        with connect(settings) as client:
            command(operator=Operator(client, **given), **named)

    decorated = settings_options("http")(with_operator)
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
