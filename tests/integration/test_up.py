"""`upsilon up`, as someone at a terminal uses it."""

import os
import signal
import subprocess

import httpx
import psutil
import pytest

from tests.installation import UPSILON, Installation, Role, duel, until
from tests.up import post, running, up

# Faust reads these without a prefix, and other programs set them.
STRAY_VARIABLES = {"BROKER_URL": "kafka://127.0.0.1:1", "APP_VERSION": "1.2.3", "APP_WEB_ENABLED": "true"}


def listeners(role):
    connections = [it for process in filter(running, role.family) for it in process.net_connections()]
    return [it.laddr for it in connections if it.status == psutil.CONN_LISTEN]


def test_a_first_run_is_clean_and_ratings_outlast_ctrl_c(tmp_path):
    with up(tmp_path) as role:
        assert post(role, duel(1, "chess", "ann", "bo"))["rated"] == 1
        # The server, the worker's probes, Redis, and Kafka's broker and controller.
        assert [it.ip.removeprefix("::ffff:") for it in listeners(role)] == ["127.0.0.1"] * 5
        role.process.send_signal(signal.SIGINT)
    assert role.process.returncode == 0
    said = [line.split()[0] for line in role.log.read_text().splitlines() if not line.startswith("Fetching")]
    assert said == ["Upsilon", "Web", "API", "Metrics", "Kafka", "Redis", "Data"], role.log.read_text()

    with up(tmp_path, "--demo") as role:
        assert role.page("/v1/ladders/chess/players/ann").json()["rating"] == 1516
        assert post(role, duel(1, "chess", "ann", "bo"))["duplicates"] == 1
        until(lambda: "simulated" in role.page("/v1/ladders").text)
        until(lambda: role.metric("upsilon_matches_rated_total"))
        role.kill()


def test_given_servers_are_used_and_fausts_variables_are_not(kafka, shared_redis, tmp_path):
    with Installation(kafka.address, shared_redis.url, tmp_path, partitions=0, token="secret-token") as own:
        with up(tmp_path, environment=own.environment | STRAY_VARIABLES) as role:
            headers = {"Authorization": "Bearer secret-token"}
            assert post(role, duel(1, "chess", "ann", "bo"), headers=headers)["rated"] == 1
            metrics = httpx.get(f"http://{role.address}/metrics", headers=headers, trust_env=False, timeout=60).text
            assert "upsilon_matches_rated_total" in metrics  # the worker's, through the server
            assert len(listeners(role)) == 2
            assert "secret-token" not in str([process.cmdline() for process in role.family])
            role.process.terminate()
        assert role.process.returncode == 0
        assert own.store().hexists(own.key("chess", "players"), "ann")
        assert [path.suffix for path in tmp_path.iterdir()] == [".log"]


@pytest.mark.long
def test_a_taken_port_is_named_and_success_is_not_announced(live, tmp_path):
    environment = live.environment | {"UPSILON_HTTP": live.server.address, "UPSILON_PREFIX": f"{live.prefix}other-"}
    done = subprocess.run([*UPSILON, "up"], env=environment, capture_output=True, text=True, timeout=120, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"cannot listen on {live.server.address}" in done.stderr


@pytest.mark.long
@pytest.mark.parametrize("children", [2, 4, 6, 7])
def test_ctrl_c_during_the_start_leaves_nothing_and_the_next_start_works(tmp_path, children):
    """A terminal signals the whole foreground group. Each child comes with the shell that tethers it."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("UPSILON_")}
    role = Role(["setsid", *UPSILON, "up", "--data-dir", str(tmp_path / "data")], environment, tmp_path)
    try:
        parent = psutil.Process(role.process.pid)
        family = until(lambda: len(found := parent.children(recursive=True)) >= children and found, 200)
        os.killpg(parent.pid, signal.SIGINT)
        role.process.wait(60)
        until(lambda: not any(map(running, family)), what="the last child to end")
    finally:
        role.kill()
    assert "Traceback" not in role.log.read_text()
    with up(tmp_path) as role:
        assert post(role, duel(1, "chess", "ann", "bo"))["rated"] == 1
        role.kill()
