"""From the JSON of events, whatever file they came from, to checked matches and problems."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from upsilon.actions import Action, check_action
from upsilon.decoding import decode_event, decode_plain_matches
from upsilon.encoding import dumps
from upsilon.errors import Refusal
from upsilon.events import MAX_EVENT_BYTES, MAX_LADDERS, Flat, Match, check_ladder_name, nobody, sift
from upsilon.files.identity import Identities
from upsilon.files.options import ReadOptions

CHUNK_MATCHES = 4000
# Stands for an id or a ladder that is left out. No event may hold it, as it is a control character.
BLANK = "\0"
_BLANKS = dumps({"id": BLANK, "ladder": BLANK})[:-1] + b","

_decode_fields = msgspec.json.Decoder(dict[str, Any]).decode


class Problem(NamedTuple):
    line: int
    cause: str
    text: str = ""

    def __str__(self) -> str:
        return f"line {self.line}: {self.cause}"


def summary_of(problems: Sequence[Problem]) -> str:
    return f"rows that cannot be used: {len(problems):,} ({'; '.join(map(str, problems[:20]))})"


class Operator(NamedTuple):
    line: int
    action: Action
    payload: bytes


class Chunk(NamedTuple):
    flat: Flat
    payloads: Sequence[bytes]  # each match's JSON
    lines: Sequence[int]  # where each match starts in the file
    actions: list[Operator]  # these come after all of the chunk's matches
    problems: list[Problem]
    bytes_read: int  # since the chunk before
    ladders: set[str]  # those of the matches

    @property
    def matches(self) -> Sequence[Match]:
        return self.flat.matches


class Checker:
    """Checks the events of one file, in order."""

    def __init__(self, options: ReadOptions, file_name: str | None) -> None:
        self.ladder = options.ladder or file_name
        self._forced = None if options.keep_ladders else options.ladder
        self._may_repeat = bool if options.keep_repeats else nobody
        self._check_ladder = lru_cache(MAX_LADDERS)(check_ladder_name)
        self._identities = Identities(options)
        if options.ladder is not None:
            check_ladder_name(options.ladder)

    def check(self, payloads: list[bytes], lines: Sequence[int], bytes_read: int = 0) -> Iterator[Chunk]:
        matches = decode_plain_matches(payloads)
        if matches is None:  # of two equal keys the later counts, so these stand only for what is left out
            matches = decode_plain_matches([payload.replace(b"{", _BLANKS, 1) for payload in payloads])
        if matches is not None:
            yield self._chunk(matches, payloads, lines, [], [], bytes_read)
            return
        run: list[tuple[Match, bytes, int]] = []
        actions: list[Operator] = []
        problems: list[Problem] = []

        def finish(size: int) -> Chunk:
            matches, kept, places = map(list, zip(*run, strict=True)) if run else ([], [], [])
            return self._chunk(matches, kept, places, actions, problems, size)

        for payload, line in zip(payloads, lines, strict=True):
            if not payload.strip():
                continue
            try:
                event, bare = self._decode(payload)
            except Refusal as refusal:
                problems.append(_problem(line, refusal, payload))
                continue
            if not isinstance(event, Match):
                actions.append(Operator(line, event, bare))
                continue
            if actions:
                yield finish(0)
                run, actions, problems = [], [], []
            run.append((event, bare, line))
        yield finish(bytes_read)

    def _decode(self, payload: bytes) -> tuple[Match | Action, bytes]:
        try:
            event = decode_event(payload)
        except Refusal as refusal:
            if refusal.reason != "invalid" or (completed := _with_blanks(payload)) is None:
                raise
            event = decode_event(completed)
        if isinstance(event, Match):
            return event, payload
        if self._forced not in (None, event.ladder):
            raise Refusal(f"the {event.verb} event is for ladder {event.ladder!r}, and --ladder moves only matches")
        check_action(event)
        return event, payload

    def _chunk(
        self,
        matches: list[Match],
        payloads: list[bytes],
        lines: Sequence[int],
        actions: list[Operator],
        problems: list[Problem],
        bytes_read: int,
    ) -> Chunk:
        given = payloads
        refused: dict[int, Refusal] = {}
        ladders = {match.ladder for match in matches}
        if not all(map(self._is_final, ladders)) or BLANK in [match.id for match in matches]:
            payloads = payloads.copy()
            for index, match in enumerate(matches):
                try:
                    payloads[index] = self._complete(match) or payloads[index]
                except Refusal as refusal:
                    refused[index] = refusal
        whole = [index for index in range(len(matches)) if index not in refused] if refused else range(len(matches))
        flat, broken = sift([matches[index] for index in whole] if refused else matches, self._may_repeat)
        refused |= {whole[index]: refusal for index, refusal in broken.items()}
        if refused:
            problems = sorted(problems + [_problem(lines[i], refusal, given[i]) for i, refusal in refused.items()])
            kept = [index for index in whole if index not in refused]
            payloads, lines = [payloads[index] for index in kept], [lines[index] for index in kept]
        if payloads is not given:
            ladders = {match.ladder for match in flat.matches}
        return Chunk(flat, payloads, lines, actions, problems, bytes_read, ladders)

    def _is_final(self, ladder: str) -> bool:
        try:
            self._check_ladder(ladder)
        except Refusal:
            return False
        return self._forced in (None, ladder)

    def _complete(self, match: Match) -> bytes | None:
        """Gives the match its ladder and id. Returns its JSON if that changed."""
        before = match.id, match.ladder
        if self._forced or match.ladder == BLANK:
            if self.ladder is None:
                raise Refusal("the match names no ladder; give one with --ladder")
            match.ladder = self.ladder
        self._check_ladder(match.ladder)
        if match.id == BLANK:
            match.id = self._identities.next_for(match)
            match.at = None if match.at is msgspec.UNSET else match.at
        if before == (match.id, match.ladder):
            return None
        if len(payload := dumps(match)) > MAX_EVENT_BYTES:
            decode_event(payload)  # for its refusal
        return payload


def _with_blanks(payload: bytes) -> bytes | None:
    """A match that has no id or no ladder, with BLANK in their place."""
    try:
        fields = _decode_fields(payload)
        missing = {name: BLANK for name in ("id", "ladder") if fields.get(name) is None}
        return dumps(fields | missing) if missing and fields.get("type", "match") == "match" else None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, TypeError):
        return None


def _problem(line: int, refusal: Refusal, payload: bytes) -> Problem:
    return Problem(line, str(refusal), payload[:MAX_EVENT_BYTES].decode(errors="replace").strip())
