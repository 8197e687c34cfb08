import gzip
import json
import subprocess
import sys

import pytest

from upsilon.errors import Refusal

EVENTS = [
    {"id": f"m{n}", "ladder": "chess", "teams": [["ann"], [f"bo{n}"]], "ranks": [1, 2], "note": "é"} for n in range(3)
]
LINES = "".join(json.dumps(event) + "\n" for event in EVENTS)
BARE = '{"teams": [["ann"], ["bo"]], "ranks": [1, 2]}\n'


def test_lines_are_passed_on_as_written(read):
    assert [payload for chunk in read(LINES).chunks for payload in chunk.payloads] == LINES.encode().splitlines()


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (LINES.rstrip(), [1, 2, 3]),
        (LINES.replace("\n", "\r"), [1, 2, 3]),
        ("\ufeff" + LINES.replace("\n", "\r\n\r\n"), [1, 3, 5]),
        (gzip.compress(LINES.encode()), [1, 2, 3]),
        (json.dumps(EVENTS), [1, 1, 1]),
        ("[\n" + LINES.rstrip().replace("\n", ",\n") + "\n]", [2, 3, 4]),
        (json.dumps({"matches": EVENTS, "next": None}), [1, 1, 1]),
        ("\n".join(json.dumps(event, indent=1) for event in EVENTS), [1, 18, 35]),
    ],
)
def test_forms_of_json(read, content, lines):
    found = read(content)
    assert (found.ids, found.lines, found.problems) == (["m0", "m1", "m2"], lines, {})


def test_each_bad_line_is_reported_and_the_rest_are_kept(read):
    bad = [
        "{not json",
        json.dumps(EVENTS[0] | {"ranks": [1]}),
        json.dumps(EVENTS[0] | {"teams": [["a"], ["a"]]}),
        json.dumps(EVENTS[0] | {"ladder": "{x}"}),
        json.dumps(EVENTS[0] | {"note": "x" * 900_000}),
        '{"type": "void", "id": 1, "ladder": "chess", "matches": []}',
    ]
    found = read("\n".join(bad) + "\n" + LINES)
    assert found.lines == [7, 8, 9]
    for line, cause in enumerate(["not JSON", "1 ranks", "twice", "braces", "the limit is", "length"], 1):
        assert cause in found.problems[line]


def test_lines_are_counted_across_blocks(read):
    found = read(LINES * 4000 + "oops\n" + LINES)
    assert (len(found.chunks) > 2, found.lines[-1], list(found.problems)) == (True, 12_004, [12_001])


def test_operator_events_keep_their_place(read):
    void = '{"type": "void", "id": "v", "ladder": "chess", "matches": ["m0"]}\n'
    chunks = read(LINES + void + LINES).chunks
    assert [line for c in chunks for line in [*c.lines, *(action.line for action in c.actions)]] == [*range(1, 8)]
    assert [action.payload for chunk in chunks for action in chunk.actions] == [void.strip().encode()]
    assert "moves only matches" in read(void, ladder="other").problems[1]


def test_ladder_comes_from_the_option_then_the_match_then_the_file(read):
    def ladders(**options):
        return [match.ladder for match in read(BARE + LINES, "go.jsonl", **options).matches[:2]]

    assert ladders() == ["go", "chess"]
    assert ladders(ladder="x") == ["x", "x"]
    assert ladders(ladder="x", keep_ladders=True) == ["x", "chess"]


def test_a_repeated_player_can_be_left_for_the_ladder_to_judge(read):
    assert len(read(BARE.replace("bo", "ann"), keep_repeats=True).matches) == 1


def test_damaged_files_are_refused_with_the_cause(read):
    with pytest.raises(Refusal, match="line 3: the file is not JSON"):
        read("[\n" + LINES + "]")
    with pytest.raises(Refusal, match="line 1: the file is not JSON"):
        read("// exported\n" + json.dumps(EVENTS, indent=1))
    with pytest.raises(Refusal, match="gzip file is damaged"):
        read(gzip.compress(LINES.encode())[:-12])
    with pytest.raises(Refusal, match="--encoding"):
        read(LINES.encode("utf-16"))
    assert len(read(LINES.encode("utf-16"), encoding="utf-16").matches) == 3


def test_standard_input_loads_neither_numba_nor_polars():
    script = (
        "import sys, upsilon; assert 'msgspec' not in sys.modules; from upsilon.files import read_matches;"
        "print(sum(len(chunk.matches) for chunk in read_matches('-')), {'numba', 'polars'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", script], input=gzip.compress(LINES.encode()), capture_output=True)
    assert run.stdout.strip() == b"3 set()"
