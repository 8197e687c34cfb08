"""Writing what happens to a ladder into its journal, as ledger entries."""

import numpy as np

from upsilon.ladder.batch import Batch
from upsilon.ladder.entry import CHANCE, ENTRY_CHANGES, Entry, NamedEntry
from upsilon.ladder.journal import Journal
from upsilon.ladder.ladder import Ladder
from upsilon.ladder.receipts import receipts_for
from upsilon.ladder.row import GONE
from upsilon.ladder.steps import Step
from upsilon.models.common.change import CHANGE
from upsilon.models.common.table import DAY, Table, plain_seats, starts
from upsilon.texts import Texts


def seat(ladder: Ladder[str], batch: Batch) -> None:
    """Points the batch's seats at the ladder's slots, and marks the bots."""
    seats = batch.table.seats
    if (fixed := ladder.policies.fixed_ratings(batch.names)) is not None:
        seats["fixed"] = fixed
    seats["player"] = ladder.meet(batch.names)


def record_matches(ladder: Ladder[str], journal: Journal, batch: Batch) -> None:
    ladder.checkpoint_if_due()
    seat(ladder, batch)
    first_match = first_seat = 0
    for table in ladder.days(batch.table):
        if (aged := ladder.age(table)) and len(aged[0]):
            record_changes(ladder, journal, *aged, Entry(0, "decay", "", at=ladder.head.swept * DAY))
        matches = slice(first_match, first_match := first_match + len(table.matches))
        seats = slice(first_seat, first_seat := first_seat + len(table.seats))
        positions = _record_table(ladder, journal, table, batch.ids[matches], batch.names[seats], batch.kinds)
        journal.rated.append((batch.ids[matches], receipts_for(positions, batch.fingerprints[matches])))


def _record_table(
    ladder: Ladder[str], journal: Journal, table: Table, ids: Texts, names: Texts, kinds: dict[int, str]
) -> np.ndarray:
    """Returns each match's position."""
    position, rules = ladder.head.position + 1, ladder.head.rules
    rated = ladder.rate(table)
    chances = np.empty(len(table.teams), CHANCE)
    chances["expected"], chances["forecast"] = rated[rules.model].expected, rated[rules.forecaster].expected
    table.seats["player"] = ladder.roster.people["number"][table.seats["player"]]

    first_seats = starts(table.matches["seats"])
    cuts = [0, len(ids)]
    if len(names) > ENTRY_CHANGES:
        cuts = sorted({*np.searchsorted(first_seats, range(0, len(names), ENTRY_CHANGES)).tolist(), len(ids)})
    seat_cuts, team_cuts = first_seats[cuts].tolist(), starts(table.matches["teams"])[cuts].tolist()
    for i in range(len(cuts) - 1):
        matches, teams, seats = (slice(bounds[i], bounds[i + 1]) for bounds in (cuts, team_cuts, seat_cuts))
        entry = Entry(
            position + seats.start,
            "match",
            ids[matches].lines(),
            table.seats[seats].tobytes(),
            rated[rules.model].changes[seats].tobytes(),
            table.matches[matches].tobytes(),
            table.teams[teams].tobytes(),
            chances[teams].tobytes(),
        )
        if kinds:
            entry.kinds = {code: kinds[code] for code in set(table.matches["kind"][matches].tolist()) if code}
        journal.entries.append(NamedEntry(entry, names[seats]))
    return position + first_seats[:-1]


def record_changes(
    ladder: Ladder[str],
    journal: Journal,
    slots: np.ndarray,
    before: np.ndarray,
    heading: Entry,
    step: Step | None = None,
) -> None:
    """Records that these distinct players, already touched, went from `before` to their ratings now."""
    head, people = ladder.head, ladder.roster.people
    changes = np.zeros(len(slots), CHANGE)
    changes["before"], changes["change"] = before, ladder.ratings[slots] - before
    changes["previous"] = people["last"][slots]
    people["last"][slots] = head.position + 1 + np.arange(len(slots))
    seats, gone = plain_seats(people["number"][slots]), (people["flags"][slots] & GONE).tolist()
    names = [None if left else name for name, left in zip(ladder.roster.keys_at(slots), gone, strict=True)]
    for start in range(0, max(len(slots), 1), ENTRY_CHANGES):
        part = slice(start, start + ENTRY_CHANGES)
        entry = Entry(head.position + 1, heading.cause, heading.ids, seats[part].tobytes(), changes[part].tobytes())
        entry.at, entry.step = heading.at, None if start else step
        journal.entries.append(NamedEntry(entry, names[part]))
        head.position = entry.end
