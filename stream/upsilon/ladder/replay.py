"""Rating a ladder's history again: the one mechanism behind void, correction, refund, merge and filling a track."""

from collections.abc import Iterable, Sequence
from typing import Self

import msgspec
import numpy as np

from upsilon.errors import Refusal
from upsilon.ladder.amendments import Overlay
from upsilon.ladder.archive import Archive
from upsilon.ladder.entry import Entry, join_tables
from upsilon.ladder.head import Checkpoint, Head, unpack_head
from upsilon.ladder.journal import Journal
from upsilon.ladder.ladder import Ladder
from upsilon.ladder.row import PLAYER, PLAYER_WORDS
from upsilon.ladder.stepping import Filler, players_in, take_step
from upsilon.ladder.steps import Seed, SetRules
from upsilon.models.common.table import MATCH
from upsilon.rules import Rules

_RUN = 8192  # small entries are rated together, up to about this many matches


class Replay(Ladder[int]):
    """A ladder that knows its players by number."""

    def __init__(self, head: Head, archive: Archive, overlay: Overlay, journal: Journal | None = None) -> None:
        super().__init__(head, journal)
        self._archive, self._overlay = archive, overlay

    @classmethod
    def from_checkpoint(cls, live: Head, start: Checkpoint, archive: Archive, overlay: Overlay) -> Self:
        """A checkpoint holds the rows of just those players who have changed since. Number 0 is the ladder's birth."""
        require_history(archive, start.position)
        if not start.number:
            return cls(Head(live.first_rules, live.first_rules), archive, overlay, Journal())
        packed, *blocks = archive.checkpoint(start.number)
        replay = cls(unpack_head(packed), archive, overlay, Journal(checkpoint_heads={start.number: packed}))
        replay.head.checkpoints = [kept for kept in live.checkpoints if kept.number <= start.number]
        for later in live.checkpoints:
            if later.number > start.number:
                packed, *more = archive.checkpoint(later.number)
                # A change of tracks touches everyone, so rows of another shape add nobody.
                blocks += more if unpack_head(packed).rules.tracks == replay.head.rules.tracks else []
        replay.adopt(np.frombuffer(b"".join(blocks), np.int64).reshape(-1, len(replay.newcomer)))
        # The checkpoint is written anew, and a live row that is marked as saved must still be found in it.
        replay.touch(np.arange(len(replay.roster)))
        return replay

    def adopt(self, rows: np.ndarray) -> None:
        """Takes the first row given for each player who is older than the checkpoint and has none yet."""
        people = rows[:, :PLAYER_WORDS].view(PLAYER)[:, 0]
        numbers, first = np.unique(people["number"], return_index=True)
        wanted = (people["born"][first] < self.head.checkpoint.number) & ~np.isin(numbers, self.roster.keys)
        if wanted.any():
            self.roster.put(numbers[wanted].tolist(), rows[first[wanted]])

    def _numbers_for(self, keys: Sequence[int]) -> Sequence[int]:
        return keys

    def run(self, until: float = np.inf) -> None:
        """Goes through the ledger from the head's position."""
        run: list[Entry] = []
        room = 0
        for entry in self._archive.entries(self.head.position):
            if entry.position > until:
                break
            if entry.matches:
                if not run:
                    self.checkpoint_if_due()
                    room = MATCH.itemsize * min(_RUN, self.matches_until_checkpoint() if self.journal else _RUN)
                run.append(entry)
                room -= len(entry.matches)
            if room <= 0 or not entry.matches:
                self._rate_again(run)
                run = []
            if not entry.matches:
                self._act_again(entry)
        self._rate_again(run)

    def _slots(self, numbers: Iterable[int]) -> np.ndarray:
        return self.meet(self._overlay.numbers(np.asarray(numbers, np.int64)).tolist())

    def _rate_again(self, entries: list[Entry]) -> None:
        if not entries:
            return
        recorded = join_tables(entries)
        total, numbers = self.head.recorded + len(recorded.matches), recorded.seats["player"].copy()
        table = self._overlay.amend(recorded, entries[0].position)
        if table is not recorded:
            self.touch(self._slots(numbers))  # those whose matches no longer count must go back too
        table.seats["player"] = self._slots(table.seats["player"])
        for day in self.days(table):
            self.age(day)
            self.rate(day)
        self.head.position, self.head.recorded = entries[-1].end, total

    def _act_again(self, entry: Entry) -> None:
        self.touch(self._slots(entry.players()))
        if step := entry.step:
            step = self._without_doubles(step) if isinstance(step, Seed) else step
            fill = filler(self.head.first_rules, self._archive, self._overlay, entry.position - 1)
            take_step(self, step, self._slots(players_in(step)), fill)
        self.head.position = entry.end

    def _without_doubles(self, seed: Seed) -> Seed:
        """Of two imported ids that have since been merged, the one that remains gives the rating."""
        merged, chosen = self._overlay.numbers(np.array(seed.players)).tolist(), dict[int, int]()
        for index, (number, into) in enumerate(zip(seed.players, merged, strict=True)):
            if number == into or into not in chosen:
                chosen[into] = index
        return Seed(*([column[index] for index in chosen.values()] for column in msgspec.structs.astuple(seed)))


class _Solo(Replay):
    """One model alone, over the whole history. Policies act on it only if it is to be published."""

    def __init__(self, spec: str, published: bool, first: Rules, archive: Archive, overlay: Overlay) -> None:
        self._spec, self._published = spec, published
        super().__init__(Head(self._alone(first), first), archive, overlay)
        self.governed = published

    def _alone(self, rules: Rules) -> Rules:
        rules = rules if self._published else Rules(start=rules.start)
        return msgspec.structs.replace(rules, model=self._spec, forecaster=self._spec, shadows=())

    def _act_again(self, entry: Entry) -> None:
        if isinstance(entry.step, SetRules):
            entry.step = SetRules(self._alone(entry.step.rules), False)
        super()._act_again(entry)


def filler(first: Rules, archive: Archive, overlay: Overlay, until: int) -> Filler:
    def fill(spec: str, published: bool) -> Ladder[int]:
        require_history(archive, 0)
        solo = _Solo(spec, published, first, archive, overlay)
        solo.run(until)
        return solo

    return fill


def require_history(archive: Archive, after: int) -> None:
    if archive.trimmed > after:
        raise Refusal(
            f"this needs the ledger from position {after + 1:,}, but it is trimmed up to {archive.trimmed:,}",
            "too_old",
        )
