"""`upsilon dead-letters`."""

import base64
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

import click

from upsilon.answers import DeadLetter
from upsilon.cli.connecting import connect, settings_options
from upsilon.cli.output import json_option, note, print_json, print_table
from upsilon.cli.times import shown
from upsilon.client import Client
from upsilon.decoding import decode_matches
from upsilon.errors import Refusal, Unavailable
from upsilon.settings import Settings

_ALL = 5000  # that Redis keeps
_SCREENFUL = 50


@click.command("dead-letters")
@click.option("--ladder", metavar="NAME", help="Only those meant for this ladder.")
@click.option("--reason", metavar="WORD", help="Only those refused for this reason, such as conflict.")
@click.option(
    "--limit", type=click.IntRange(1, _ALL), help=f"The latest so many.  [default: all; {_SCREENFUL} in a list]"
)
@click.option("--write", "out", type=click.File("wb"), metavar="FILE", help="Write the events, to mend and publish.")
@click.option("--resend", is_flag=True, help="Send the matches again as they are, once the cause is gone.")
@json_option
@settings_options("http")
def dead_letters(
    settings: Settings,
    ladder: str | None,
    reason: str | None,
    limit: int | None,
    out: IO[bytes] | None,
    resend: bool,
    as_json: bool,
) -> None:
    """List the events that were refused, newest first, each with its reason and its place in the topic."""
    limit = limit or (_ALL if out or resend else _SCREENFUL)
    with connect(settings) as client:
        letters = [it for it in client.dead_letters(ladder, _ALL if reason else limit) if reason in (None, it.reason)]
        letters = letters[:limit]
        if out:
            payloads = _payloads(letters)
            out.write(b"".join(b" ".join(payload.splitlines()) + b"\n" for payload in payloads))
            note(f"Events written, oldest first: {len(payloads):,}. Mend them, then send them with `upsilon publish`.")
        elif resend:
            _resend(client, _payloads(letters), as_json)
        elif as_json:
            print_json(letters)
        elif not letters:
            note("There are no dead letters.")
        else:
            rows = ([shown(it.at), it.ladder, f"{it.partition}:{it.offset}", it.reason, it.detail] for it in letters)
            print_table({"when": "", "ladder": "", "place": "", "reason": "", "detail": ""}, rows)


def _payloads(letters: Sequence[DeadLetter]) -> list[bytes]:
    """Oldest first, and each once."""
    if cut := sum(letter.truncated for letter in letters):
        note(f"Left out as too long for Redis to keep whole: {cut:,}. Read them from the topic, at their places.")
    whole = [letter for letter in reversed(letters) if not letter.truncated]
    payloads = (it.payload.encode() if it.payload else base64.b64decode(it.payload_base64 or "") for it in whole)
    return list(dict.fromkeys(filter(None, payloads)))


def _resend(client: Client, payloads: Sequence[bytes], as_json: bool) -> None:
    """Never an operator's action: the server would sign what it had refused as unsigned."""
    ladders, values = [], []
    for payload in payloads:
        with suppress(Refusal):
            ladders.append(decode_matches([payload])[0].ladder)
            values.append(payload)
    if left := len(payloads) - len(values):
        note(f"Left out as not being matches: {left:,}. Use --write, and mend them.")
    result = client.wait(client.send(ladders, values), 600)
    if not result.done:
        raise Unavailable("the matches are on the topic, but no worker has rated them yet")
    if as_json:
        print_json(result)
    else:
        click.echo(f"Rated {result.rated:,}; duplicates {result.duplicates:,}; refused again {result.rejected:,}.")
