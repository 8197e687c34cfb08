"""The Compose file, as Compose itself reads it. No container is started."""

import subprocess
from pathlib import Path

import orjson
import pytest
import yaml

from tests.installation import Installation, duel
from upsilon.local import KafkaServer, conda_program, free_port

DEPLOY = Path(__file__).parents[2] / "deploy"
SECRETS = {"UPSILON_TOKEN": "all-rights", "UPSILON_READ_TOKEN": "read-only", "GRAFANA_PASSWORD": "password"}


def compose_config(folder, environment):
    program = conda_program("docker-compose 5.*", "docker-compose")
    command = [program, "--file", DEPLOY / "compose.yaml", "--env-file", "/dev/null", "config", "--format", "json"]
    no_engine = {"HOME": str(folder), "DOCKER_HOST": f"unix://{folder}/none"}
    return subprocess.run(command, env=environment | no_engine, capture_output=True, text=True)


@pytest.fixture
def services(tmp_path):
    done = compose_config(tmp_path, SECRETS)
    assert (done.returncode, done.stderr) == (0, "")
    return orjson.loads(done.stdout)["services"]


def test_the_parts_find_each_other_and_only_this_machine_reaches_them(services):
    assert {port["host_ip"] for it in services.values() for port in it.get("ports", [])} == {"127.0.0.1"}
    mounts = [mount for it in services.values() for mount in it.get("volumes", []) if mount["type"] == "bind"]
    assert mounts and all(Path(mount["source"]).is_dir() for mount in mounts)
    for job in yaml.safe_load((DEPLOY / "prometheus" / "prometheus.yml").read_text())["scrape_configs"]:
        (name,) = job["dns_sd_configs"][0]["names"]
        assert services[name]["environment"]["UPSILON_READ_TOKENS"] == "read-only"
        assert Path(services[name]["build"]["context"], services[name]["build"]["dockerfile"]).is_file()
        (secret,) = services["prometheus"]["secrets"]
        assert job["authorization"]["credentials_file"] == f"/run/secrets/{secret['source']}"


@pytest.mark.parametrize("missing", SECRETS)
def test_there_is_no_default_password(tmp_path, missing):
    done = compose_config(tmp_path, SECRETS | {missing: ""})
    assert done.returncode and missing in done.stderr


@pytest.mark.long
def test_a_real_broker_with_its_settings_rates_a_match(services, own_redis, tmp_path):
    """Only the addresses and the data folder are changed."""
    inside, host = (f"127.0.0.1:{free_port()}" for _ in range(2))
    given = services["kafka"]["environment"]
    settings = {name.removeprefix("KAFKA_").lower().replace("_", "."): value for name, value in given.items()}
    settings |= dict.fromkeys(["listeners", "advertised.listeners"], f"INSIDE://{inside},HOST://{host}")
    del settings["controller.quorum.voters"], settings["log.dirs"]
    with KafkaServer(tmp_path / "kafka", extra=settings), Installation(inside, own_redis.url, tmp_path) as own:
        assert own.start().http.post("/v1/matches?wait=true", json=duel(1, "chess", "a", "b")).json()["rated"] == 1
        assert {it["level"] for it in orjson.loads(own.run("doctor", "--json", direct=True).stdout)} == {"ok"}
