"""A file's matches as columns, a part at a time: the share of reading that needs no Numba."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from upsilon.events import flatten
from upsilon.files import Chunk, Problem
from upsilon.ladder.listing import Listing, listing_of


class Part(NamedTuple):
    listing: Listing
    lines: Sequence[int]
    ladders: set[str]  # also those whose matches were left out
    problems: list[Problem]
    bytes_read: int


def parts_of(chunks: Iterable[Chunk], wanted: str | None) -> Iterator[Part]:
    """With only the matches of the ladder that is `wanted`, if one is."""
    for chunk in chunks:
        flat, lines = chunk.flat, chunk.lines
        if wanted and chunk.ladders - {wanted}:
            kept = [index for index, match in enumerate(flat.matches) if match.ladder == wanted]
            flat, lines = flatten([flat.matches[index] for index in kept], bool), [lines[index] for index in kept]
        unapplied = [
            Problem(line, f"the {action.verb} event was not applied: only a live ladder takes operator events")
            for line, action, _ in chunk.actions
            if wanted in (None, action.ladder)
        ]
        yield Part(listing_of(flat), lines, chunk.ladders, chunk.problems + unapplied, chunk.bytes_read)
