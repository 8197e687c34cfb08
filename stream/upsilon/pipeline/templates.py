"""How new ladders start. Each partition keeps the template events that it has carried, so a replay sees the same."""

from typing import Any

import msgspec

from upsilon.actions import Configure, Import, Operation, Template, Void
from upsilon.answers import LadderTemplate
from upsilon.errors import Refusal
from upsilon.rules import Rules, pattern_matcher

_decode = msgspec.msgpack.Decoder(dict[int, Template]).decode


class Templates:
    def __init__(self, packed: bytes = b"") -> None:
        self.by_offset: dict[int, Template] = _decode(packed) if packed else {}

    def pack(self) -> bytes:
        return msgspec.msgpack.encode(self.by_offset)

    def in_force(self, offset: float = float("inf")) -> list[LadderTemplate]:
        """The longest pattern comes first, and the first that fits a name is used."""
        latest: dict[str, Template] = {}
        seen = set()
        for at, template in sorted(self.by_offset.items()):
            if at < offset and template.id not in seen:
                seen.add(template.id)
                latest[template.ladder] = template
        kept = [LadderTemplate(pattern, it.settings, it.create) for pattern, it in latest.items() if not it.remove]
        return sorted(kept, key=lambda template: -len(template.pattern))

    def birth(self, ladder: str, offset: int, event: Any) -> Rules:
        """The rules of the ladder that this event, or None for a match, creates. Raises Refusal if it creates none."""
        if isinstance(event, Refusal):
            raise event
        if isinstance(event, Operation) and not isinstance(event, Configure | Import | Void):
            raise Refusal(f"there is no ladder {ladder!r}", "not_found")
        for template in self.in_force(offset):
            if pattern_matcher(template.pattern)(ladder):
                if not template.create and isinstance(event, Void | None):
                    raise Refusal(
                        f"there is no ladder {ladder!r}, and only an operator may create it", "unknown_ladder"
                    )
                return Rules().changed(template.settings)
        return Rules()
