"""Operators' actions, each put on the topic as an event."""

import asyncio
import inspect
import uuid
from typing import Annotated, Any, get_args

import msgspec
from msgspec import Meta

from upsilon import actions, answers
from upsilon.decoding import decode_event
from upsilon.encoding import dumps
from upsilon.errors import NotFound, Refusal
from upsilon.events import Id
from upsilon.ladder.policies import sound
from upsilon.pipeline.homes import home_partition
from upsilon.pipeline.templates import Templates
from upsilon.rules import Rules
from upsilon.server.route import LADDER, Query, Reply, decode_body, route
from upsilon.server.routes.publishing import Seconds
from upsilon.server.services import Services
from upsilon.signing import keyring
from upsilon.store.keys import strays_name
from upsilon.store.outcomes import all_outcomes, read_outcomes
from upsilon.store.stored import Stored
from upsilon.store.waiting import settle


class WaitQuery(Query):
    wait: Annotated[bool, Meta(description="False answers 202 as soon as the event is on the topic.")] = True
    timeout: Seconds = 60.0


async def _submit(services: Services, fields: dict[str, Any], query: WaitQuery) -> Reply:
    action = decode_event(dumps({"id": uuid.uuid4().hex} | fields))
    assert isinstance(action, actions.Operation)
    actions.check_action(action)
    sign, pending = (
        keyring(services.settings).sign,
        answers.Outcome(str(action.id), action.verb, "pending", action.reason),
    )
    decode_event(sign(value := dumps(action), 0))  # it may have passed the limit of size by now
    reader = services.views.reader(action.ladder)
    if isinstance(action, actions.Template):
        await asyncio.to_thread(sound, Rules().changed(action.settings))
        lane, partitions = None, await services.publisher.partitions()
    else:
        stored = (
            await reader.stored()
            if isinstance(action, actions.Configure | actions.Import)
            else await services.stored(action.ladder)
        )
        lane, partitions = action.ladder, [stored.match_partition]
        if stored.match_partition < 0:
            partitions = [home_partition(action.ladder, len(await services.publisher.partitions()))]
    placed = [
        place
        for partition in partitions
        for place in await services.publisher.publish([action.ladder], [sign(value, partition)], partition)
    ]
    for place in placed:
        place.ladders = {lane or strays_name(place.partition): place.runs[0][0]}
    if not query.wait or not (result := await settle(services.store, placed, query.timeout)).done:
        return Reply(pending, 202)
    for letter in result.dead_letters:
        raise Refusal(letter.detail, letter.reason)
    outcome = (await read_outcomes(reader, [pending.id])).get(pending.id)
    answer = await outcome.answer(reader) if outcome else msgspec.structs.replace(pending, status="applied")
    return Reply(msgspec.structs.replace(answer, status="duplicate") if result.duplicates else answer)


def _body_of(kind: type[actions.Operation], *more: Any) -> type:
    """The action's fields but for those that the route gives, with the id optional."""
    fields = [
        (it.name, it.type, it.default if it.default_factory is msgspec.NODEFAULT else it.default_factory())
        for it in msgspec.structs.fields(kind)
        if it.name not in ("id", "ladder", "signature")
    ]
    all_fields: list[Any] = [("id", Id | msgspec.UnsetType, msgspec.UNSET), *more, *fields]
    return msgspec.defstruct(f"{kind.__name__}Request", all_fields, kw_only=True, forbid_unknown_fields=True)


def _declare(kind: type[actions.Operation]) -> None:
    verb, request = str(kind.__struct_config__.tag), _body_of(kind)

    @route(
        "POST",
        f"{LADDER}/{verb}",
        "administer",
        body=request,
        answer=answers.Outcome,
        name=verb,
        description=inspect.getdoc(kind) or "",
    )
    async def submit(services: Services, ladder: str, query: WaitQuery, body: bytes) -> Reply:
        fields = msgspec.to_builtins(decode_body(body or b"{}", request))
        return await _submit(services, fields | {"type": verb, "ladder": ladder}, query)


for _kind in get_args(actions.Action):
    if _kind is not actions.Template:
        _declare(_kind)

_TemplateRequest = _body_of(actions.Template, ("pattern", str))


@route("POST", "/v1/templates", "administer", body=_TemplateRequest, answer=answers.Outcome)
async def set_template(services: Services, query: WaitQuery, body: bytes) -> Reply:
    """Says how new ladders start whose names fit a pattern, in which * and ? are wild."""
    fields = msgspec.to_builtins(decode_body(body, _TemplateRequest))
    pattern = fields.pop("pattern")
    return await _submit(services, fields | {"type": "template", "ladder": pattern}, query)


@route("GET", "/v1/templates")
async def list_templates(services: Services) -> answers.Templates:
    """The templates, in the order in which they are tried."""
    return answers.Templates(
        Templates((await Stored.read(services.store, services.store.keyspace.strays(0))).templates).in_force()
    )


@route("GET", LADDER + "/actions")
async def list_actions(services: Services, ladder: str) -> answers.Actions:
    """The latest 1,000 actions applied to the ladder, with their reasons, newest first."""
    await services.stored(ladder)
    reader = services.views.reader(ladder)
    applied = sorted((it for it in await all_outcomes(reader) if not it.dry_run), key=lambda it: -(it.at or 0))
    return answers.Actions([await outcome.answer(reader, with_moves=False) for outcome in applied[:1000]])


@route("GET", LADDER + "/actions/{action}")
async def get_action(services: Services, ladder: str, action: str) -> answers.Outcome:
    """What an action did."""
    reader = services.views.reader(ladder)
    if not (outcome := (await read_outcomes(reader, [action])).get(action)):
        raise NotFound(f"ladder {ladder!r} has applied no action {action!r}; it may be waiting, or a dead letter")
    return await outcome.answer(reader)
