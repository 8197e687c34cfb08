import json

import pytest
from click.testing import CliRunner

import upsilon
from tests.benchmarks.workload import Shape, generate
from tests.shared import data_file
from upsilon.cli import main
from upsilon.errors import Refusal

EVENTS = list(generate(Shape(players=30), 2000, seed=3))


def test_it_finds_what_an_independent_search_found():
    path = str(data_file("nfl-games.csv.gz"))
    tuning = json.loads(CliRunner().invoke(main, ["tune", path, "--json"], catch_exceptions=False).stdout)
    assert tuning["parameters"] == pytest.approx({"k": 33.6, "home": 63.3}, rel=0.03)
    assert (tuning["before"]["log_loss"], tuning["after"]["log_loss"]) == pytest.approx((0.6564, 0.6461), abs=2e-4)
    assert tuning["after"]["interval"][1] < 0
    assert tuning["command"] == f"upsilon ladder nfl-games --model {tuning['model']}"
    assert upsilon.backtest(path, tuning["model"])[0]["log_loss"] == tuning["after"]["log_loss"]


def test_the_search_never_sees_the_later_matches():
    swapped = EVENTS[:1400] + [event | {"ranks": event["ranks"][::-1]} for event in EVENTS[1400:]]
    honest, other = upsilon.tune(EVENTS, trials=30), upsilon.tune(swapped, trials=30)
    assert honest["model"] == other["model"] != "elo"
    assert honest["after"]["log_loss"] < other["after"]["log_loss"]
    assert list(honest["parameters"]) == ["k"]  # no match has a home team


def test_given_options_are_held():
    events = [event | {"home": event["ranks"].index(1) if n % 3 else 0} for n, event in enumerate(EVENTS)]
    tuning = upsilon.tune(events, "elo:k=10", trials=20)
    assert tuning["model"].startswith("elo:k=10,home=")
    assert tuning["parameters"]["home"] > 100


def test_what_cannot_be_tuned_is_refused():
    with pytest.raises(Refusal, match="no option left"):
        upsilon.tune(EVENTS, "elo:k=10,home=0")
    with pytest.raises(Refusal, match="needs 20 matches"):
        upsilon.tune(EVENTS[:10])
