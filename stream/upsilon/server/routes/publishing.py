"""Taking matches in."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated

import msgspec
from msgspec import Meta

from upsilon.answers import Placed, Published
from upsilon.decoding import decode_matches, refusal_of_match
from upsilon.errors import Refusal, check_limit
from upsilon.events import MAX_LADDERS, Match, anybody, check_ladder_name, ladders_of, nobody, sift
from upsilon.ladder.policies import Policies
from upsilon.server.route import Query, Reply, decode_body, route
from upsilon.server.routes.history import history_of
from upsilon.server.services import Services
from upsilon.store.waiting import settle

MAX_MATCHES_POSTED = 50_000
_MOST_CHANGES = 2000
_AT_ONCE = 1000  # matches checked between turns of the event loop
Seconds = Annotated[float, Meta(ge=0, le=600, description="How long to wait before answering 202.")]


class PublishQuery(Query):
    wait: Annotated[bool, Meta(description="Answer when the matches have been rated, with what became of them.")] = (
        False
    )
    timeout: Seconds = 30.0
    strict: Annotated[bool, Meta(description="False leaves a repeated player to the worker, as a dead letter.")] = True


@route("POST", "/v1/matches", "publish", body=Match | list[Match], answer=Published)
async def publish_matches(services: Services, query: PublishQuery, body: bytes) -> Reply:
    """Puts a match, or a list of them, on the topic. If one is bad, none is taken.

    With `wait`, the answer has the changes too, unless the matches hold more than 2,000 players in all.
    """
    is_list = body.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"[")
    values = decode_body(body, list[msgspec.Raw]) if is_list else [body]
    check_limit(len(values), MAX_MATCHES_POSTED, "matches")
    ladders: list[str] = []
    matches: list[Match] = []  # kept only for their changes: they are much cheaper to free while still in the cache
    for start in range(0, len(values), _AT_ONCE):
        checked = await _checked(services, values[start : start + _AT_ONCE], start if is_list else None, query.strict)
        ladders += ladders_of(checked)
        matches += checked if query.wait else ()
        if len(values) > _AT_ONCE:
            await asyncio.sleep(0)
    placed = await services.publisher.publish(ladders, values) if values else []
    if not query.wait:
        return Reply(Published(len(values), placed), 202)
    result = await settle(services.store, placed, query.timeout)
    if (
        result.done
        and len(matches) <= _MOST_CHANGES
        and sum(len(team) for it in matches for team in it.teams) <= _MOST_CHANGES
    ):
        await _add_changes(services, result, matches)
    return Reply(result, 200 if result.done else 202)


async def _checked(services: Services, values: list[bytes], first: int | None, strict: bool) -> list[Match]:
    matches = decode_matches(values, first)
    for index, refusal in sorted(sift(matches, nobody if strict else anybody)[1].items()):
        if refusal.reason == "repeated_player":
            head = (await services.views.reader(matches[index].ladder).stored()).head
            if head and not sift([matches[index]], Policies(head.rules).is_fixed)[1]:
                continue
        raise refusal_of_match(refusal, index, first)
    return matches


async def _add_changes(services: Services, result: Published, matches: Sequence[Match]) -> None:
    """A duplicate gets the changes that it made the first time, so a retry learns what a lost answer held."""
    ids = defaultdict(list)
    for match in matches if result.rated or result.duplicates else ():
        ids[match.ladder].append(str(match.id))
    for ladder, own in ids.items():
        if (await services.views.reader(ladder).stored()).head if result.rejected else True:
            result.changes += await (await history_of(services, ladder)).changes_of(own)


class Receipt(msgspec.Struct, forbid_unknown_fields=True):
    placed: Annotated[list[Placed], Meta(max_length=10_000)]
    timeout: Seconds = 30.0


@route("POST", "/v1/receipts", "publish", answer=Published)
async def wait_for_matches(services: Services, body: Receipt) -> Reply:
    """Waits for events published earlier, and says what became of them."""
    if sum(len(place.ladders) for place in body.placed) > 4 * MAX_LADDERS:
        raise Refusal(f"the receipt names more than {4 * MAX_LADDERS:,} ladders", "too_large")
    for ladder in {ladder for place in body.placed for ladder in place.ladders}:
        check_ladder_name(ladder)
    result = await settle(services.store, body.placed, body.timeout)
    return Reply(result, 200 if result.done else 202)
