"""Checking that reading the topic again, under the keys now set, would accept each action that has been applied."""

from collections.abc import AsyncIterator

from upsilon.answers import MissingKey
from upsilon.pipeline.templates import Templates
from upsilon.settings import Settings
from upsilon.signing import key_id, keyring, signer_of
from upsilon.store.connection import Damaged, Store
from upsilon.store.outcomes import all_outcomes
from upsilon.store.reader import Reader
from upsilon.store.registry import ladder_names, partitions
from upsilon.store.stored import Stored

WAY_OUT = "`upsilon keys` says what UPSILON_FORMER_ADMIN_KEYS lacks"


async def _applied(store: Store, ladders: list[str]) -> AsyncIterator[tuple[int, int, str]]:
    """The partition, offset and signer of each action."""
    for partition in await partitions(store):
        templates = Templates((await Stored.read(store, store.keyspace.strays(partition))).templates)
        for offset, template in templates.by_offset.items():
            yield partition, offset, signer_of(template.signature)
    for ladder in ladders:
        try:
            outcomes = await all_outcomes(Reader(store, store.keyspace.ladder(ladder)))
        except Damaged:
            continue
        for outcome in outcomes:
            if not outcome.dry_run:
                yield *outcome.place, outcome.signer


async def missing_keys(settings: Settings, store: Store, ladder: str | None = None) -> list[MissingKey]:
    """The former keys that the settings lack, oldest first, each with the offsets up to which it was used."""
    if not (settings.admin_key or settings.former_admin_keys):
        return []
    ring, missing = keyring(settings), dict[str, MissingKey]()
    async for partition, offset, signer in _applied(store, [ladder] if ladder else await ladder_names(store)):
        if (key := ring.key_at(partition, offset)) and key_id(key) != signer:
            found = missing.setdefault(signer, MissingKey(signer or None, 0, []))
            found.actions += 1
            found.offsets += [0] * (partition + 1 - len(found.offsets))
            found.offsets[partition] = max(found.offsets[partition], offset + 1)

    def comes_after(later: MissingKey) -> int:
        pairs = (zip(later.offsets, other.offsets, strict=False) for other in missing.values())
        return sum(any(0 < theirs < ours for ours, theirs in pair) for pair in pairs)

    return sorted(missing.values(), key=comes_after)
