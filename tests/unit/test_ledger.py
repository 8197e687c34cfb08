"""The ledger's stored form, and the checkpoints that it is replayed from."""

import numpy as np
import pytest

from upsilon.events import Match, flatten
from upsilon.ladder.batch import tabulate
from upsilon.ladder.entry import pack_entry, unpack_entry
from upsilon.ladder.head import Checkpoint
from upsilon.ladder.journal import Journal
from upsilon.ladder.ladder import Ladder
from upsilon.ladder.recording import record_matches
from upsilon.rules import Rules

STORED_DUEL = "000000009b0df5d7a25c03327d86cbe17080cbeb847c86ec17547f12e53300"


def play(ladder, count):
    """Ann beats Bo so many times. Returns the journal."""
    matches = [Match(f"m{number}", "chess", (("ann",), ("bo",)), (1, 2), 1_767_225_600) for number in range(count)]
    ladder.journal = journal = Journal()
    record_matches(ladder, journal, tabulate(flatten(matches)))
    return journal


@pytest.mark.parametrize("count", [1, 7, 8, 500])
def test_an_entry_comes_back_as_it_was(count):
    ((entry, _),) = play(Ladder.of_rules(Rules()), count).entries
    assert unpack_entry(pack_entry(entry)) == entry


def test_a_stored_duel_opens():
    entry = unpack_entry(bytes.fromhex(STORED_DUEL))
    assert entry == play(Ladder.of_rules(Rules()), 1).entries[0].entry
    assert entry.change_rows()["change"].tolist() == [16_000_000, -16_000_000]


@pytest.mark.parametrize("number", [2, 65_537])
def test_a_checkpoint_saves_a_player_however_long_they_were_idle(number):
    ladder = Ladder.of_rules(Rules())
    ladder.head.checkpoints = [Checkpoint(1)]
    play(ladder, 1)
    before = ladder.roster.rows[:2].copy()
    ladder.head.checkpoints = [Checkpoint(number, ladder.head.position, ladder.head.recorded)]
    (saved,) = play(ladder, 1).checkpoint_rows[number]
    assert np.array_equal(np.frombuffer(saved, np.int64), before.ravel())
