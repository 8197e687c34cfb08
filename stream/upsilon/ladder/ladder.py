"""Rating matches: the one path that live, offline and replayed ratings all take."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, Self

import numpy as np

from upsilon.ladder.attendance import attend, tick
from upsilon.ladder.head import Checkpoint, Head, pack_head
from upsilon.ladder.journal import Journal
from upsilon.ladder.policies import Policies, sound
from upsilon.ladder.roster import Key, Roster
from upsilon.ladder.row import PLAYER, PLAYER_WORDS, RANKED
from upsilon.models import parse_model
from upsilon.models.common.change import CAUSES
from upsilon.models.common.table import DAY, Table
from upsilon.models.common.track import Rated, Track
from upsilon.rules import Rules

# With two checkpoints kept, any of the last 120,000 matches can be undone without replaying the whole ledger.
CHECKPOINT_MATCHES = 120_000
CHECKPOINTS_KEPT = 2
_FEWEST_BETWEEN_CHECKPOINTS = 1000
_PAIRS_FOR_THREADS = 50_000


def lay_out(head: Head) -> dict[str, Track]:
    """The tracks of a ladder, each with its place in a player's row and what it has learned."""
    tracks, column = {}, PLAYER_WORDS
    for spec in head.rules.tracks:
        tracks[spec] = track = Track(parse_model(spec), column)
        column = track.end
        if spec in head.tracks:
            track.shared, track.sums = (np.frombuffer(bytearray(packed)) for packed in head.tracks[spec])
    return tracks


class Ladder(Generic[Key]):
    """The roster must already hold every stored player whom a call concerns; anyone else is taken to be new."""

    governed = True  # whether policies act on the published track
    trimmed = 0  # a checkpoint before this position is of no use

    def __init__(self, head: Head, journal: Journal | None = None, roster: type[Roster] = Roster) -> None:
        self.head, self.journal = head, journal
        self.complete = head.players == 0  # whether the roster holds every player
        self.follow_rules()
        self.roster: Roster[Key] = roster(len(self.newcomer))

    @classmethod
    def of_rules(cls, rules: Rules, journal: Journal | None = None) -> Self:
        rules = sound(rules)
        return cls(Head(rules, rules), journal)

    @classmethod
    def of_model(cls, model: str) -> Self:
        return cls.of_rules(Rules(model=model, forecaster=model))

    def follow_rules(self) -> None:
        self.policies, self.tracks = Policies(self.head.rules), lay_out(self.head)
        self.published = self.tracks[self.head.rules.model]
        row = np.zeros((1, max(track.end for track in self.tracks.values())), np.int64)
        row[:, :PLAYER_WORDS].view(PLAYER)["at"] = np.nan
        for track in self.tracks.values():
            track.state(row)[:] = track.newcomer
        self.newcomer = row[0]

    @property
    def ratings(self) -> np.ndarray:
        """Published centred micro-points, by slot."""
        return self.published.ratings(self.roster.rows)[: len(self.roster)]

    def packed_head(self) -> bytes:
        self.head.tracks = {spec: (track.shared.tobytes(), track.sums.tobytes()) for spec, track in self.tracks.items()}
        return pack_head(self.head)

    def meet(self, keys: Sequence[Key]) -> np.ndarray:
        """The slots of these players, with a newcomer's row for each unknown one."""
        head, roster, known = self.head, self.roster, len(self.roster)
        slots = roster.slots(keys)
        if new := len(roster) - known:
            roster.rows[known : len(roster)] = self.newcomer
            people = roster.people[known : len(roster)]
            people["number"] = self._numbers_for(roster.keys[known:])
            people["born"], people["saved"] = head.checkpoint.number, head.checkpoint.number & 0xFFFF
            head.players += new
            if self.journal:
                self.journal.born.append(np.arange(known, len(roster)))
        return slots

    def _numbers_for(self, keys: Sequence[Key]) -> Sequence[int] | np.ndarray:
        self.head.numbers += len(keys)
        return np.arange(self.head.numbers - len(keys), self.head.numbers)

    def touch(self, slots: np.ndarray) -> None:
        """To be called before rows change: the first change since a checkpoint saves a copy for it."""
        if not self.journal:
            return
        self.journal.touched.append(slots)
        if number := self.head.checkpoint.number:
            saved = self.roster.people["saved"]
            due = saved[slots] != number & 0xFFFF
            if number > 0xFFFF:  # the mark may be a whole lap old; a second copy does no harm
                due |= self.roster.people["last"][slots] <= self.head.checkpoint.position
            if len(unsaved := distinct(slots[due])):
                self.journal.checkpoint_rows.setdefault(number, []).append(self.roster.rows[unsaved].tobytes())
                saved[unsaved] = number & 0xFFFF

    def matches_until_checkpoint(self) -> int:
        """Under a retention, both checkpoints must lie in what is kept."""
        head, keep = self.head, self.head.rules.keep_matches
        apart = min(CHECKPOINT_MATCHES, max(keep // 2, _FEWEST_BETWEEN_CHECKPOINTS)) if keep else CHECKPOINT_MATCHES
        return head.checkpoint.matches + apart - head.recorded

    def checkpoint_if_due(self) -> None:
        head = self.head
        if self.journal and (self.matches_until_checkpoint() <= 0 or head.checkpoint.position < self.trimmed):
            begun = Checkpoint(head.checkpoint.number + 1, head.position, head.recorded)
            head.checkpoints = [*head.checkpoints, begun][-CHECKPOINTS_KEPT:]
            self.journal.checkpoint_heads[begun.number] = self.packed_head()
            self.journal.checkpoint_heads.pop(begun.number - CHECKPOINTS_KEPT, None)
            self.journal.checkpoint_rows.pop(begun.number - CHECKPOINTS_KEPT, None)

    def days(self, table: Table) -> list[Table]:
        """The table, cut before each match that starts a new day if idle players age. Call `age` before each part."""
        if not self.head.rules.ages:
            return [table]
        day = np.floor(tick(table.matches["at"].copy(), *self.head.recent_times, self.head.now)[0] / DAY)
        return table.split([0, *(np.flatnonzero(day[1:] > day[:-1]) + 1).tolist(), len(day)])

    def age(self, table: Table) -> tuple[np.ndarray, np.ndarray] | None:
        """Decays idle players up to the day of the table's first match. Returns their slots and former ratings."""
        head = self.head
        if not head.rules.ages or not len(table.matches):
            return None
        day = float(np.floor(tick(table.matches["at"][:1].copy(), *head.recent_times, head.now)[0][0] / DAY))
        if day <= head.swept:
            return None
        people = self.roster.people[: len(self.roster)]
        lost = self.policies.decay(people, self.ratings, head.swept, day)
        head.swept = day
        slots = np.flatnonzero(lost)
        self.touch(np.flatnonzero((lost > 0) | (self.policies.on_board(people, day) != (people["flags"] & RANKED))))
        before = self.ratings[slots]
        self.published.move(self.roster.rows, slots, -lost[slots])
        head.book("decay", -int(lost.sum()))
        return slots, before

    def rate(self, table: Table, with_pairs: bool = False) -> dict[str, Rated]:
        """Applies matches whose seats hold slots, on every track."""
        head = self.head
        self.touch(table.seats["player"].copy())
        clock, *recent = tick(table.matches["at"].copy(), *head.recent_times, head.now)
        idle, games, previous = attend(*table, clock, self.roster.people, head.position)

        def rate_on(track: Track) -> Rated:
            published = track is self.published and self.governed
            weights = self.policies.weights(table) if published else None
            return track.rate(table, self.roster.rows, idle, games, self.policies.of(published), weights, with_pairs)

        rated = dict(zip(self.tracks, _for_each_track(rate_on, list(self.tracks.values()), table), strict=True))
        changes, *_, books = rated[head.rules.model]
        changes["previous"] = previous
        for cause, micro_points in zip(CAUSES, books.tolist(), strict=True):
            if cause != "model" or not self.published.model.zero_sum:
                head.book(cause, micro_points)
        head.recent_times, head.now = (recent[0], recent[1]), float(clock[-1]) if len(clock) else head.now
        head.position += len(table.seats)
        head.recorded += len(table.matches)
        head.matches += len(table.matches)
        return rated

    def rank(self, slots: np.ndarray) -> np.ndarray:
        """Puts these distinct players on or off the leaderboard, as the rules say. Returns who was on it before."""
        people = self.roster.people_at(slots)
        was, now = people["flags"] & RANKED != 0, self.policies.on_board(people, self.head.swept)
        self.roster.people["flags"][slots] = people["flags"] & ~np.uint16(RANKED) | now
        self.head.ranked += int(np.count_nonzero(now)) - int(np.count_nonzero(was))
        return was


def _for_each_track(rate: Callable[[Track], Rated], tracks: list[Track], table: Table) -> list[Rated]:
    """Tracks share nothing that they write, so with many teams a match they are worth a thread each."""
    if len(table.teams) == 2 * len(table.matches) or table.pair_counts().sum() < _PAIRS_FOR_THREADS:
        return list(map(rate, tracks))
    with ThreadPoolExecutor(len(tracks)) as threads:
        return list(threads.map(rate, tracks))


def touched(journal: Journal) -> np.ndarray:
    return distinct(np.concatenate(journal.touched)) if journal.touched else np.zeros(0, np.int64)


def distinct(slots: np.ndarray) -> np.ndarray:
    """As np.unique, which takes several times as long on arrays of this size."""
    ordered = np.sort(slots)
    first = np.ones(len(ordered), bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return ordered[first]
