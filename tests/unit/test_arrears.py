"""Which rows a commit sets, logs and leaves, with a dict for Redis."""

import numpy as np

from upsilon.events import Match, flatten
from upsilon.ladder.batch import tabulate
from upsilon.ladder.journal import Journal
from upsilon.ladder.ladder import Ladder
from upsilon.ladder.recording import record_matches
from upsilon.rules import Rules
from upsilon.store.arrears import Arrears
from upsilon.store.writes import Writes


def test_every_row_is_in_the_hash_or_the_log_while_the_ladder_grows(monkeypatch):
    rng, ladder, arrears = np.random.default_rng(1), Ladder.of_rules(Rules()), Arrears()
    stored, log = {}, []

    def rows():
        return {name: ladder.roster.rows[slot].tobytes() for name, slot in ladder.roster.slot.items()}

    def add_players(_writes, _ladder, slots):
        ladder.rank(slots)
        stored.update({ladder.roster.keys[slot]: ladder.roster.rows[slot].tobytes() for slot in slots})

    def play(count, players):
        pairs = [rng.choice(players, 2, replace=False).tolist() for _ in range(count)]
        ladder.journal = Journal()
        record_matches(
            ladder, ladder.journal, tabulate(flatten([Match(1, "l", ((a,), (b,)), (1, 2)) for a, b in pairs]))
        )

    monkeypatch.setattr(Writes, "add_players", add_players)
    for step in range(150):
        play(20, 100 + 5 * step)
        arrears.postpone(writes := Writes(), ladder, ladder.journal, step)
        (_, _, pushed, _), (_, _, (kept_from, _), _), _ = writes.writes
        log = [*log, *pushed][kept_from:]
        logged = {
            name: row.tobytes()
            for names, block in zip(log[::2], log[1::2], strict=True)
            for name, row in zip(names.split(), np.frombuffer(block, f"V{ladder.newcomer.nbytes}"), strict=True)
        }
        assert stored | logged == rows()
    assert stored != rows() and len(log) < 150

    play(3000, 100_000)
    arrears.settle(writes := Writes(), ladder, ladder.journal)
    writes.add_journal(ladder, ladder.journal)
    assert stored == rows()
