"""A ladder's rules in the forms that rating needs."""

from collections.abc import Sequence

import msgspec
import numpy as np

from upsilon.errors import Refusal
from upsilon.ladder.row import FIXED, GONE, HIDDEN, SEEDED
from upsilon.models import parse_model
from upsilon.models.common.policy import NO_POLICY
from upsilon.models.common.table import DAY, MICRO, Table, kind_code, starts
from upsilon.rules import MAX_TRACKS, Rules, pattern_matcher


def sound(rules: Rules) -> Rules:
    """The rules with each model in its one spelling. Raises Refusal if they could not be rated by."""
    model, forecaster, *shadows = (parse_model(spec).spec for spec in (rules.model, rules.forecaster, *rules.shadows))
    shadows = [spec for spec in dict.fromkeys(shadows) if spec not in (model, forecaster)]
    rules = msgspec.structs.replace(rules, model=model, forecaster=forecaster, shadows=tuple(shadows))
    if len(rules.tracks) > MAX_TRACKS:
        raise Refusal(f"a ladder runs at most {MAX_TRACKS} tracks", "too_large")
    factor = rules.provisional_factor * max([1, *rules.kind_factors.values()])
    if factor >= (most := parse_model(model).max_weight()):
        raise Refusal(f"the factors multiply K by {factor:g}, and the slope of Υ under {model} reaches 1 at {most:.4g}")
    if rules.floor is not None and rules.floor > rules.start:
        raise Refusal(f"the floor, {rules.floor:g}, is above a newcomer's rating of {rules.start:g}")
    return rules


def counted(people: np.ndarray) -> np.ndarray:
    """Who has a rating of their own: no bot, and nobody whose every match was voided."""
    flags = people["flags"]
    return (flags & (FIXED | GONE) == 0) & ((people["matches"] > 0) | (flags & SEEDED != 0))


class Policies:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        floor = -np.inf if rules.floor is None else self.centred(rules.floor)
        provisional = rules.provisional_matches if rules.provisional_factor != 1 else 0
        self._policy = np.array(
            [floor, provisional, rules.provisional_factor, rules.leavers_lose, rules.leaver_relief, 1]
        )
        self._fixed = [(pattern_matcher(pattern), rating - rules.start) for pattern, rating in rules.fixed.items()]

    def of(self, published: bool) -> np.ndarray:
        return self._policy if published else NO_POLICY

    def centred(self, points: float) -> int:
        return round((points - self.rules.start) * MICRO)

    def is_fixed(self, name: str) -> bool:
        return any(fits(name) for fits, _ in self._fixed)

    def fixed_ratings(self, names: Sequence[str]) -> np.ndarray | None:
        """Centred points for each bot and NaN for the others, by the first pattern that fits."""
        if not self._fixed:
            return None
        names, ratings = list(names), np.full(len(names), np.nan)
        for fits, rating in reversed(self._fixed):
            ratings[np.fromiter(map(bool, map(fits, names)), bool, len(names))] = rating
        return ratings

    def weights(self, table: Table) -> np.ndarray:
        weights = table.matches["weight"].copy()
        for kind, factor in self.rules.kind_factors.items():
            weights[table.matches["kind"] == kind_code(kind)] *= factor
        return weights

    def too_heavy(self, table: Table, max_weight: float) -> dict[int, Refusal]:
        """The matches, by index, in which a higher rating could end lower than a lower one."""
        steepness = self.weights(table) * self.rules.provisional_factor
        if not len(steepness) or 2 * steepness.max() < max_weight:
            return {}
        # A small team facing a large one moves by up to twice the usual change.
        first, sizes = starts(table.matches["teams"])[:-1], table.teams["size"].astype(float)
        largest, smallest = np.maximum.reduceat(sizes, first), np.minimum.reduceat(sizes, first)
        steepness *= 2 * largest / (largest + smallest)
        return {
            index: Refusal(f"the match multiplies K by {steepness[index]:.4g}; the limit is {max_weight:.4g}", "weight")
            for index in np.flatnonzero(steepness >= max_weight).tolist()
        }

    def on_board(self, people: np.ndarray, day: float) -> np.ndarray:
        eligible = (
            counted(people) & (people["flags"] & HIDDEN == 0) & (people["matches"] >= self.rules.board_min_matches)
        )
        if self.rules.board_idle_days is not None:
            eligible &= ~(day - people["at"] / DAY > self.rules.board_idle_days)
        return eligible

    def decay(self, people: np.ndarray, ratings: np.ndarray, since_day: float, day: float) -> np.ndarray:
        """The micro-points that each player loses for being idle between the two days."""
        rules = self.rules
        if rules.decay_after_days is None:
            return np.zeros(len(people), np.int64)
        days = np.nan_to_num(day - np.maximum(np.ceil(people["at"] / DAY + rules.decay_after_days), since_day)).clip(0)
        lowest = max(
            rules.start if rules.decay_to is None else rules.decay_to, -np.inf if rules.floor is None else rules.floor
        )
        due = np.minimum(days * rules.decay_per_day * MICRO, ratings - self.centred(lowest)).clip(0)
        return np.rint(due).astype(np.int64) * counted(people)
