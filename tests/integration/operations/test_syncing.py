"""`upsilon publish`, and --sync with an edited spreadsheet."""

import json
import random

import pytest

from tests.installation import duel
from upsilon.cli.differences import moves_between

HEADINGS = "date,home team,away team,home score,away score"


def sheet_of(seed, count=60):
    draw = random.Random(seed)
    return [
        [f"2026-{1 + row // 28:02}-{1 + row % 28:02}", *draw.sample("abcdef", 2), draw.randrange(4), draw.randrange(4)]
        for row in range(count)
    ]


@pytest.fixture
def synced(upsilon, live, ladder, tmp_path):
    """Syncs these rows, and holds the ladder against `upsilon rate` unless it is told of a difference."""

    def sync(rows, *flags, **named):
        (file := tmp_path / "results.csv").write_text("\n".join([HEADINGS, *(",".join(map(str, it)) for it in rows)]))
        output = upsilon("publish", file, "--sync", "--ladder", ladder, "--json", *flags, **named)
        if named.get("fails"):
            return output
        if output[0]["differing"] == 0:
            assert live.ratings(ladder) == {it["player"]: it["rating"] for it in upsilon("rate", file, "--json")}
        return {name: value for name, value in output[0].items() if value and name != "ladder"}

    return sync


def test_each_kind_of_edit_ends_in_the_ratings_of_the_file(synced, live, ladder):
    rows = sheet_of(1)
    assert synced(rows) == {"added": 60}
    assert synced(rows) == {}
    rows[10][3] += 5
    assert synced(rows, "--dry-run") == synced(rows) == {"corrected": 1}
    removed = rows.pop(20)
    assert synced(rows) == {"voided": 1}
    rows[5][1] = "misspelt"
    assert synced(rows) == {"added": 1, "voided": 1, "moved": 1}
    rows += [removed, ["2026-01-06", "a", "misspelt", 9, 0], ["2025-01-01", "b", "c", 1, 0]]
    assert synced(rows) == {"added": 2, "corrected": 1, "moved": 2}
    assert live.client.act(ladder, "rebuild", dry_run=True).moved == 0
    assert live.client.audit(ladder).ok


def test_undated_rows_follow_the_order_of_the_file(upsilon, live, ladder):
    draw, rows = random.Random(2), [f"{id},{row[1]},{row[2]}" for id, row in enumerate(sheet_of(2, 30))]
    for _ in range(4):
        draw.shuffle(rows)
        table = "\n".join(["id,winner,loser", *rows[:25]])
        assert "equal those of" in upsilon("publish", "-", "--sync", "--ladder", ladder, input=table)
        assert [match["id"] for match in live.client.matches(ladder)] == [row.split(",")[0] for row in rows[:25]]


def test_a_sync_says_when_the_ratings_cannot_be_those_of_the_file(synced, live, ladder):
    synced(rows := sheet_of(3))
    live.client.act(ladder, "adjust", player="a", by=7)
    assert synced(rows) == {"differing": 1}
    live.client.act(ladder, "erase", player="b")
    assert synced(rows) == {"differing": 2}
    assert "b" not in live.ratings(ladder)


def test_a_sync_loses_nothing_to_a_wrong_file(synced, live, ladder):
    synced(rows := sheet_of(4))
    before = live.ratings(ladder)
    assert "line 3" in synced([rows[0], [*rows[1][:3], "x", 1], *rows[2:]], fails=True)
    assert "lacks 55 of the 60" in synced(rows[:5], fails=True)
    assert live.ratings(ladder) == before
    assert synced(rows[:5], "--yes") == {"voided": 55}
    live.client.act(ladder, "erase", player="nobody")  # which empties the outbox, so that all can be trimmed
    assert live.client.trim(ladder, 0).matches_dropped == 60
    assert "forgotten" in synced(rows, fails=True)


def test_moves_give_the_wanted_order():
    draw = random.Random(5)
    for size in list(range(8)) * 40:
        order, wanted = (draw.sample("abcdefgh"[:size], size) for _ in range(2))
        for moved, anchor in moves_between(list(order), wanted):
            order.remove(moved)
            order.insert(order.index(anchor), moved)
        assert order == wanted
    assert len(moves_between(list("abcdefgh"), list("bcdefgha"))) == 2


def test_publish_reports_bad_rows_and_sends_the_rest(upsilon, live, ladder):
    table = "id,winner,loser\n1,a,b\n2,,b\n3,c,d\n"
    assert "line 3" in upsilon("publish", "-", "--ladder", ladder, "--wait", input=table, fails=True)
    assert len(live.ratings(ladder)) == 4
    counts = upsilon("publish", "-", "--ladder", ladder, "--wait", "--skip-bad-rows", "--json", input=table)
    assert (counts["duplicates"], counts["unreadable"]) == (2, 1)


@pytest.mark.parametrize("flag", ["--wait", "--sync"])
def test_publish_points_out_a_name_typed_in_two_ways(upsilon, ladder, flag):
    assert "'Ann', 'ann'" in upsilon(
        "publish", "-", "--ladder", ladder, flag, input="id,winner,loser\n1,Ann,b\n2,ann,b"
    )


@pytest.mark.parametrize("direct", [False, True])
def test_publish_keeps_actions_in_their_place(live, ladder, direct):
    events = [{"type": "configure", "id": "c", "ladder": ladder, "settings": {"model": "elo:k=20"}}]
    events += [duel(1, ladder, "a", "b"), {"type": "adjust", "id": "x", "ladder": ladder, "player": "a", "to": 1490}]
    lines = "\n".join(map(json.dumps, [*events, duel(2, ladder, "a", "b")]))
    assert "Published 4 events" in live.run("publish", "-", "--wait", input=lines, direct=direct).stdout
    assert live.ratings(ladder) == {"a": 1500, "b": 1480}
