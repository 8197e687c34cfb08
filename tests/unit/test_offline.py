import csv
import gzip
import io
import json
import random
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

import upsilon
from tests.shared import data_file, read_set
from upsilon.cli import main
from upsilon.errors import Refusal
from upsilon.files import ReadOptions, read_matches
from upsilon.offline import read_history

TWINS = {"football": "football-results.csv.gz", "nfl": "nfl-games.csv.gz"}


def duel(match_id, winner, loser, **more):
    return {"id": match_id, "ladder": "chess", "teams": [[winner], [loser]], "ranks": [1, 2]} | more


def run(content, *flags):
    text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
    return CliRunner().invoke(main, ["rate", "-", *flags], input=text, catch_exceptions=False)


def ratings(*arguments, **options):
    return {row["player"]: row["rating"] for row in upsilon.rate(*arguments, **options)}


def test_equal_ratings_share_a_rank():
    rows = json.loads(run([duel(1, "cy", "di"), duel(2, "ann", "bo", at=86_400)], "--json").stdout)
    assert [(row["rank"], row["player"], row["rating"]) for row in rows] == [
        (1, "ann", 1516),
        (1, "cy", 1516),
        (3, "bo", 1484),
        (3, "di", 1484),
    ]
    assert [rows[2][key] for key in ("matches", "wins", "losses", "last_played")] == [1, 0, 1, "1970-01-02T00:00:00Z"]


def test_ratings_are_those_of_the_textbook_formula():
    expected = {}
    for match in read_set("nfl"):
        ((a,), (b,)), (rank_a, rank_b) = match["teams"], match["ranks"]
        gap = expected.setdefault(a, 1500) - expected.setdefault(b, 1500)
        change = 32 * ((rank_a < rank_b) + (rank_a == rank_b) / 2 - 1 / (1 + 10 ** (-gap / 400)))
        expected[a], expected[b] = expected[a] + change, expected[b] - change
    assert ratings(data_file("nfl.jsonl.gz")) == pytest.approx(expected, abs=1e-4)


def test_duplicates_reused_ids_and_weights_are_treated_as_live():
    events = [
        duel(1, "ann", "bo"),
        duel("1", "bo", "ann", ranks=[2, 1], at=5),  # the same result, listed the other way
        duel(1, "bo", "ghost"),
        duel(2, "cy", "ghost", weight=500),
        duel(2, "cy", "di"),  # the refused match left its id free
        {"type": "void", "id": "v", "ladder": "chess", "matches": [1]},
    ]
    refused = run(events)
    assert (refused.exit_code, refused.stdout) == (1, "")
    for report in (
        "line 3: id '1' was already used",
        "line 4: the match multiplies K",
        "line 6: the void event was not",
    ):
        assert report in refused.stderr
    skipped = run(events, "--skip-bad-rows", "--json")
    rated = {row["player"]: row["rating"] for row in json.loads(skipped.stdout)}
    assert (skipped.exit_code, rated) == (0, {"ann": 1516, "bo": 1484, "cy": 1516, "di": 1484})
    assert "counted once: 1" in skipped.stderr


@pytest.mark.parametrize(
    "matches",
    [
        [duel(1, "ann", "bo"), duel(1, "bo", "cy", ladder="go")],
        [
            {"id": 1, "ladder": "chess", "winner": "ann", "loser": "bo"},
            {"id": 1, "ladder": "go", "winner": "bo", "loser": "cy"},
        ],
    ],
)
def test_ladders_are_never_mixed(matches):
    for options in ({}, {"ladder": "golf"}):
        with pytest.raises(Refusal, match="--ladder: 'chess', 'go'"):
            upsilon.rate(matches, **options)
    assert ratings(matches, ladder="go") == {"bo": 1516, "cy": 1484}


def test_a_bad_row_takes_no_other_with_it():
    rows = json.dumps([{"winner": "ann", "loser": "ann"}, {"winner": "ann", "loser": "bo"}])
    assert [row["rating"] for row in json.loads(run(rows, "--skip-bad-rows", "--json").stdout)] == [1516, 1484]


def test_csv_output_and_lookalike_names():
    result = run("winner,loser\nAnn Lee,=cmd\nann  lee,bo\n", "--csv")
    assert [row["player"] for row in csv.DictReader(io.StringIO(result.stdout))] == [
        "Ann Lee",
        "ann  lee",
        "'=cmd",
        "bo",
    ]
    assert "'Ann Lee', 'ann  lee'" in result.stderr


def test_frames_and_dicts():
    table = {"date": [date(2024, 1, 2), date(2024, 1, 1)], "winner": [1, 2], "loser": [2, 3], "weight": [None, 2.0]}
    events = [duel(1, 2, 3, weight=2, home=1), duel(2, 1, 2)]
    rows = [dict(zip(table, values, strict=True)) for values in zip(*table.values(), strict=True)]
    change = 32 / (1 + 10 ** (-32 / 400))
    for matches in (
        pd.DataFrame(table),
        pl.DataFrame(table),
        iter(rows),
        events,
        pd.DataFrame(events),
        pl.DataFrame(events),
    ):
        assert ratings(matches) == pytest.approx({"1": 1500 + change, "2": 1532 - change, "3": 1468})
    arrays = pd.DataFrame(events).assign(at=pd.Timestamp("2024-01-02", tz="UTC"), ranks=[np.array([1, 2])] * 2)
    assert upsilon.rate(arrays)[0]["last_played"] == datetime(2024, 1, 2, tzinfo=UTC)
    stamped = pd.DataFrame(table).assign(date=pd.to_datetime(["2024-01-02 10:00", None]), winner=[["a", "b"], ["c"]])
    played = {row["player"]: row["last_played"] for row in upsilon.rate(stamped)}
    assert (played["b"], played["c"]) == (datetime(2024, 1, 2, 10, tzinfo=UTC), None)
    with pytest.raises(Refusal, match="line 3: loser is empty"):
        upsilon.rate([*rows, {"winner": "x"}])
    with pytest.warns(UserWarning, match="line 3"):
        assert len(upsilon.rate([*rows, {"winner": "x"}], skip_bad_rows=True)) == 3


@pytest.mark.parametrize("seed", range(16))
def test_a_table_gives_the_history_of_the_events_published_from_it(seed):
    rng, rows = random.Random(seed), []
    for match in range(30):
        shared = {"match_id" if seed % 2 else "match": match, "date": f"19{rng.randint(60, 80)}-01-01 00:00:00.1"}
        shared |= {"kind": rng.choice(["", "cup"]), "weight": rng.choice([None, 0.5])}
        for seat, player in enumerate(rng.sample(range(12), rng.randint(2, 7))):
            team = {"team": seat % 3, "score": rng.randint(0, 2), "home": seat == 1}
            rows.append(shared | team | {"player": f"é{player}", "played": rng.choice([1, 0.5]), "left": seat == 4})
    flaws = [{}, {"played": 1.5}, {"player": "x" * 300}, {"player": "a\nb"}, {"score": 1e16}, {"kind": "\x07"}, {}, {}]
    rows[0] |= flaws[seed // 2]
    if seed // 2 == 6:
        rows[1]["player"] = rows[0]["player"]
    events = [match for chunk in read_matches(rows, ReadOptions(ladder="x")) for match in chunk.matches]
    (direct, problems), (published, _) = (read_history(source, ReadOptions()) for source in (rows, events))
    assert len(problems) == 30 - len(events) == (0 < seed // 2 < 7)
    assert list(direct.ids) == list(published.ids)
    for history in (direct, published):
        history.table.seats["player"] = np.argsort(np.argsort(history.names))[history.table.seats["player"]]
    assert sorted(direct.names) == sorted(published.names)
    assert [part.tobytes() for part in direct.table] == [part.tobytes() for part in published.table]


def dated(pattern):
    return lambda rows: [rows[0], *([format(date.fromisoformat(row[0]), pattern), *row[1:]] for row in rows[1:])]


RESAVED = {
    "day-first": (";", dated("%d.%m.%Y")),
    "month-first": (",", dated("%m/%d/%Y")),
    "month names": ("\t", dated("%b %d, %Y")),
    "letter case": (
        ",",
        lambda rows: [[cell.upper() for cell in rows[0]], *([*r[:-1], r[-1].title()] for r in rows[1:])],
    ),
    "title and empty rows": (";", lambda rows: [["All results"], [], *rows[:50], [], [""] * 9, *rows[50:], []]),
    "newest first": (",", lambda rows: [rows[0], *rows[:0:-1]]),
}


@pytest.mark.parametrize("name", TWINS)
def test_real_tables_give_the_ratings_of_their_twins_however_saved(tmp_path, name):
    expected = upsilon.rate(data_file(f"{name}.jsonl.gz"), "elo:home=70")
    assert upsilon.rate(data_file(TWINS[name]), "elo:home=70") == expected
    with gzip.open(data_file(TWINS[name]), "rt", encoding="utf-8", newline="") as text:
        rows = list(csv.reader(text))
    for variant, (separator, change) in RESAVED.items():
        with (tmp_path / "saved.csv").open("w", encoding="utf-8-sig", newline="") as text:
            csv.writer(text, delimiter=separator).writerows(change(rows))
        assert upsilon.rate(tmp_path / "saved.csv", "elo:home=70") == expected, variant
