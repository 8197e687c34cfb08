"""One ladder's matches in memory, with duplicates and reused ids treated as a live ladder treats them."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from upsilon.errors import Refusal
from upsilon.ladder.batch import batch_of
from upsilon.ladder.listing import Listing
from upsilon.ladder.policies import Policies
from upsilon.ladder.receipts import screen
from upsilon.models import parse_model
from upsilon.models.common.table import MATCH, SEAT, TEAM, Table
from upsilon.numbering import Numbering, hashes_of
from upsilon.rules import Rules
from upsilon.texts import Texts

_SEATS_A_ROUND = 100_000
_COLUMN_TYPES = (MATCH, TEAM, SEAT, np.dtype(np.uint32), np.dtype(np.uint64))


@dataclass(frozen=True)
class History:
    """Matches in playing order. A seat's `player` is an index into `names`, each of whom played."""

    ids: Sequence[str]
    names: list[str]
    kinds: dict[int, str]
    table: Table
    duplicates: int = 0  # second copies that were left out
    refused: list[tuple[int, Refusal]] = field(default_factory=list)  # each with its line
    ladder: str | None = None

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
        # Players are numbered on another core.
        self._players, self._thread = Numbering(), ThreadPoolExecutor(1)
        self._rounds: list[Future[np.ndarray]] = []
        self._waiting: list[Texts] = []
        self._waiting_seats = 0
        self._kinds: dict[int, str] = {}
        # These grow in place, so that no second copy is ever held.
        self._columns = [bytearray() for _ in _COLUMN_TYPES]
        self._ids: list[str] = []  # a line each
        self._lines: list[Sequence[int]] = []
        self._starts = [0]

    def add(self, listing: Listing, lines: Sequence[int]) -> None:
        batch = batch_of(listing)
        self._waiting_seats += len(batch.names)
        self._waiting.append(batch.names)
        if self._waiting_seats > _SEATS_A_ROUND:
            self._number_waiting()
        self._ids.append(listing.id_bytes.decode())
        for column, part in zip(self._columns, (*batch.table, batch.fingerprints, hashes_of(batch.ids)), strict=True):
            column += part.view(np.uint8).data
        self._kinds |= batch.kinds
        self._lines.append(lines)
        self._starts.append(self._starts[-1] + len(lines))

    def finish(self, model: str | None = None) -> History:
        """Matches too heavy for `model` are refused, as on a ladder that publishes it."""
        matches, teams, seats, fingerprints, hashes = map(np.frombuffer, self._columns, _COLUMN_TYPES)
        self._number_waiting()
        self._thread.shutdown()
        table, texts = Table(matches, teams, seats), self._ids
        players = table.seats["player"]
        for numbers in map(Future.result, self._rounds):
            players[: len(numbers)] = numbers
            players = players[len(numbers) :]
        ids = LateIds(lambda: "\n".join(filter(None, texts)).split("\n") if any(texts) else [])
        history = History(ids, list(self._players.ids), self._kinds, table)
        return screened(history, fingerprints, hashes, self._line_of, model)

    def _number_waiting(self) -> None:
        if names := self._waiting:
            self._rounds.append(self._thread.submit(lambda: self._players.numbers(Texts.join(names)).astype(np.int32)))
        self._waiting, self._waiting_seats = [], 0

    def _line_of(self, index: int) -> int:
        part = bisect_right(self._starts, index) - 1
        return self._lines[part][index - self._starts[part]]


def names_in(table: Table, names: list[str]) -> list[str]:
    """Those of the names that have a seat. The seats are changed to index them."""
    played = np.bincount(table.seats["player"], minlength=len(names)) > 0
    if not played.all():
        table.seats["player"] = (np.cumsum(played) - 1)[table.seats["player"]]
    return list(compress(names, played.tolist()))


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
    table, ids = history.table.select(keep), list(compress(history.ids, keep.tolist()))
    names = names_in(table, history.names)
    reasons = [(line_of(suspects[place]), refusal) for place, refusal in refused.items()]
    return History(ids, names, history.kinds, table, len(duplicates), reasons)
