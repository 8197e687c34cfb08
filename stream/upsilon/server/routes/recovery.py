"""Repairs that cannot wait for the topic, and the check of the admin keys that one of them needs."""

from typing import Annotated

import msgspec
from msgspec import Meta

from upsilon import answers
from upsilon.errors import NotFound, Refusal
from upsilon.pipeline import rekeying
from upsilon.pipeline.topic import Topic
from upsilon.server.route import LADDER, Reply, route
from upsilon.server.services import Services
from upsilon.signing import key_id
from upsilon.store.progress import discard
from upsilon.store.trimming import trim


@route("GET", "/v1/keys", "administer")
async def check_keys(services: Services) -> answers.AdminKeys:
    """Whether the topic could be read again under the admin keys that are now set."""
    key = services.settings.admin_key
    return answers.AdminKeys(key and key_id(key), await rekeying.missing_keys(services.settings, services.store))


class TrimRequest(msgspec.Struct, forbid_unknown_fields=True):
    keep_matches: Annotated[int, Meta(ge=0)]


@route("POST", LADDER + "/trim", "administer")
async def trim_ledger(services: Services, ladder: str, body: TrimRequest) -> answers.Trimmed:
    """Drops all but the latest matches from the ledger, and forgets their ids. Works when Redis is full."""
    stored = await services.stored(ladder)
    before = stored.trimmed_matches
    await trim(services.views.reader(ladder), stored, body.keep_matches)
    assert stored.head
    return answers.Trimmed(ladder, stored.trimmed_matches - before, stored.head.recorded - stored.trimmed_matches)


@route("POST", LADDER + "/discard", "administer", answer=answers.Outcome)
async def discard_ladder(services: Services, ladder: str) -> Reply:
    """Drops a damaged ladder from Redis, so that the workers rate it again from the start of the topic."""
    keys = services.views.reader(ladder).keys
    async with Topic.open(services.settings) as topic:
        if any([await topic.start(partition) for partition in await topic.partitions()]):
            raise Refusal("the start of the topic is gone, so the ladder could not be rated again", "too_old")
    if await rekeying.missing_keys(services.settings, services.store, ladder):
        raise Refusal(f"some of the ladder's actions would now be refused as unsigned; {rekeying.WAY_OUT}", "unsigned")
    if not await discard(services.store, keys):
        raise NotFound(f"there is no ladder {ladder!r}")
    return Reply(answers.Outcome("", "discard", "pending"), 202)
