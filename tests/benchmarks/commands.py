"""How long commands take from start to end, after a first run, and what an idle stack costs."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import orjson
import psutil

from tests.benchmarks.ground import LADDER, medians
from tests.benchmarks.workload import Shape, generate
from tests.installation import UPSILON, Role

IDLE_SECONDS = 30
_ON = f"--ladder {LADDER}"
COMMANDS = [
    "--help",
    "rate ten.jsonl",
    f"top {_ON}",
    f"player player1 {_ON}",
    f"predict player1 player2 {_ON}",
    f"ladder {LADDER}",
    "audit",
    "dead-letters",
    "publish ten.jsonl --wait",
    "publish many.jsonl --wait",
    f"export {_ON}",
    f"adjust player1 --by 5 {_ON} --dry-run",
    f"season {_ON} --dry-run",
    f"rebuild {_ON} --dry-run",
    "backtest ten.jsonl",
    "fit many.jsonl",
    "tune many.jsonl",
    "simulate",
]


def seconds_for(command, environment, folder):
    began = time.perf_counter()
    done = subprocess.run([*UPSILON, *command.split()], env=environment, cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr
    return time.perf_counter() - began


def idle_percent(role):
    """Of one core, for Upsilon's own processes."""
    server = psutil.Process(role.process.pid)
    ours = [server, *(child for child in server.children(recursive=True) if child.name() == server.name())]
    before = sum(sum(process.cpu_times()[:2]) for process in ours)
    time.sleep(IDLE_SECONDS)
    return round(100 * (sum(sum(process.cpu_times()[:2]) for process in ours) - before) / IDLE_SECONDS, 2)


def measure(seed, runs):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("UPSILON_")}
    with tempfile.TemporaryDirectory() as folder:

        def with_up(work):
            began = time.perf_counter()
            role = Role([*UPSILON, "up", "--data-dir", folder], environment, folder).wait_until_ready()
            try:
                return time.perf_counter() - began, work(role)
            finally:
                role.process.terminate()
                role.process.wait()

        def time_commands(role):
            reaching = environment | {"UPSILON_HTTP": role.address}
            seconds_for("publish many.jsonl --wait", reaching, folder)
            timed = {it: medians([seconds_for(it, reaching, folder) for _ in range(runs + 1)][1:]) for it in COMMANDS}
            return {"seconds": timed, "idle_percent": idle_percent(role)}

        for name, shape, count in (("ten", Shape(players=4), 10), ("many", Shape(players=10_000), 200_000)):
            lines = b"\n".join(map(orjson.dumps, generate(shape, count, seed + count)))
            Path(folder, f"{name}.jsonl").write_bytes(lines)
        results = with_up(time_commands)[1]
        results["seconds"]["up"] = medians([with_up(bool)[0] for _ in range(runs)])
    return results
