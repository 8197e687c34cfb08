"""`upsilon publish --sync`: making a ladder's matches those of a file, in the file's order."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import click
import msgspec

from upsilon.cli.acting import Operator, in_parts
from upsilon.cli.differences import Move, is_same, moves_between
from upsilon.cli.output import note, plain, print_json
from upsilon.client import Client
from upsilon.errors import NotFound, Refusal, Unavailable
from upsilon.events import Match

_REASON = "publish --sync"


class Synced(msgspec.Struct):
    """`differing` counts the players whose rating is not what `upsilon rate` gives; null after a dry run."""

    ladder: str
    added: int
    corrected: int
    voided: int
    moved: int = 0
    rejected: int = 0
    differing: int | None = None


@dataclass
class _Ledger:
    counting: dict[str, Match] = field(default_factory=dict)  # in the order in which they are rated
    void: set[str] = field(default_factory=set)
    erased: set[str] = field(default_factory=set)  # these count, but can be neither read nor corrected

    @classmethod
    def read(cls, client: Client, ladder: str) -> "_Ledger":
        ledger = cls()
        after: int | None = 0
        with suppress(NotFound):
            while after is not None:
                page = client.match_page(ladder, after)
                if page.trimmed:
                    raise Refusal(f"{ladder!r} has forgotten its oldest matches, so a sync would rate them again")
                ledger.counting |= {event["id"]: msgspec.convert(event, Match) for event in page.matches}
                ledger.void.update(page.void)
                ledger.erased.update(page.erased)
                after = page.next
        return ledger


def sync(client: Client, matches: Sequence[Match], timeout: float, dry_run: bool, yes: bool, as_json: bool) -> None:
    by_ladder: defaultdict[str, dict[str, Match]] = defaultdict(dict)
    for match in matches:
        if not is_same(match, by_ladder[match.ladder].setdefault(str(match.id), match), timeless=True):
            raise Refusal(f"id {match.id!r} is used for two different results. Nothing was sent")
    operator = Operator(client, _REASON, timeout=min(timeout, 600))
    results = [_sync_ladder(operator, ladder, wanted, dry_run, yes) for ladder, wanted in by_ladder.items()]
    if as_json:
        print_json(results)
    for it in results:
        if not as_json:
            counts = f"{it.added:,} added, {it.corrected:,} corrected, {it.voided:,} voided, {it.moved:,} moved"
            verdict = " The ratings equal those of `upsilon rate`." if it.differing == 0 else ""
            click.echo(plain(f"{'Dry run on' if dry_run else 'Synced'} {it.ladder}: {counts}.{verdict}"))
        if it.differing:
            note(
                f"On {it.ladder}, {it.differing:,} ratings differ from those of `upsilon rate`, which knows nothing of "
                "policies, of operators' actions, or of matches that the ladder has rejected or has since been sent."
            )


def _sync_ladder(operator: Operator, ladder: str, wanted: dict[str, Match], dry_run: bool, yes: bool) -> Synced:
    """Each step leaves a sound ladder, so a sync that is cut short is finished by running it again."""
    client = operator.client
    ledger = _Ledger.read(client, ladder)
    counting, held = ledger.counting, [*ledger.counting, *ledger.erased]
    known = {*held, *ledger.void}
    new = [match for id, match in wanted.items() if id not in known]
    gone = [id for id in held if id not in wanted]
    changed = [
        it for id, it in wanted.items() if id in ledger.void or (id in counting and not is_same(it, counting[id]))
    ]
    result = Synced(ladder, len(new), len(changed), len(gone))
    if dry_run:
        result.moved = len(moves_between([*counting, *(str(match.id) for match in new)], list(wanted)))
        return result
    if len(gone) > len(held) / 2 and not yes:
        question = f"The file lacks {len(gone):,} of the {len(held):,} matches of {ladder}. Void them?"
        click.confirm(plain(question), abort=True, err=True)

    if new:
        if not (published := client.publish(new, wait=True, timeout=operator.timeout)).done:
            raise Unavailable("the new matches are on the topic, but no worker has rated them; sync again later")
        for letter in published.dead_letters:
            note(f"Rejected ({letter.reason}): {letter.detail}")
        result.added, result.rejected = published.rated or 0, published.rejected or 0
    for verb, items in (("void", gone), ("correct", changed)):
        for part in in_parts(items):
            operator.send(ladder, verb, matches=part)
    moves = moves_between(list(_Ledger.read(client, ladder).counting if new or changed else counting), list(wanted))
    _move(operator, ladder, wanted, moves)
    result.moved, result.differing = len(moves), _differing(client, ladder, list(wanted.values()))
    return result


def _move(operator: Operator, ladder: str, wanted: dict[str, Match], moves: list[Move]) -> None:
    for part in in_parts([(wanted[id], id, anchor) for id, anchor in moves]):
        before = {id: anchor for _, id, anchor in part}
        operator.send(ladder, "correct", matches=[match for match, _, _ in part], before=before)


def _differing(client: Client, ladder: str, matches: list[Match]) -> int:
    from upsilon.api import rate
    from upsilon.rules import Rules

    rules = client.ladder(ladder).settings
    events: list[dict[str, Any]] = msgspec.to_builtins(matches)
    rated = rate(events, rules.model, skip_bad_rows=True, keep_repeats=True)
    offline = {it["player"]: it["rating"] - Rules().start for it in rated}
    live = {it.player: it.rating - rules.start for it in client.everyone(ladder)}
    return sum(not abs(offline.get(name, 1e99) - live.get(name, -1e99)) < 5e-7 for name in offline | live)
