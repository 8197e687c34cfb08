"""Whatever the bytes, a reader gives sound matches or says why not."""

import gzip
import io
import math

import msgspec
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.faults.strategies import damaged, events, seeded, sound_matches
from upsilon.actions import check_action
from upsilon.decoding import decode_event, ladder_named_in
from upsilon.errors import Refusal
from upsilon.events import Match, flatten
from upsilon.files import ReadOptions, read_matches, read_ratings


def all_finite(value):
    if isinstance(value, dict | list | tuple):
        return all(map(all_finite, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, float) or math.isfinite(value)


@seeded(100)
@given(sound_matches)
def test_a_sound_match_is_never_refused(value):
    assert len(flatten([decode_event(value)]).ids) == 1


@seeded(400)
@given(events, st.lists(st.tuples(st.sampled_from(["ce_id", "ce_time"]), st.none() | st.binary(max_size=3))))
def test_an_event_is_read_or_refused_with_a_cause(value, headers):
    try:
        event = decode_event(value, headers)
        flatten([event]) if isinstance(event, Match) else check_action(event)
    except Refusal as refusal:
        assert str(refusal).encode()
        assert (ladder_named_in(value) or "?").encode()
    else:
        assert all_finite(msgspec.to_builtins(event))


TABLES = [
    "date,home_team,away_team,home_score,away_score,neutral\n2026-05-01,a,b,1,0,TRUE\n2026-05-02,b,c,2,2,FALSE",
    "id,date,white,black,result,weight\n1,13/05/2026,a,b,1-0,1\n2,14/05/2026,b,c,1/2-1/2,0.5",
    "match,date,player,team,rank\n1,1767225600,a,x,1\n1,1767225600,b,y,2\n1,1767225600,c,y,2",
    "winner,loser\na,b\nb,c",
    "player,rating,matches,last_played\na,1612.5,40,2026-05-01\nb,1400,3,2026-05-02",
]
CELLS = ["", "NaN", "inf", "-inf", "1e999", "1e308", "-1", "9" * 30, "0000-00-00", "9999-12-31", "1e18", '"', "é" * 200]


@st.composite
def odd_rows(draw):
    rows = [line.split(",") for line in draw(st.sampled_from(TABLES)).split("\n")]
    for _ in range(draw(st.integers(1, 3))):
        row = draw(st.sampled_from(rows[::-1]))
        row[draw(st.integers(0, len(row) - 1))] = draw(st.sampled_from(CELLS) | st.text(max_size=4))
    return rows


def workbook(text):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for line in text.split("\n"):
        book.active.append(line.split(","))
    book.save(saved)
    return saved.getvalue()


tables = odd_rows().map(lambda rows: "\n".join(map(",".join, rows)).encode())
lines = st.lists(events, max_size=3)
FILES = {
    "table": tables | damaged(st.sampled_from(TABLES).map(str.encode)),
    "lines": lines.map(b"\n".join),
    "array": lines.map(lambda values: b"[" + b",".join(values) + b"]"),
    "packed": damaged(st.sampled_from([gzip.compress(TABLES[0].encode(), mtime=0), workbook(TABLES[0])])),
}


@pytest.mark.parametrize("form", FILES)
@seeded(80)
@given(st.data())
def test_a_file_gives_sound_matches_or_a_cause(tmp_path, form, data):
    (path := tmp_path / "club").write_bytes(data.draw(FILES[form]))
    try:
        chunks = list(read_matches(path, ReadOptions()))
    except Refusal as refusal:
        assert str(refusal)
        return
    for chunk in chunks:
        assert [decode_event(payload) for payload in chunk.payloads] == list(chunk.matches)
        assert len(flatten(chunk.matches).ids) == len(chunk.matches)
        assert all_finite(msgspec.to_builtins(chunk.matches)) and all(problem.cause for problem in chunk.problems)


@seeded(100)
@given(tables)
def test_a_file_gives_finite_ratings_or_a_cause(tmp_path, content):
    (path := tmp_path / "ratings").write_bytes(content)
    try:
        assert all_finite(msgspec.to_builtins(read_ratings(path)))
    except Refusal as refusal:
        assert str(refusal)
