"""What the Dockerfile builds runs unprivileged, on a read-only file system, and compiles nothing."""

import subprocess
import sys

import psutil
import pytest

from tests.deployment.image import Image
from tests.installation import Installation, Role, duel
from upsilon.models import MODEL_NAMES


@pytest.mark.long
@pytest.mark.timeout(1800)
@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")
def test_the_image_rates_with_every_model_and_stops_on_sigterm(kafka, shared_redis, tmp_path):
    image = Image(tmp_path)
    image.build()
    trial = image.command("id -u; touch /opt/upsilon/new", entry_point=["sh", "-c"])
    done = subprocess.run(trial, env=image.environment, capture_output=True, text=True)
    assert int(done.stdout) == int(image.user) != 0 and "Read-only file system" in done.stderr

    with Installation(kafka.address, shared_redis.url, tmp_path, token="a-token") as own:
        settings = {name: value for name, value in own.environment.items() if name.startswith("UPSILON_")}
        environment = image.environment | settings | {"NUMBA_DEBUG_CACHE": "1", "PYTHONUNBUFFERED": "1"}
        own.roles += [Role(image.command("worker"), environment, tmp_path)]
        own.roles += [Role(image.command("serve"), environment, tmp_path, own.port)]
        for role in own.roles:
            role.wait_until_ready()
        own.http.headers["Authorization"] = "Bearer a-token"

        def post(path, body):
            return own.http.post(path, json=body).raise_for_status().json()

        players = [f"p{number}" for number in range(40)]
        for model in MODEL_NAMES:
            ladder = f"/v1/ladders/{model}"
            own.run("ladder", model, "--model", model)
            matches = [duel(number, model, *players[number : number + 2]) for number in range(39)]
            assert post("/v1/matches?wait=true", matches)["rated"] == 39
            own.run("void", "0", "--ladder", model)
            assert sum(post(f"{ladder}/predict", {"teams": [["p1"], ["p2"]]})["win"]) > 0.5
            assert own.client.audit(model).ok
        for count in (4, 40):
            assert post(f"{ladder}/balance", {"parties": [[it] for it in players[:count]], "teams": 2})["teams"]
        for size in (1, 5):
            tickets = [{"id": it, "players": [it], "waited": 600} for it in players]
            assert post(f"{ladder}/pairings", {"tickets": tickets, "team_size": size})["matches"]
        for kind in ({}, {"seeding": "best"}, {"format": "round-robin"}):
            assert post(f"{ladder}/tournament", {"entrants": players[:8]} | kind)
        assert own.client.player("elo", "p1").rating == 1516

        for role in own.roles:
            (inside,) = psutil.Process(role.process.pid).children()
            inside.terminate()
            assert role.process.wait(30) == 0
            said = role.log.read_text().splitlines()
            assert any("data loaded" in line for line in said)
            assert [line for line in said if "data saved" in line] == []
