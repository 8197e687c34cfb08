"""Ladders as wholes: their counts, calibration, audit and dead letters."""

import math
from array import array
from typing import Annotated

from msgspec import Meta

from upsilon import answers
from upsilon.calibration import summarise
from upsilon.models.common.table import MICRO
from upsilon.server.route import LADDER, Query, route
from upsilon.server.services import Services
from upsilon.store.keys import Key, strays_name
from upsilon.store.letters import LETTERS_KEPT, unpack_letter
from upsilon.store.reader import Reader
from upsilon.store.registry import partitions
from upsilon.store.stored import Stored, read_ladders


def _info(name: str, stored: Stored) -> answers.LadderInfo:
    head = stored.head
    assert head
    books = {cause: points / MICRO for cause, points in head.books.items() if points}
    latest = head.recent_times[1] if math.isfinite(head.recent_times[1]) else None
    counts = head.matches, head.players, head.ranked, stored.duplicates, stored.rejected
    return answers.LadderInfo(name, *counts, head.season, latest, books, head.rules)


async def _strays(services: Services) -> dict[str, Stored]:
    store = services.store
    return {
        strays_name(number): await Stored.read(store, store.keyspace.strays(number))
        for number in await partitions(store)
    }


@route("GET", "/v1/ladders")
async def list_ladders(services: Services) -> answers.Ladders:
    """Every ladder, by name."""
    return answers.Ladders(
        [_info(name, stored) for name, stored in (await read_ladders(services.store)).items() if stored.head]
    )


@route("GET", LADDER)
async def get_ladder(services: Services, ladder: str) -> answers.LadderInfo:
    """A ladder's counts, books and settings."""
    return _info(ladder, await services.stored(ladder))


@route("GET", LADDER + "/calibration")
async def get_calibration(services: Services, ladder: str) -> answers.Calibrations:
    """How well each of the ladder's models has forecast its matches."""
    head = (await services.views.look_up(ladder, [])).head
    rules = head.rules
    tracks = [
        answers.Track(model, model == rules.model, model == rules.forecaster, summarise(array("d", sums)))
        for model, (_, sums) in head.tracks.items()
    ]
    own = next(track.calibration for track in tracks if track.forecaster)
    return answers.Calibrations(rules.forecaster, own.matches, own.log_loss, own.brier, own.ece, own.z, tracks)


class AuditQuery(Query):
    fresh: Annotated[bool, Meta(description="False takes the last background audit, if there has been one.")] = True


@route("GET", LADDER + "/audit")
async def get_audit(services: Services, ladder: str, query: AuditQuery) -> answers.Audit:
    """Adds up the stored ratings, and holds them against the books and the leaderboard."""
    services.views.reader(ladder)  # refuses a name that could be no ladder's
    auditor = services.monitor.auditor
    return (not query.fresh and auditor.audits.get(ladder)) or await auditor.audit(ladder)


@route("GET", "/v1/status")
async def get_status(services: Services) -> answers.Status:
    """Totals over all ladders, the lag, and each ladder's last audit."""
    ladders = (await read_ladders(services.store)).values()
    heads = [stored.head for stored in ladders if stored.head]
    rejected = sum(stored.rejected for stored in [*ladders, *(await _strays(services)).values()])
    matches, monitor = sum(head.matches for head in heads), services.monitor
    return answers.Status(len(heads), matches, rejected, await monitor.lag(), list(monitor.auditor.audits.values()))


class LettersQuery(Query):
    ladder: str | None = None
    limit: Annotated[int, Meta(ge=1, le=LETTERS_KEPT)] = 50


@route("GET", "/v1/dead-letters")
async def list_dead_letters(services: Services, query: LettersQuery) -> answers.DeadLetters:
    """The latest refused events, newest first. The dead-letter topic has them all."""
    store = services.store
    lanes = (
        {query.ladder: await services.views.reader(query.ladder).stored()}
        if query.ladder
        else await read_ladders(store)
    )
    letters: list[answers.DeadLetter] = []
    for name, stored in (lanes | await _strays(services)).items():
        if stored.letters:
            count = query.limit if name == query.ladder or not query.ladder else LETTERS_KEPT
            lines = await Reader(store, store.keyspace.lane(name)).latest_lines(Key.DEAD_LETTERS, None, count)
            found = map(unpack_letter, [line.packed for line in lines])
            letters += [letter for letter in found if query.ladder in (None, letter.ladder)]
            letters = sorted(letters, key=lambda letter: (letter.at or 0, letter.offset), reverse=True)[: query.limit]
    return answers.DeadLetters(letters)
