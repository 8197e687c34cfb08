"""From the bytes of an event to a match or an operator's action, whatever wrapping the producer used."""

from collections.abc import Sequence
from typing import Any

import msgspec

from upsilon.actions import Action
from upsilon.errors import Refusal
from upsilon.events import MAX_EVENT_BYTES, Match, check_ladder_name, ladders_of

_BOM = b"\xef\xbb\xbf"
_REGISTRY_FRAME = 5  # a zero byte, then the schema's id
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

decode_plain_match = msgspec.json.Decoder(Match).decode
_decode_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_decode_action = msgspec.json.Decoder(Action).decode


class _Outline(msgspec.Struct):
    type: Any = "match"
    ladder: Any = None
    specversion: Any = None


_decode_outline = msgspec.json.Decoder(_Outline).decode


def decode_plain_matches(values: Sequence[bytes | msgspec.Raw]) -> list[Match] | None:
    """The quick way, for when every value is a well-typed match with no wrapping. Otherwise None."""
    try:
        return list(map(decode_plain_match, values)) if max(map(len, values), default=0) <= MAX_EVENT_BYTES else None
    except (*_UNREADABLE, TypeError):
        return None


def decode_event(value: bytes | None, headers: Sequence[tuple[str, bytes]] = ()) -> Match | Action:
    if not value:
        raise Refusal("the event is empty", "empty")
    if len(value) > MAX_EVENT_BYTES:
        raise Refusal(f"the event has {len(value):,} bytes; the limit is {MAX_EVENT_BYTES:,}", "too_large")
    try:
        bare = _unwrap(value, headers)
        return decode_plain_match(bare) if _decode_outline(bare).type == "match" else _decode_action(bare)
    except msgspec.ValidationError as error:
        raise Refusal(str(error)[:500]) from None
    except _UNREADABLE as error:
        raise Refusal(f"the event is not JSON: {error}", "not_json") from None


def decode_matches(values: Sequence[bytes | msgspec.Raw], first: int | None = 0) -> list[Match]:
    """For publishing. A Refusal says which match it was, counting from `first`; with None, it was sent alone."""
    matches = decode_plain_matches(values) or []
    index = 0
    try:
        for index in range(len(matches), len(values)):
            if not isinstance(event := decode_event(bytes(values[index])), Match):
                raise Refusal(f"only matches may be published; {event.verb} is an operator's action")
            matches.append(event)
        ladders = ladders_of(matches)
        for ladder in dict.fromkeys(ladders):
            try:
                check_ladder_name(ladder)
            except Refusal:
                index = ladders.index(ladder)
                raise
    except Refusal as refusal:
        raise refusal_of_match(refusal, index, first) from None
    return matches


def refusal_of_match(refusal: Refusal, index: int, first: int | None = 0) -> Refusal:
    return refusal if first is None else Refusal(f"match {first + index}: {refusal}", refusal.reason)


def ladder_named_in(value: bytes | None) -> str | None:
    """The ladder to which a refused event was meant to go, if that much can be read."""
    try:
        ladder = _decode_outline(_unwrap(value or b"", ())).ladder
    except _UNREADABLE:
        return None
    return ladder if isinstance(ladder, str) else None


def unframed(value: bytes) -> bytes:
    """Without what may come before the JSON."""
    return value[_REGISTRY_FRAME:] if value.startswith(b"\0") else value.removeprefix(_BOM)


def as_list(values: Sequence[bytes]) -> bytes:
    """The events as one JSON array."""
    joined = b",".join(values)
    may_be_framed = 0 in joined or (not joined.isascii() and _BOM in joined)
    return b"[%b]" % (b",".join(map(unframed, values)) if may_be_framed else joined)


def _unwrap(value: bytes, headers: Sequence[tuple[str, bytes]]) -> bytes:
    """A CloudEvent's id and time stand in where its data has none."""
    value = unframed(value)
    envelope: dict[str, Any] = {key[3:]: text.decode() for key, text in headers if key in ("ce_id", "ce_time") and text}
    if _decode_outline(value).specversion is not None:
        envelope = _decode_fields(value)
        value = bytes(envelope.get("data", b"{}"))
        if "data_base64" in envelope:
            value = msgspec.json.decode(envelope["data_base64"], type=bytes)
    if not envelope:
        return value
    defaults = {ours: envelope[theirs] for ours, theirs in (("id", "id"), ("at", "time")) if theirs in envelope}
    return msgspec.json.encode(defaults | _decode_fields(value))
