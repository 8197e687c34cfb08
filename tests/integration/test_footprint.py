"""What Upsilon costs to start, and to leave idle. These need a quiet machine; `pytest -s` shows the figures."""

import signal
import time

import psutil
import pytest

from tests.installation import duel
from tests.up import post, up

pytestmark = pytest.mark.long


def test_up_is_ready_within_8_seconds_after_its_first_run(tmp_path):
    seconds = []
    for run in range(4):
        began = time.monotonic()
        with up(tmp_path) as role:
            seconds.append(time.monotonic() - began)
            assert post(role, duel(run, "chess", "ann", "bo"))["rated"] == 1
            role.process.send_signal(signal.SIGINT)
    print("\nSeconds until ready:", *(f"{it:.1f}" for it in seconds))
    assert max(seconds[1:]) < 8


def test_an_idle_worker_and_server_use_under_2_percent_of_a_core(own):
    own.start().http.post("/v1/matches?wait=true", json=duel(1, "chess", "ann", "bo"))

    def percents(seconds):
        processes = [psutil.Process(role.process.pid) for role in (own.worker, own.server)]
        families = [[it, *it.children(recursive=True)] for it in processes]
        before = [sum(sum(it.cpu_times()[:2]) for it in family) for family in families]
        time.sleep(seconds)
        after = [sum(sum(it.cpu_times()[:2]) for it in family) for family in families]
        return [100 * (end - start) / seconds for start, end in zip(before, after, strict=True)]

    while percents(2)[1] > 10:  # the server is still loading kernels
        pass
    worker, server = percents(30)
    print(f"\nPercent of a core when idle: worker {worker:.2f}, server {server:.2f}")
    assert worker + server < 2
