"""What operations need to read of a stored ladder."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from upsilon.ladder.amendments import Amendment
from upsilon.ladder.entry import Entry
from upsilon.ladder.ladder import Ladder


class Archive(Protocol):
    @property
    def trimmed(self) -> int:
        """Positions up to this have left the ledger."""

    def load(self, ladder: Ladder[str], names: Sequence[str] | None = None) -> None:
        """Adds to the roster those of these players, or of all, who are stored."""

    def names(self, numbers: Sequence[int]) -> list[str | None]: ...

    def receipts(self, ids: Sequence[str]) -> dict[str, bytes]: ...

    def entries(self, after: int) -> Iterator[Entry]: ...

    def entry_at(self, position: int) -> Entry | None: ...

    def checkpoint(self, number: int) -> list[bytes]:
        """Its packed head, then blocks of rows."""

    def amendments(self) -> dict[int, Amendment]: ...
