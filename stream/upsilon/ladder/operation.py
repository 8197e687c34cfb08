"""An operator's action in progress on a ladder."""

from dataclasses import dataclass, field

import numpy as np

from upsilon.errors import Refusal
from upsilon.events import Id
from upsilon.ladder.amendments import Overlay
from upsilon.ladder.archive import Archive
from upsilon.ladder.entry import Entry
from upsilon.ladder.journal import Journal
from upsilon.ladder.ladder import Ladder
from upsilon.ladder.recording import record_changes
from upsilon.ladder.replay import filler
from upsilon.ladder.stepping import concerns_everyone, take_step
from upsilon.ladder.steps import Step


@dataclass
class Operation:
    """Slots travel as arrays, even of one."""

    ladder: Ladder[str]
    journal: Journal
    archive: Archive
    id: str
    verb: str
    at: float | None
    matches: int = 0  # how many it voided or corrected
    unknown: list[str] = field(default_factory=list)  # match ids that it voided ahead of their matches

    def find(self, player: Id) -> np.ndarray:
        name = str(player)
        self.archive.load(self.ladder, [name])
        if name not in self.ladder.roster.slot:
            raise Refusal(f"there is no player {name!r}", "not_found")
        return self.ladder.roster.slots([name])

    def number(self, slot: np.ndarray) -> int:
        return int(self.ladder.roster.people["number"][slot[0]])

    def names_of(self, numbers: np.ndarray) -> list[str | None]:
        roster = self.ladder.roster
        cached = np.full(self.ladder.head.numbers, -1)
        cached[roster.people["number"][: len(roster)]] = np.arange(len(roster))
        slots = cached[numbers]
        stored = iter(self.archive.names(numbers[slots < 0].tolist()))
        return [roster.keys[slot] if slot >= 0 else next(stored) for slot in slots.tolist()]

    def step(self, step: Step, slots: np.ndarray | None = None) -> None:
        ladder, named = self.ladder, np.zeros(0, np.int64) if slots is None else slots
        if concerns_everyone(step, ladder.head.rules):
            self.archive.load(ladder)
        fill = filler(ladder.head.first_rules, self.archive, Overlay(self.archive.amendments()), ladder.head.position)
        self.record(*take_step(ladder, step, named, fill), also=named, step=step)

    def record(self, slots: np.ndarray, before: np.ndarray, also: np.ndarray, step: Step | None = None) -> None:
        """Writes to the ledger the players whose ratings moved, and those of `also` in any case."""
        worth = (self.ladder.ratings[slots] != before) | np.isin(slots, also)
        record_changes(
            self.ladder, self.journal, slots[worth], before[worth], Entry(0, self.verb, self.id, at=self.at), step
        )

    def drop(self, slot: np.ndarray) -> None:
        """Forgets the name of a player who has been cleared."""
        self.journal.dropped_names.append(self.ladder.roster.keys[slot[0]])
        self.journal.dropped_numbers.append(self.number(slot))
        self.ladder.roster.rekey(slot[0], None)
        self.ladder.head.players -= 1
