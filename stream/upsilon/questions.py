"""What the questions put to a forecaster share: matchmaking's, and a tournament's."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Annotated

import msgspec
from msgspec import Meta

from upsilon.errors import Refusal, check_limit
from upsilon.events import Id, Instant, Text, check_ids, epoch_seconds


class Question(msgspec.Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """What every request may say about the match to come."""

    at: Annotated[Instant | None, Meta(description="When it will be played; by default, the ladder's clock.")] = None
    kind: Annotated[Text | None, Meta(description="Its competition class, as in a match event.")] = None

    def seconds(self) -> float | None:
        """`at` in epoch seconds, as Outlook takes it."""
        return None if self.at is None else epoch_seconds(self.at)

    def _checked(self, groups: Iterable[Sequence[Id]], limit: int, holder: str) -> list[str]:
        if self.kind:
            check_ids([self.kind], "kind")
        groups = list(groups)
        check_limit(sum(map(len, groups)), limit, f"players in {holder}")
        return check_ids(list(chain.from_iterable(groups)), "a player id")[0]


def each_once(ids: list[str], what: str, reason: str) -> list[str]:
    if len(set(ids)) < len(ids):
        raise Refusal(f"{what} {Counter(ids).most_common(1)[0][0]!r} appears twice", reason)
    return ids
