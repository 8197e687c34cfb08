"""The columnar forms of strings, each against what plain Python makes of the same."""

import json
import random

import hiredis
import msgspec
import numpy as np

from upsilon.events import Match, flatten
from upsilon.ladder.batch import Batch, tabulate
from upsilon.ladder.journal import Journal
from upsilon.ladder.ladder import Ladder
from upsilon.ladder.recording import record_matches
from upsilon.numbering import Numbering
from upsilon.pipeline.changes import change_records, withdrawal_records
from upsilon.store.packing import command_parts, pack_columns
from upsilon.texts import Texts


def words(rng, count, letters="aé1"):
    return ["".join(rng.choices(letters, k=rng.randint(1, 10))) for _ in range(count)]


def batch_of(events):
    return tabulate(flatten(msgspec.convert(events, list[Match])))


def random_matches(rng, count, letters="ab日"):
    for number in range(count):
        players = iter(f"{word}{seat}" for seat, word in enumerate(words(rng, 12, letters)))
        teams = [[next(players) for _ in range(rng.randint(1, 3))] for _ in range(rng.randint(2, 4))]
        ranks, kind = [rng.randint(1, 3) for _ in teams], rng.choice([None, "cup"])
        yield {"id": f"{letters}{number}", "ladder": "l", "teams": teams, "ranks": ranks, "kind": kind, "at": number}


def test_numbering_agrees_with_a_dict_through_renames_and_drops():
    rng, numbering, expected, given = random.Random(1), Numbering(), {}, []
    for size in (0, 1, 10, 5000, 3, 20_000):
        names = words(rng, size)
        assert numbering.find(Texts.of(names)).tolist() == [expected.get(name, -1) for name in names]
        for name in names:
            if name not in expected:
                expected[name] = len(given)
                given.append(name)
        assert numbering.numbers(Texts.of(names)).tolist() == [expected[name] for name in names]
        for old in rng.sample(sorted(expected), len(expected) // 20):
            number, new = expected.pop(old), rng.choice([None, f"{old}!{size}"])
            numbering.rename(number, new)
            if new:
                expected[new], given[number] = number, new
            assert old not in numbering
    assert list(numbering.ids) == given
    assert len(numbering) == len(expected)


def test_packed_columns_are_what_hiredis_packs():
    rng = random.Random(2)
    fields, values = words(rng, 300), [rng.randbytes(rng.choice([0, 9, 10, 99, 100, 1000])) for _ in range(300)]
    packed = command_parts("HSET", b"key", *pack_columns(Texts.of(fields), Texts.of_values(values)))
    pairs = [part for pair in zip(fields, values, strict=True) for part in pair]
    assert b"".join(packed) == hiredis.pack_command(("HSET", b"key", *pairs))


def test_parts_of_a_batch_equal_the_batch_of_those_events():
    rng = random.Random(3)
    events = list(random_matches(rng, 60))
    whole, rows = batch_of(events), rng.sample(range(60), 25)

    def content(batch):
        batch = Batch.join([batch])
        batch.table.seats["player"] = 0
        return list(batch.ids), list(batch.names), [it.tobytes() for it in (*batch.table, batch.fingerprints)]

    assert content(whole.take(np.array(rows))) == content(batch_of([events[row] for row in rows]))
    assert content(Batch.join([whole.part(40, 60), whole.part(3, 9)])) == content(batch_of(events[40:] + events[3:9]))


def test_changes_are_json_whatever_the_ids_hold():
    events = list(random_matches(random.Random(4), 400, 'a"\\n日/'))
    ladder, journal = Ladder.of_model("elo"), Journal()
    ladder.journal = journal
    record_matches(ladder, journal, batch_of(events))
    records = [json.loads(it) for named in journal.entries for it in change_records('a"b', 1500, named)]
    changes = [change for record in records for change in record["changes"]]
    assert {record["ladder"] for record in records} == {'a"b'}
    seats = [(event["id"], name) for event in events for team in event["teams"] for name in team]
    assert sorted((change["match"], change["player"]) for change in changes) == sorted(seats)
    assert [change["position"] for change in changes] == list(range(1, len(seats) + 1))
    ratings = dict(zip(ladder.roster.keys, (1500 + ladder.ratings / 1e6).tolist(), strict=True))
    assert {change["player"]: change["after"] for change in changes} == ratings

    (gone,) = map(json.loads, withdrawal_records("l", ['a"\\'], "erase", 7))
    nothing = {"match": None, "before": None, "after": None}
    assert gone == {"ladder": "l", "changes": [{"player": 'a"\\', "cause": "erase", "position": 7} | nothing]}
