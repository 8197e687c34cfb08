"""Real results, live and offline."""

import csv
import json
import math
import random
from statistics import fmean

import pytest
from pytest import approx

from tests.integration.operations.conftest import everyone
from tests.integration.operations.reference import plain_elo
from tests.shared import SETS, data_file, read_set
from upsilon.models import MODEL_NAMES


def as_lines(matches):
    return "\n".join(map(json.dumps, matches))


@pytest.fixture
def offline(upsilon):
    def rate(matches, model="elo"):
        rated = upsilon("rate", "-", "--model", model, "--json", input=as_lines(matches))
        return {it["player"]: it["rating"] for it in rated}

    return rate


@pytest.mark.parametrize("name", SETS)
def test_published_again_voided_and_corrected(upsilon, live, offline, name):
    matches, file = read_set(name), data_file(f"{name}.jsonl.gz")
    assert upsilon("publish", file, "--wait", "--json")["rated"] == len(matches)
    ratings = live.ratings(name)
    assert ratings == offline(matches)
    assert ratings == approx(plain_elo(matches), abs=1e-3, rel=0)
    assert sum(round((rating - 1500) * 1e6) for rating in ratings.values()) == 0
    assert upsilon("top", name).splitlines()[1].split()[1] == max(ratings, key=ratings.get).split()[0]

    assert upsilon("publish", file, "--wait", "--json")["duplicates"] == len(matches)
    assert live.ratings(name) == ratings

    draw, scored = random.Random(name), live.client.calibration(name)
    voided = [matches.pop(draw.randrange(len(matches)))["id"] for _ in range(50)]
    upsilon("void", *voided, "--ladder", name, "--wait")
    assert live.ratings(name) == offline(matches)

    corrected = draw.sample(matches, 50)
    for match in corrected:
        match |= {field: match[field][::-1] for field in ("ranks", "scores") if field in match}
    corrected[0]["teams"][0][0] = "a newcomer"
    upsilon("correct", "--file", "-", "--wait", input=as_lines(corrected))
    assert live.ratings(name) == offline(matches)
    assert live.client.calibration(name) == scored
    audit = live.client.audit(name)
    assert (audit.ok, audit.rating_sum, audit.unexplained) == (True, 0, 0)


def mixed_history():
    """Duels with a home side, doubles and races, merged by date."""
    matches = [*read_set("nfl")[-500:], *read_set("atp-doubles")[-200:], *read_set("f1")[-30:]]
    return sorted(matches, key=lambda match: match["at"])


@pytest.mark.parametrize("model", MODEL_NAMES)
def test_live_equals_offline_at_any_batch_size(upsilon, live, offline, ladder, tmp_path, model):
    matches, client = [match | {"ladder": ladder} for match in mixed_history()], live.client
    client.act(ladder, "configure", settings={"model": model, "forecaster": model}, timeout=200)
    start = 0
    for size in (1, 1, 2, 7, 300, 1, 1, 40, 1000):
        assert client.publish(matches[start : (start := start + size)], wait=True).done
    assert everyone(live, ladder) == offline(matches, model)

    out = tmp_path / "forecasts.csv"
    upsilon("backtest", "-", "--model", model, "--predictions", out, input=as_lines(matches))
    forecasts = {row["id"]: row for row in csv.DictReader(out.read_text().splitlines())}
    for match in [match for match in matches if len(match["teams"]) == 2][::25]:
        row = forecasts[match["id"]]
        assert client.match(ladder, match["id"]).teams[int(row["first"])].forecast == float(row["p"])

    client.act(ladder, "void", matches=[matches.pop(100)["id"]])
    assert everyone(live, ladder) == offline(matches, model)


def test_shadows_are_scored_voided_and_promoted_like_the_published_track(upsilon, live, offline, ladder):
    matches = [match | {"ladder": ladder} for match in read_set("nfl")[-3000:]]
    upsilon("ladder", ladder, "--shadow", "elo:k=20,home=60", "--wait")
    live.client.publish(matches[:2000], wait=True)
    upsilon("ladder", ladder, "--shadow", "glicko2", "--fill", "--wait")
    live.client.publish(matches[2000:], wait=True)

    losses = {it["model"]: it["calibration"]["log_loss"] for it in upsilon("ladder", ladder, "--json")["tracks"]}
    models = [flag for model in losses for flag in ("--model", model)]
    tested = upsilon("backtest", "-", *models, "--scored", 1, "--json", input=as_lines(matches))
    assert losses == approx({it["model"]: it["log_loss"] for it in tested}, rel=1e-9)
    changes = live.client.changes(ladder)
    scored = [(it.score, it.expected) for it in changes if it.match]
    assert losses["elo"] == approx(-2 * fmean(score * math.log(expected) for score, expected in scored))

    upsilon("void", matches.pop(1000)["id"], "--ladder", ladder, "--wait")
    for model in losses:
        upsilon("ladder", ladder, "--promote", model, "--wait")
        assert live.ratings(ladder) == offline(matches, model)
        assert live.client.audit(ladder).ok
