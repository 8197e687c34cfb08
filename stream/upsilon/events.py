"""The match event, its limits, and the rules that a match must meet.

The rules run over a whole list at once, in built-ins, because a Python call a match would cost more than rating it.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import reduce
from itertools import chain
from operator import eq, iadd
from typing import Annotated, Literal, NamedTuple, TypeVar

import msgspec
from msgspec import UNSET, Meta, UnsetType

from upsilon.errors import Refusal

MAX_EVENT_BYTES = 256 * 1024
MAX_PLAYERS = 2000
MAX_ID_BYTES = 256
MAX_LADDERS = 10_000
# As seconds this is the year 5138 and as milliseconds 1973, so larger numbers are milliseconds.
MILLISECONDS_FROM = 1e11

Text = Annotated[str, Meta(min_length=1)]
Id = Text | int
Team = Annotated[tuple[Id, ...], Meta(min_length=1)]
Teams = Annotated[tuple[Team, ...], Meta(min_length=2)]
Instant = Annotated[datetime, Meta(tz=True)] | Annotated[float, Meta(ge=-6.2e13, le=2.5e14)]

Item = TypeVar("Item")

# With each control character made a line break and each other byte an x, one search finds an id that is too long.
_OUTLINE = bytes(ord("\n" if byte < 32 or byte == 127 else "x") for byte in range(256))
_TOO_LONG = b"x" * (MAX_ID_BYTES + 1)
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class Match(msgspec.Struct, gc=False, omit_defaults=True):
    """One result. Unknown fields are ignored."""

    id: Id
    ladder: Text
    teams: Teams
    ranks: tuple[Annotated[int, Meta(ge=-(10**9), le=10**9)], ...] | None = None
    at: Instant | UnsetType | None = UNSET
    scores: tuple[Annotated[float, Meta(ge=-1e15, le=1e15)], ...] | None = None
    home: Annotated[int, Meta(ge=0)] | None = None
    kind: Text | None = None
    weight: Annotated[float, Meta(ge=0, le=1000)] | None = None
    played: dict[str, Annotated[float, Meta(gt=0, le=1)]] | None = None
    left: tuple[Id, ...] | None = None
    type: Literal["match"] = "match"


class Flat(NamedTuple):
    """Matches that meet every rule, with their nested fields laid end to end in the order listed."""

    matches: Sequence[Match]
    ids: list[str]
    names: list[str]
    id_bytes: bytes  # in UTF-8, a line each
    name_bytes: bytes
    team_counts: list[int]
    team_sizes: list[int]
    ranks: list[Sequence[float]]  # one sequence a match; lower is better
    plain: bool  # whether no match has more than teams, ranks and a time


def nobody(_name: str) -> bool:
    return False


def anybody(_name: str) -> bool:
    return True


def epoch_seconds(at: datetime | float) -> float:
    if isinstance(at, datetime):
        return at.timestamp()
    return at / 1000 if abs(at) >= MILLISECONDS_FROM else at


def end_to_end(groups: Iterable[Iterable[Item]]) -> list[Item]:
    """Quicker than `chain`, which makes an iterator for each group."""
    return reduce(iadd, groups, [])


def check_ids(values: Sequence[Id], what: str) -> tuple[list[str], bytes]:
    """The ids as text, and the same in UTF-8 with a line each."""
    texts: list[str] = values if isinstance(values, list) else list(values)  # type: ignore[arg-type]
    try:
        lines = "\n".join(texts)
    except TypeError:
        texts = list(map(str, values))
        lines = "\n".join(texts)
    encoded = lines.encode(errors="replace")
    outline = encoded.translate(_OUTLINE)
    if outline.count(b"\n") > max(len(texts) - 1, 0) if lines.isascii() else _NOT_TEXT.search("".join(texts)):
        raise Refusal(f"{what} {next(filter(_NOT_TEXT.search, texts))[:40]!r} holds a control character")
    if _TOO_LONG in outline:
        longest = max(map(len, encoded.split(b"\n")))
        raise Refusal(f"{what} has {longest} bytes; the limit is {MAX_ID_BYTES}", "too_large")
    return texts, encoded


def ladders_of(matches: Sequence[Match]) -> list[str]:
    """By match. If all are alike they are one object, which is quicker to hash, compare, pickle and free."""
    names = [match.ladder for match in matches]
    return names[:1] * len(names) if names and names[0] == names[-1] and names.count(names[0]) == len(names) else names


def check_ladder_name(name: str) -> None:
    check_ids([name], "the ladder's name")
    # Braces would move the ladder's keys to different Redis Cluster slots.
    if not name or "{" in name or "}" in name:
        raise Refusal(f"a ladder's name may not be empty or hold braces: {name!r}")


def flatten(matches: Sequence[Match], may_repeat: Callable[[str], bool] = nobody) -> Flat:
    """Raises Refusal if any match breaks a rule. `may_repeat` tells the bots, which may appear twice."""
    lineups = [match.teams for match in matches]
    teams = end_to_end(lineups)
    seats = end_to_end(teams)
    team_counts = [2] * len(matches) if len(teams) == 2 * len(matches) else list(map(len, lineups))
    duels = len(seats) == 2 * len(matches)
    team_sizes = [1] * len(teams) if len(seats) == len(teams) else list(map(len, teams))
    names, name_bytes = check_ids(seats, "a player id")
    if not duels or any(map(eq, names[::2], names[1::2])):
        _check_lineups(lineups, names, may_repeat)
    ids, id_bytes = check_ids([match.id for match in matches], "the match id")
    detailed = [
        m
        for m in matches
        if m.scores is not None or m.home is not None or m.weight is not None or m.kind or m.played or m.left
    ]
    _check_options(detailed)
    ranks = [match.ranks or _ranks_from_scores(match) for match in matches]
    if list(map(len, ranks)) != team_counts:
        raise Refusal(f"there are {team_counts[0]} teams but {len(ranks[0])} ranks")
    return Flat(matches, ids, names, id_bytes, name_bytes, team_counts, team_sizes, ranks, not detailed)


def sift(matches: Sequence[Match], may_repeat: Callable[[str], bool] = nobody) -> tuple[Flat, dict[int, Refusal]]:
    """The good matches, and why each other one was refused, by its index."""
    refused: dict[int, Refusal] = {}
    suspects = [(0, len(matches))]
    while suspects:
        start, stop = suspects.pop()
        try:
            flat = flatten(matches[start:stop], may_repeat)
        except Refusal as refusal:
            if stop - start == 1:
                refused[start] = refusal.with_traceback(None)
            else:
                step = -(-(stop - start) // 16)
                suspects += [(part, min(part + step, stop)) for part in reversed(range(start, stop, step))]
    if refused:
        flat = flatten([match for i, match in enumerate(matches) if i not in refused], may_repeat)
    return flat, refused


def _check_lineups(lineups: list[Teams], names: list[str], may_repeat: Callable[[str], bool]) -> None:
    start = 0
    for teams in lineups:
        size = sum(map(len, teams))
        if size > MAX_PLAYERS:
            raise Refusal(f"the match has {size} players; the limit is {MAX_PLAYERS}", "too_large")
        check_repeats(names[start : (start := start + size)], may_repeat)


def check_repeats(present: list[str], may_repeat: Callable[[str], bool]) -> None:
    if len(set(present)) < len(present):
        for name, count in sorted(Counter(present).items()):
            if count > 1 and not may_repeat(name):
                raise Refusal(f"player {name!r} appears twice in the match", "repeated_player")


def _check_options(matches: Sequence[Match]) -> None:
    check_ids(list({match.kind for match in matches if match.kind}), "kind")
    for match in [m for m in matches if m.scores is not None or m.home or m.played or m.left]:
        count = len(match.teams)
        if match.scores is not None and len(match.scores) != count:
            raise Refusal(f"there are {count} teams but {len(match.scores)} scores")
        if match.home and match.home >= count:
            raise Refusal(f"home is {match.home}, but the teams are numbered 0 to {count - 1}")
        if match.played or match.left:
            present = set(map(str, chain.from_iterable(match.teams)))
            for field, named in (("played", match.played), ("left", match.left)):
                if strangers := set(map(str, named or ())) - present:
                    raise Refusal(f"{field} names {min(strangers)[:MAX_ID_BYTES]!r}, who is in no team")


def _ranks_from_scores(match: Match) -> Sequence[float]:
    if match.ranks is not None:
        return match.ranks
    if match.scores is None:
        raise Refusal("the match has neither ranks nor scores")
    return [-score for score in match.scores]
