import csv
import json
import math

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

import upsilon
from tests.benchmarks.workload import Shape, generate
from tests.shared import data_file
from upsilon.analysis.backtest import interval_of_mean
from upsilon.cli import main


@pytest.mark.parametrize(
    ("name", "scored", "figures"),
    [  # those of a plain Elo written apart from ours
        ("football", 14_856, (0.5725, 0.1381, 0.6955)),
        ("atp-doubles", 7_732, (0.6375, 0.2229, 0.6381)),
        ("f1", 348, (0.5642, 0.1902, 0.7134)),
    ],
)
def test_scores_on_real_matches(name, scored, figures):
    (score,) = upsilon.backtest(data_file(f"{name}.jsonl.gz"), "elo")
    assert score["matches"] == scored == round(sum(cell["count"] for cell in score["bins"]))
    assert (score["log_loss"], score["brier"], score["accuracy"]) == pytest.approx(figures, abs=6e-5)


def test_predictions_use_the_teams_as_listed_and_give_the_printed_scores(tmp_path):
    events = list(generate(Shape(players=12, teams=3, team_size=2), 200, seed=1))
    flags = ["--model", "elo:k=2", "--model", "elo", "--predictions", tmp_path / "p.csv", "--plot", tmp_path / "r.png"]
    text = "\n".join(map(json.dumps, events))
    result = CliRunner().invoke(main, ["backtest", "-", "--json", *map(str, flags)], input=text, catch_exceptions=False)
    best, worst = json.loads(result.stdout)
    rows = list(csv.DictReader((tmp_path / "p.csv").read_text().splitlines()))
    assert list(rows[0]) == ["id", "model", "first", "second", "p"]
    assert [(row["first"], row["second"]) for row in rows] == [("0", "1"), ("0", "2"), ("1", "2")] * 400
    ranks = {event["id"]: event["ranks"] for event in events[140:]}
    for score in (best, worst):
        losses = [
            -math.log(p if ranks[row["id"]][int(row["first"])] < ranks[row["id"]][int(row["second"])] else 1 - p)
            for row in rows
            if row["model"] == score["model"] and row["id"] in ranks and (p := float(row["p"]))
        ]
        assert score["log_loss"] == pytest.approx(np.mean(losses))
    assert best["interval"] is None
    assert worst["interval"][0] < worst["difference"] < worst["interval"][1]
    assert worst["difference"] == pytest.approx(worst["log_loss"] - best["log_loss"])
    assert (tmp_path / "r.png").read_bytes().startswith(b"\x89PNG")


def test_no_forecast_sees_its_result():
    (score,) = upsilon.backtest([{"winner": f"w{n}", "loser": f"l{n}"} for n in range(50)], "elo", scored=1)
    assert (score["matches"], score["log_loss"], score["accuracy"]) == (50, pytest.approx(math.log(2)), 0.5)


def test_a_short_interval_is_student_s():
    values = np.random.default_rng(1).normal(size=12)
    assert interval_of_mean(values) == pytest.approx(
        tuple(stats.ttest_1samp(values, 0).confidence_interval()), abs=2e-3
    )
    assert interval_of_mean(values[:3]) is None


def test_the_interval_covers_the_truth_when_neighbours_are_alike():
    rng = np.random.default_rng(2)
    intervals = [interval_of_mean(np.convolve(rng.normal(size=3000), np.ones(5), "valid")) for _ in range(500)]
    assert 0.92 < np.mean([low < 0 < high for low, high in intervals]) < 0.98
