"""One ladder's matches in memory, with duplicates and reused ids treated as a live ladder treats them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, count
from typing import Any

import numpy as np

from upsilon.errors import Refusal
from upsilon.events import Flat, flatten
from upsilon.ladder.batch import tabulate
from upsilon.ladder.policies import Policies
from upsilon.ladder.receipts import screen
from upsilon.models import parse_model
from upsilon.models.common.table import Table
from upsilon.rules import Rules


@dataclass(frozen=True)
class History:
    """Matches in playing order. A seat's `player` is an index into `names`, each of whom played."""

    ids: Sequence[str]
    names: list[str]
    kinds: dict[int, str]
    table: Table
    duplicates: int = 0  # second copies that were left out
    refused: list[tuple[int, Refusal]] = field(default_factory=list)  # each with its line

    def __len__(self) -> int:
        return len(self.table.matches)


class LateIds(Sequence[str]):
    """Ids that are made only if asked for: as strings they outweigh their matches, and most studies need none."""

    def __init__(self, make: Callable[[], list[str]]) -> None:
        self._make = make

    @cached_property
    def _ids(self) -> list[str]:
        return self._make()

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, index: Any) -> Any:
        return self._ids[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)


class HistoryBuilder:
    """Takes the checked matches of one ladder, some thousands at a time."""

    def __init__(self) -> None:
        self._slots: defaultdict[str, int] = defaultdict(count().__next__)
        self._kinds: dict[int, str] = {}
        self._parts: list[tuple[np.ndarray, ...]] = []
        self._ids: list[str] = []  # a line each
        self._lines: list[Sequence[int]] = []
        self._starts = [0]
        self.add(flatten([]), [])

    def add(self, flat: Flat, lines: Sequence[int]) -> None:
        batch = tabulate(flat)
        slots = np.fromiter(map(self._slots.__getitem__, batch.names), np.int32, len(batch.names))
        batch.table.seats["player"] = slots[batch.table.seats["player"]]
        hashes = np.fromiter(map(hash, batch.ids), np.int64, len(batch.ids))
        self._parts.append((*batch.table, batch.fingerprints, hashes))
        self._kinds |= batch.kinds
        self._ids.append("\n".join(batch.ids))
        self._lines.append(lines)
        self._starts.append(self._starts[-1] + len(lines))

    def finish(self, model: str | None = None) -> History:
        """Matches too heavy for `model` are refused, as on a ladder that publishes it."""
        matches, teams, seats, fingerprints, hashes = map(_joined, zip(*self._parts, strict=True))
        self._parts, texts = [], self._ids
        ids = LateIds(lambda: "\n".join(filter(None, texts)).split("\n") if any(texts) else [])
        history = History(ids, list(self._slots), self._kinds, Table(matches, teams, seats))
        return screened(history, fingerprints, hashes, self._line_of, model)

    def _line_of(self, index: int) -> int:
        part = bisect_right(self._starts, index) - 1
        return self._lines[part][index - self._starts[part]]


def screened(
    history: History, fingerprints: np.ndarray, hashes: np.ndarray, line_of: Callable[[int], int], model: str | None
) -> History:
    """The history without what a live ladder would not rate. Equal ids have equal `hashes`."""
    heavy = Policies(Rules()).too_heavy(history.table, parse_model(model).max_weight()) if model else {}
    ordered = np.sort(hashes)
    suspect = np.isin(hashes, ordered[1:][ordered[1:] == ordered[:-1]])
    suspect[list(heavy)] = True
    suspects = np.flatnonzero(suspect).tolist()
    unfit = {place: heavy[index] for place, index in enumerate(suspects) if index in heavy}
    duplicates, refused = screen([history.ids[index] for index in suspects], fingerprints[suspects], {}, unfit)
    if not duplicates and not refused:
        return history
    keep = np.ones(len(history), bool)
    keep[[suspects[place] for place in [*duplicates, *refused]]] = False
    table = history.table.select(keep)
    played = np.bincount(table.seats["player"], minlength=len(history.names)) > 0
    table.seats["player"] = (np.cumsum(played) - 1)[table.seats["player"]]
    ids, names = list(compress(history.ids, keep.tolist())), list(compress(history.names, played.tolist()))
    reasons = [(line_of(suspects[place]), refusal) for place, refusal in refused.items()]
    return History(ids, names, history.kinds, table, len(duplicates), reasons)


def _joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    """As bytes, since NumPy copies records field by field."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)
