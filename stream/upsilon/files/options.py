"""What a file cannot say for itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    ladder: str | None = None  # without it, a match that names no ladder gets the file's name
    keep_ladders: bool = False  # whether a match that names its ladder keeps it in spite of `ladder`
    source: str | None = None  # sets the ids of undated rows apart from those of other files
    need_source: bool = False  # whether a row with neither id nor date is refused when there is no `source`
    keep_repeats: bool = False  # whether a player may appear twice in a match, as a ladder's bots may
    columns: Mapping[str, str] = field(default_factory=dict)  # headings by role; "" leaves the role unused
    dates: str | None = None  # day-first, month-first, or a strptime format
    decimal: Literal[".", ","] | None = None
    team_separator: str | None = None  # between the players in one cell
    lower_wins: bool = False  # as in golf
    sheet: str | None = None
    encoding: str = "utf-8"
