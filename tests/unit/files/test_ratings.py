import csv
import io
from datetime import UTC, datetime

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from upsilon.actions import ImportedRating
from upsilon.errors import Refusal
from upsilon.files import read_ratings, write_table

COLUMNS = ["player", "rating", "matches", "last_played"]
WHEN = datetime(1969, 5, 1, 12, 30, tzinfo=UTC)
NAMES = st.lists(st.text("'=+-@ \",;|a0.e\u0301\xa0{[", min_size=1, max_size=5), min_size=1, max_size=8, unique=True)


@pytest.mark.parametrize("form", ["csv", "json"])
@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(names=NAMES)
@example(names=["=1+1", "'=1+1", "'t Hooft", "007", "7", " ann", "ann", "ann ", "é", "e\u0301", "null", "player"])
def test_what_is_written_reads_back(tmp_path_factory, form, names):
    rows = [(name, 987.125 - 500 * n, n or None, WHEN if n else None) for n, name in enumerate(names)]
    path = tmp_path_factory.getbasetemp() / f"ratings.{form}"
    with path.open("wb") as stream:
        write_table(rows, COLUMNS, stream, form)
    assert read_ratings(path) == [ImportedRating(*row) for row in rows]


def test_no_cell_is_a_formula_and_numbers_stay_numbers():
    stream = io.BytesIO()
    write_table(
        [{"player": name, "rating": -5.5} for name in ["=A1", "+1", "-1", "@x", "\t=1", "ann"]], COLUMNS[:2], stream
    )
    rows = list(csv.reader(io.StringIO(stream.getvalue().decode())))
    assert rows[1:] == [[name, "-5.5"] for name in ["'=A1", "'+1", "'-1", "'@x", "'\t=1", "ann"]]


def test_another_system_s_export(tmp_path):
    path = tmp_path / "old.csv"
    path.write_text(
        "Club ladder\n\nRank;Name;Elo;Games played;Last seen\n1;Ann;1\xa0900,5;12;31.01.2024\n2;Bo;1.300;;\n", "utf-8"
    )
    ann = ImportedRating("Ann", 1900.5, 12, datetime(2024, 1, 31, tzinfo=UTC))
    assert read_ratings(path) == [ann, ImportedRating("Bo", 1300)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("bo,high,", "'high' is not a number"),
        ("ann,1,", "on line 2 too"),
        ("bo,1e9,", "<="),
        ("bo,1,2.5", "int"),
        ("Total,1500,", "sum of"),
    ],
)
def test_a_bad_row_stops_an_import(tmp_path, row, cause):
    (tmp_path / "r.csv").write_text(f"player,rating,matches\nann,1500,\n{row}\n")
    with pytest.raises(Refusal, match=f"line 3: .*{cause}"):
        read_ratings(tmp_path / "r.csv")
