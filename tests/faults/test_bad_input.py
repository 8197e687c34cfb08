"""No input gives a 500, stops a worker or stores a number that is not finite."""

import math
import subprocess
import sys

import pytest
from hypothesis import given

from tests.faults.strategies import LADDER, events, seeded
from tests.installation import duel, until
from upsilon.models import MODEL_NAMES


def examples(count):
    found = []

    @seeded(count)
    @given(events)
    def gather(event):
        found.append(event)

    gather()
    return found


def feed(installation, ladder, values):
    """Each must be rated, applied, or accounted for, and the stream must go on."""
    installation.produce([value.replace(LADDER.encode(), ladder.encode()) for value in values])
    assert installation.client.publish(duel("last", ladder, "y", "z"), True, 120).rated == 1
    until(lambda: installation.client.status().lag == 0)
    audit, info = installation.client.audit(ladder), installation.client.ladder(ladder)
    assert audit.ok, audit.faults
    assert info.matches > 1 and info.rejected
    for player in installation.client.everyone(ladder):
        assert math.isfinite(player.rating) and installation.client.history(ladder, player.player).changes
    # JSON has no NaN, so a number that is not finite would arrive as null.
    assert 0 <= installation.client.predict(ladder, [["a"], ["b"]]).draw <= 1
    for track in installation.client.calibration(ladder).tracks:
        assert not track.calibration.matches or track.calibration.log_loss >= 0


def test_fuzzed_events_leave_the_ladder_sound(capped, ladder):
    feed(capped, ladder, examples(300))


@pytest.mark.long
@pytest.mark.parametrize("model", MODEL_NAMES)
def test_fuzzed_events_leave_every_model_sound(capped, ladder, model):
    assert capped.client.act(ladder, "configure", timeout=240, settings={"model": model}).status == "applied"
    feed(capped, ladder, examples(1500))


CONFIG = """
[parameters]
"path.ladder" = "schemathesis"
"path.player" = "a"
"path.match" = "1"
"query.timeout" = 0.2
"body.timeout" = 0.2
"""
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


@pytest.mark.parametrize(
    "depth",
    [
        pytest.param(["--phases=fuzzing", "--max-examples=4"], id="briefly"),
        pytest.param(["--phases=coverage,fuzzing", "--max-examples=40"], id="at length", marks=pytest.mark.long),
    ],
)
@pytest.mark.timeout(1800)
def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_description(capped, tmp_path, depth):
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"http://{capped.server.address}/openapi.json", *depth]
    command += [f"--checks={CHECKS}", "--seed=1", "--suppress-health-check=all", "--no-shrink", "--max-redirects=0"]
    # The ladder must exist for the others to get past a 404, so the routes that remove it come last.
    for routes in ("--exclude-path-regex", "--include-path-regex"):
        capped.client.publish([duel(id, "schemathesis", "a", "b") for id in range(3)], wait=True)
        chosen = [routes, "/(delete|discard|erase|merge|rename|templates)$"]
        done = subprocess.run([*command, *chosen], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-8000:] + done.stderr
