"""A ladder's settings: its models, and its policies."""

import fnmatch
import re
from collections.abc import Callable
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from upsilon.errors import Refusal
from upsilon.events import check_ids

MAX_TRACKS = 10

Points = Annotated[float, Meta(ge=-1e6, le=1e6)]
Count = Annotated[int, Meta(ge=0, le=10**9)]
Days = Annotated[float, Meta(ge=0, le=36_500)]
Spec = Annotated[str, Meta(min_length=1, max_length=500)]
Label = Annotated[str, Meta(min_length=1, max_length=256)]
Factor = Annotated[float, Meta(ge=0, le=100)]


def pattern_matcher(pattern: str) -> Callable[[str], object]:
    """Only * and ? are wild: brackets, as in "[BOT] Ann", stay text."""
    return re.compile(fnmatch.translate(pattern.replace("[", "[[]"))).match


class Rules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Ratings here are points as shown. Policies act on the published track alone."""

    model: Spec = "elo"
    forecaster: Spec = "adaptive"
    shadows: Annotated[tuple[Spec, ...], Meta(max_length=MAX_TRACKS)] = ()
    start: Points = 1500.0
    provisional_matches: Count = 10
    provisional_factor: Annotated[float, Meta(ge=1, le=20)] = 1.0
    kind_factors: Annotated[dict[Label, Factor], Meta(max_length=100)] = {}
    floor: Points | None = None
    decay_after_days: Days | None = None
    decay_per_day: Annotated[float, Meta(ge=0, le=1000)] = 1.0
    decay_to: Points | None = None
    board_min_matches: Count = 0
    board_idle_days: Days | None = None
    tiers: Annotated[dict[Label, Points], Meta(max_length=100)] = {}
    leavers_lose: bool = True
    leaver_relief: Annotated[float, Meta(ge=0, le=1)] = 0.0
    fixed: Annotated[dict[Label, Points], Meta(max_length=100)] = {}
    keep_matches: Annotated[int, Meta(ge=1, le=10**15)] | None = None

    @property
    def tracks(self) -> list[str]:
        """The published model comes first."""
        return list(dict.fromkeys([self.model, self.forecaster, *self.shadows]))

    @property
    def ages(self) -> bool:
        """Whether the passing of time changes idle players."""
        return self.decay_after_days is not None or self.board_idle_days is not None

    def tier(self, rating: float) -> str | None:
        return max(((low, name) for name, low in self.tiers.items() if low <= rating), default=(0, None))[1]

    def changed(self, settings: dict[str, Any]) -> "Rules":
        try:
            rules = msgspec.convert(msgspec.structs.asdict(self) | settings, Rules)
        except msgspec.ValidationError as error:
            raise Refusal(f"{error}. The settings are {', '.join(Rules.__struct_fields__)}") from None
        check_ids([*rules.kind_factors, *rules.tiers, *rules.fixed], "a name in the settings")
        return rules
