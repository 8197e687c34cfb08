import json
from pathlib import Path

import pytest
from PIL import Image
from pytest import approx

SMALL = ("--players", 10, "--warm-up", 200, "--rounds", 300)
MOVIES = [("D", 1), ("B", 2), ("A", 3), ("C", 3), ("E", 5)]


@pytest.fixture
def files(upsilon):
    Path("ratings.csv").write_text("player,rating\n" + "".join(f"p{i + 1},{1500 - 50 * i}\n" for i in range(8)))
    wins = [(0, 7, 8, 9), (3, 0, 6, 7), (2, 4, 0, 5), (1, 3, 5, 0)]
    rows = [
        f"{a},{b}\n" * count for a, row in zip("abcd", wins, strict=True) for b, count in zip("abcd", row, strict=True)
    ]
    Path("wins.csv").write_text("winner,loser\n" + "".join(rows))
    Path("cup.csv").write_text("winner,loser\np1,p4\np3,p2\np3,p1\n")


def test_simulate_prints_the_theory_beside_the_result(upsilon):
    line = next(line for line in upsilon("simulate").stdout.splitlines() if line.startswith("error"))
    assert list(map(float, line.split()[-2:])) == approx([54.8, 52.5], rel=0.03)


def test_written_matches_can_be_fitted_back_to_the_true_strengths(upsilon):
    upsilon("simulate", "--players", 4, "--warm-up", 0, "--rounds", 5000, "--write", "league.jsonl.gz")
    fitted = upsilon.json("fit", "league.jsonl.gz")
    assert [row["player"] for row in fitted] == ["sim-4", "sim-3", "sim-2", "sim-1"]
    for row, strength in zip(fitted, [230.07, 63.73, -63.73, -230.07], strict=True):
        assert abs(row["rating"] - 1500 - strength) < 3 * row["error"]
    assert len(upsilon("simulate", *SMALL, "--write", "-").stdout.splitlines()) == 2500


def test_own_update_from_a_file_can_be_swept(upsilon):
    Path("mine.py").write_text("def gain(gap):\n    return 1 / (1 + 10 ** (gap / 400))\n")
    elo, own = upsilon.json("simulate", "sweep", *SMALL, "--k", "8,32", "--model", "elo", "--update", "mine.py:gain")
    assert [trial["error"] for trial in own["trials"]] == approx([trial["error"] for trial in elo["trials"]], abs=0.01)


def test_fit_gives_ratings_errors_and_its_account(upsilon, files):
    first = upsilon.json("fit", "wins.csv")[0]
    assert (first["player"], first["rating"], first["error"]) == (
        "a",
        approx(1684.942, abs=1e-3),
        approx(60.257, abs=1e-3),
    )
    assert "p = 0.929" in upsilon("fit", "wins.csv").stderr
    report = json.loads(upsilon("fit", "wins.csv", "--report", "--gap", "a", "b").stdout)
    assert (report["prior"], report["gap"]["error"]) == (None, approx(90.532, abs=1e-3))
    assert "Won every match (1): p3" in upsilon("fit", "cup.csv").stderr


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("C,A,E\nD,B,A,C\nE,D\n", []),
        ('\ufeffFavourite films\r\n\r\nC, A ,E,\r\n"D",B,A,C\r\nE,D,,\r\n', []),
        ('["C","A","E"]\n["D","B","A","C"]\n\n["E","D"]', []),
        ("who;1st;2nd\nx;C;A;E\ny;D;B;A;C\nz;E;D\n", ["--separator", ";", "--header", "--labels"]),
    ],
)
def test_lists_in_their_forms(upsilon, text, flags):
    Path("lists.txt").write_text(text)
    assert [(row["player"], row["rank"]) for row in upsilon.json("fit", "--lists", "lists.txt", *flags)] == MOVIES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1st,2nd,3rd\nC,A,E\nD,B,A,C\nE,D\n", "--header"),
        ("x,C,A,E\ny,D,B,A,C\nz,E,D\n", "--labels"),
        ("C;A;E\nD;B;A;C\n", "--separator"),
        ("A,B\nB,C,B\n", "line 2 names 'B' twice"),
        ('A,"B\nB,C\n', "line 2"),
        ("A,B\x1b[2J\n", "control"),
        ("", "two items"),
    ],
)
def test_doubtful_lists_are_refused(upsilon, text, cause):
    Path("lists.txt").write_text(text)
    assert cause in upsilon.refusal("fit", "--lists", "lists.txt")


def test_fit_points_out_names_that_are_nearly_the_same(upsilon):
    Path("lists.txt").write_text("C,A,Eve\nD,B,A,C\nEVE,D\n")
    assert "nearly the same name: 'EVE', 'Eve'" in upsilon("fit", "--lists", "lists.txt").stderr


def test_tournament_from_a_file(upsilon, files):
    assert "40.59%" in upsilon("tournament", "ratings.csv").stdout
    assert "46.97%; under standard seeding, 40.59%" in upsilon("tournament", "ratings.csv", "--seeding", "best").stdout
    assert upsilon.json("tournament", "ratings.csv", "--top", 3)["bracket"] == ["p1", None, "p2", "p3"]
    drawn = ("--seeding", "drawn", "--team-separator", "+", "-e", "p5+p6", "-e", "-", "-e", "p1+p2", "-e", "p3+p4")
    assert upsilon.json("tournament", "ratings.csv", *drawn)["bracket"] == ["p5 + p6", None, "p1 + p2", "p3 + p4"]


def test_merit_find_best_and_scores(upsilon, files):
    assert upsilon.json("tournament", "merit", "--players", 2)["winner_best"] == approx(0.7467, abs=0.005)
    assert "The runner-up, p1," in upsilon("tournament", "merit", "ratings.csv", "--played", "cup.csv").stdout
    assert "11,483 matches" in upsilon("tournament", "find-best", "--players", 64).stdout
    tried = upsilon.json("tournament", "find-best", "ratings.csv", "--trials", 200)
    assert (tried["true_edge"], tried["crowned"][0]["player"]) == (approx(0.0714631), "p1")
    assert upsilon.json("tournament", "scores", "1/3", "4/3,4/3")["feasible"]
    assert "Not feasible" in upsilon("tournament", "scores", -1, 2).stdout


@pytest.mark.parametrize(
    "command",
    [
        ("simulate", *SMALL, "--model", "elo", "--model", "uncapped:k=20"),
        ("simulate", "updates", *SMALL, "--k", "8,16"),
        ("simulate", "smoothing", *SMALL, "--k", 16),
        ("simulate", "crosstable", "--players", 21, "--rounds", 10),
        ("fit", "wins.csv"),
        ("tournament", "ratings.csv", "--top", 2),
        ("tournament", "ratings.csv", "--format", "round-robin"),
    ],
)
def test_each_plot_is_a_picture(upsilon, files, command):
    upsilon(*command, "--plot", "plot.png")
    assert len(Image.open("plot.png").getcolors(1 << 24)) > 50


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("simulate --players 1", "players"),
        ("simulate --pool 3", "closest"),
        ("simulate --model elo:k=700", "slope"),
        ("simulate --model uncapped:k=nan", "K between"),
        ("simulate --update absent.py:f", "cannot be run"),
        ("simulate --plot plot.doc", ".png"),
        ("simulate sweep --k 8,x", "commas"),
        ("simulate sweep --k 900", "slope"),
        ("simulate crosstable --strength 2", "strength"),
        ("fit", "FILE"),
        ("fit cup.csv --prior inf", "needs a prior"),
        ("fit cup.csv --prior 0", "standard deviation"),
        ("fit cup.csv --core", "no core"),
        ("fit cup.csv --method pairs", "--lists"),
        ("fit wins.csv --gap a z", "'z'"),
        ("tournament", "FILE"),
        ("tournament ratings.csv -e p1 -e nobody", "'nobody'"),
        ("tournament ratings.csv -e p1 -e p1", "twice"),
        ("tournament merit ratings.csv --played wins.csv", "no rating"),
        ("tournament find-best --players 8 --edge 0", "edge"),
        ("tournament scores 1 nan", "number"),
    ],
)
def test_bad_input_is_refused_with_its_cause(upsilon, files, command, cause):
    assert cause in upsilon.refusal(*command.split())
