"""The commands that ask and operate, as a user types them."""

import csv
import io
import json
import subprocess
import sys

import pytest
from pytest import approx

from tests.installation import duel


@pytest.fixture
def played(live, ladder):
    """a beats b, then c."""
    matches = [
        duel("m1", ladder, "a", "b", at="2026-05-01T12:00:00Z"),
        duel("m2", ladder, "a", "c", at="2026-05-03T12:00:00Z"),
    ]
    assert live.client.publish(matches, wait=True).rated == 2
    return ladder


def test_top_and_player(upsilon, played):
    assert [(it["player"], it["rank"]) for it in upsilon("top", played, "--json")] == [("a", 1), ("c", 2), ("b", 3)]
    assert upsilon("top", "--ladder", played, "--limit", 1, "--offset", 2).splitlines()[1].split()[:3] == [
        "3",
        "b",
        "1484.0",
    ]
    assert [it["player"] for it in upsilon("top", played, "--min-matches", 2, "--json")] == ["a"]
    assert "Beat b, rated 1500" in upsilon("player", "a", "--ladder", played)
    answer = upsilon("player", "a", "--ladder", played, "--json")
    assert (answer["rating"], [it["match"] for it in answer["changes"]]) == (approx(1531.264, abs=1e-3), ["m2", "m1"])
    assert "no player 'zed'" in upsilon("player", "zed", "--ladder", played, fails=True)
    assert "nowhere" in upsilon("top", "nowhere", fails=True)


def test_among_several_ladders_a_question_must_name_one(upsilon, live, played):
    live.client.publish(duel("m1", played + "2", "a", "b"), wait=True)
    assert "choose a ladder with --ladder" in upsilon("top", fails=True)
    assert played in upsilon("ladder")


def test_questions_import_neither_numpy_nor_numba(live, played):
    for command in (["top"], ["player", "a"], ["predict", "a", "b"], ["audit"], ["void", "m1"]):
        arguments = [*command, "--ladder", played, "--http", f"127.0.0.1:{live.port}"]
        done = subprocess.run([sys.executable, "-X", "importtime", "-m", "upsilon", *arguments], capture_output=True)
        imported = {line.rpartition(b"|")[2].strip() for line in done.stderr.splitlines()}
        assert done.returncode == 0 and b"click" in imported and not {b"numpy", b"numba"} & imported


def test_predict_and_balance(upsilon, played):
    answer = upsilon("predict", "a", "b", "--ladder", played, "--at", "2026-06-01", "--json")
    assert answer["win"][0] > answer["win"][1] and sum(answer["win"]) + answer["draw"] == approx(1)
    assert "newcomers: 'x'" in upsilon("predict", "a,x", "b, c", "--ladder", played)
    teams = upsilon("balance", "a,b", "c", "d", "--ladder", played, "--json")["teams"]
    assert sorted(map(sorted, teams)) == [["a", "b"], ["c", "d"]]
    assert "%" in upsilon("balance", "a", "b", "c", "d", "--apart", "a,b", "--ladder", played)
    assert "two teams" in upsilon("predict", "a", "--ladder", played, fails=True)


def test_a_void_is_exact_and_lasts(upsilon, live, played):
    before = live.ratings(played)
    preview = upsilon("void", "m1", "--ladder", played, "--dry-run", "--json")
    assert {it["player"]: it["after"] for it in preview["moves"]} == {"a": 1516, "b": 1500, "c": 1484}
    assert live.ratings(played) == before
    assert "players moved 3" in upsilon("void", "m1", "--ladder", played, "--reason", "wrong court", "--wait")
    assert live.client.publish(duel("m1", played, "a", "b"), wait=True).duplicates == 1
    assert [live.client.player(played, name).rating for name in "abc"] == [1516, 1500, 1484]
    assert "wrong court" in upsilon("ladder", played)
    assert "Now void" in upsilon("player", "b", "--ladder", played)
    upsilon("correct", "m1", "--ladder", played, "--wait")
    assert live.ratings(played) == before


def test_a_void_that_overtakes_its_match_cancels_it(upsilon, live, played):
    assert "'late'" in upsilon("void", "late", "--ladder", played, "--wait")
    assert live.client.publish(duel("late", played, "x", "y"), wait=True).rated == 0
    assert set(live.ratings(played)) == set("abc")


def test_correct_by_flags_and_by_file(upsilon, live, played, tmp_path):
    upsilon("correct", "m1", "--ladder", played, "--ranks", "1,1", "--wait")
    assert live.ratings(played) == {"a": 1516, "b": 1500, "c": 1484}
    upsilon("correct", "m2", "--ladder", played, "--team", "b", "--team", "d", "--scores", "0,2", "--wait")
    assert live.ratings(played) == {"a": 1500, "b": 1484, "d": 1516}
    (tmp_path / "right.csv").write_text("id,winner,loser\nm2,c,a\n")
    upsilon("correct", "--file", tmp_path / "right.csv", "--ladder", played, "--wait")
    assert live.ratings(played) == {"a": 1484, "b": 1500, "c": 1516}
    assert live.client.player(played, "c").last_played == 1777809600  # the file has no dates, so m2 keeps its own
    assert "no match 'm9'" in upsilon("correct", "m9", "--ladder", played, fails=True)
    assert "2 teams but 3 ranks" in upsilon("correct", "m1", "--ladder", played, "--ranks", "1,2,3", fails=True)


def test_voiding_a_correction_takes_back_the_player_whom_it_brought_in(upsilon, live, played):
    upsilon("correct", "m2", "--ladder", played, "--team", "a", "--team", "d", "--wait")
    upsilon("void", "m2", "--ladder", played, "--wait")
    assert live.ratings(played) == {"a": 1516, "b": 1484}


def test_refund(upsilon, live, played):
    upsilon("refund", "a", "--ladder", played, "--since", "2026-05-02", "--wait")
    assert live.ratings(played) == {"b": 1484}
    assert [live.client.player(played, name).rating for name in "ac"] == [1516, 1500]
    upsilon("adjust", "a", "--show", "--ladder", played, "--wait")
    assert live.ratings(played) == {"a": 1516, "b": 1484}


def test_merge_and_rename(upsilon, live, played):
    upsilon("merge", "c", "b", "--ladder", played, "--wait")
    assert live.ratings(played) == approx({"a": 1530.530, "b": 1469.470}, abs=1e-3)
    upsilon("rename", "b", "Bo", "--ladder", played, "--wait")
    assert set(live.ratings(played)) == {"a", "Bo"}
    assert "merge the two" in upsilon("rename", "a", "Bo", "--ladder", played, "--wait", fails=True)


def test_the_audit_shows_the_books_and_fails_on_tampering(upsilon, live, played):
    upsilon("adjust", "b", "--by", -4.5, "--ladder", played, "--wait")
    upsilon("adjust", "b", "--to", 1494, "--ladder", played, "--wait")
    assert upsilon("audit", played, "--json")[0]["books"] == {"adjustment": 10}
    assert "adjustment   +10.000000" in upsilon("audit", played)
    live.store().zincrby(live.key(played, "board"), 5e6, "c")
    assert "FAILED" in upsilon("audit", played, fails=True)
    upsilon("rebuild", "--ladder", played, "--wait")
    assert upsilon("audit", played, "--json")[0]["ok"]


def test_seasons_stay_readable(upsilon, live, played):
    final = live.ratings(played)
    upsilon("season", "--ladder", played, "--keep", 0.25, "--wait")
    assert live.ratings(played) == approx({name: 1500 + (it - 1500) / 4 for name, it in final.items()}, abs=1e-6)
    upsilon("season", "--ladder", played, "--wait")
    assert set(live.ratings(played).values()) == {1500}
    assert {it["player"]: it["rating"] for it in upsilon("top", played, "--season", 1, "--json")} == final
    assert "1496.0" in upsilon("top", played, "--season", 2)
    upsilon("top", played, "--season", 3, fails=True)


def test_delete_asks_first_and_frees_the_name(upsilon, live, played):
    upsilon("delete", played, input="n\n", fails=True)
    assert upsilon("delete", played, "--dry-run", "--json")["moved"] == len(live.ratings(played)) == 3
    upsilon("delete", played, "--wait", input="y\n")
    upsilon("top", played, fails=True)
    live.client.publish(duel("m1", played, "b", "a"), wait=True)
    upsilon("rebuild", "--ladder", played, "--wait")
    assert live.ratings(played) == {"b": 1516, "a": 1484}


def test_a_copy_of_a_deletion_does_not_delete_again(live, played):
    for number, later in enumerate(("delete", "rebuild")):
        live.client.act(played, "delete", id=f"end-{number}")
        live.client.publish(duel("m1", played, "b", "a"), wait=True)
        live.client.act(played, later)
        live.client.publish(duel("m1", played, "b", "a"), wait=True)
        live.produce([{"type": "delete", "id": f"end-{number}", "ladder": played}])
        live.client.publish(duel("m2", played, "c", "d"), wait=True)
        assert live.ratings(played) == {"b": 1516, "a": 1484, "c": 1516, "d": 1484}


def test_a_shadow_is_filled_compared_and_promoted(upsilon, live, played):
    upsilon("ladder", played, "--shadow", "elo:k=16", "--fill", "--wait")
    upsilon("ladder", played, "--shadow", "elo:k=8", "--wait")
    scored = {it["model"]: it["calibration"]["matches"] for it in upsilon("ladder", played, "--json")["tracks"]}
    assert scored == {"elo": 2, "adaptive": 2, "elo:k=16": 2, "elo:k=8": 0}
    upsilon("ladder", played, "--promote", "elo:k=16", "--drop-shadow", "elo:k=8", "--forecaster", "elo", "--wait")
    assert live.ratings(played)["b"] == 1492
    assert live.client.ladder(played).settings.tracks == ["elo:k=16", "elo"]
    assert "not one track" in upsilon("ladder", played, "--promote", "glicko2", fails=True)
    assert "nonsense" in upsilon("ladder", played, "--model", "nonsense", "--wait", fails=True)


def test_every_setting_has_a_flag(upsilon, live, ladder):
    flags = """--model elo:k=25 --forecaster elo --shadow elo:k=8 --start 1000 --provisional-matches 3
    --provisional-factor 2 --kind-factor cup=1.5 --floor 0 --decay-after-days 30 --decay-per-day 2 --decay-to 900
    --board-min-matches 1 --board-idle-days 90 --tier Gold=1200 --tier a=b=0 --leavers-share --leaver-relief 0.5
    --fixed bot-*=800 --keep-matches 5000"""
    upsilon("ladder", ladder, "--create", "--wait")
    defaults = upsilon("ladder", ladder, "--json")["settings"]
    upsilon("ladder", ladder, *flags.split(), "--wait")
    settings = upsilon("ladder", ladder, "--json")["settings"]
    assert not [name for name in defaults if settings[name] == defaults[name]]
    assert settings["tiers"] == {"Gold": 1200, "a=b": 0}
    upsilon("ladder", ladder, *(f"--unset={name.replace('_', '-')}" for name in settings), "--wait")
    assert upsilon("ladder", ladder, "--json")["settings"] == defaults


def test_templates_and_sending_dead_letters_again(upsilon, live, ladder):
    upsilon("template", f"{ladder}-*", "--no-create", "--wait")
    upsilon("template", f"{ladder}-open-*", "--model", "elo:k=20", "--wait")
    assert [it["create"] for it in upsilon("template", "--json") if ladder in it["pattern"]] == [True, False]
    assert "an operator" in upsilon("template")
    opened, closed = f"{ladder}-open-1", f"{ladder}-1"
    assert live.client.publish([duel(1, opened, "a", "b"), duel(1, closed, "a", "b")], wait=True).rejected == 1
    assert live.ratings(opened) == {"a": 1510, "b": 1490}
    assert "unknown_ladder" in upsilon("dead-letters", "--ladder", closed)
    upsilon("template", f"{ladder}-*", "--remove", "--wait")
    assert upsilon("dead-letters", "--ladder", closed, "--resend", "--json")["rated"] == 1
    assert live.ratings(closed) == {"a": 1516, "b": 1484}


def test_dead_letters_are_written_out_to_mend(upsilon, live, played, tmp_path):
    live.produce([json.dumps(duel("m3", played, "x", "x"), indent=2).encode()], key=played)
    live.client.publish(duel("m1", played, "b", "a"), wait=True)
    assert {it["reason"] for it in upsilon("dead-letters", "--ladder", played, "--json")} == {
        "conflict",
        "repeated_player",
    }
    upsilon(
        "dead-letters", "--ladder", played, "--reason", "repeated_player", "--write", file := tmp_path / "mend.jsonl"
    )
    file.write_text(file.read_text().replace('"x"', '"y"', 1))
    assert upsilon("publish", file, "--wait", "--json")["rated"] == 1
    assert live.ratings(played)["y"] == 1516


def test_an_import_seeds_every_track(upsilon, live, ladder):
    table = "Name;Elo;Games;Last played\nann;1900;250;2026-04-01\nbo;1300,5;;\nnew;1500;2;\n"
    upsilon("import", "-", "--ladder", ladder, "--wait", input=table)
    players = live.client.players(ladder, ["ann", "bo", "new"]).players
    assert [(it.rating, it.provisional) for it in players] == [(1900, False), (1300.5, False), (1500, True)]
    assert (players[0].matches, players[0].last_played) == (250, 1775001600)
    assert live.client.predict(ladder, [["ann"], ["bo"]]).expected[0] > 0.85
    assert live.client.audit(ladder).books == {"import": 200.5}
    assert "line 3" in upsilon("import", "-", "--ladder", ladder, input="player,rating\nx,1\ny,high\n", fails=True)
    assert len(live.ratings(ladder)) == 3


def test_a_large_import_goes_in_parts_and_comes_out_whole(upsilon, ladder):
    ratings = {f"{number:060}": 1000 + number / 8 for number in range(5000)}
    table = json.dumps([{"player": name, "rating": rating} for name, rating in ratings.items()])
    assert "3 parts" in upsilon("import", "-", "--ladder", ladder, "--wait", input=table)
    assert {it["player"]: it["rating"] for it in upsilon("export", "--ladder", ladder, "--json")} == ratings
    assert len(upsilon("top", ladder, "--limit", 2500, "--json")) == 2500


@pytest.mark.parametrize("form", ["csv", "json"])
def test_exports_are_read_back(upsilon, live, played, tmp_path, form):
    teams = {"teams": [["=1+1", "Korea, Rep."], ["007", "R & D"], ["b"]], "scores": [1, 3, 1], "ranks": None}
    more = {
        "home": 1,
        "kind": "cup",
        "weight": 1.5,
        "played": {"007": 0.5},
        "left": ["b"],
        "at": "2026-06-01T00:00:00Z",
    }
    live.client.publish(duel("m3", played, "", "") | teams | more, wait=True)
    upsilon("void", "m2", "--ladder", played, "--wait")
    expected = live.ratings(played)
    upsilon("adjust", "b", "--hide", "--ladder", played, "--wait")
    upsilon("export", "--ladder", played, "-o", ratings := tmp_path / f"ratings.{form}")
    upsilon("import", ratings, "--ladder", played + "2", "--wait")
    assert live.ratings(played + "2") == expected
    upsilon("export", "matches", "--ladder", played, "-o", matches := tmp_path / f"matches.{form}")
    assert {it["player"]: it["rating"] for it in upsilon("rate", matches, "--json")} == expected
    history = list(csv.DictReader(io.StringIO(upsilon("export", "history", "--ladder", played))))
    assert [it["status"] for it in history[:4]] == ["rated", "rated", "void", "void"]
    assert "'=1+1" in {it["player"] for it in history}


def test_rebuild_compares_then_switches(upsilon, live, played):
    before = live.ratings(played)
    assert upsilon("rebuild", "--ladder", played, "--dry-run", "--json")["moved"] == 0
    preview = upsilon("rebuild", "--ladder", played, "--model", "elo:k=16", "--dry-run", "--json")
    assert live.ratings(played) == before
    upsilon("rebuild", "--ladder", played, "--model", "elo:k=16", "--wait")
    assert live.ratings(played) == {it["player"]: it["after"] for it in preview["moves"]}
    assert live.ratings(played)["b"] == 1492


def test_rebuild_from_scratch_mends_a_damaged_ladder(upsilon, live, played):
    before = live.ratings(played)
    live.store().hset(live.key(played, "head"), "token", "torn")
    upsilon("rebuild", "--ladder", played, "--from-scratch", "--wait")
    assert live.ratings(played) == before
