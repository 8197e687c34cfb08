"""Time `fit` against choix on atp, `upsilon fit` on a large file, and `simulate`. Times are medians, in seconds."""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import choix
import numpy as np

from tests.shared import DATA
from upsilon.analysis.fitting.bradley_terry import Fit
from upsilon.analysis.fitting.connections import core_of
from upsilon.analysis.fitting.results import Results
from upsilon.analysis.simulation.report import simulate
from upsilon.analysis.simulation.settings import League
from upsilon.files import ReadOptions
from upsilon.offline import read_history

PLAYERS, MATCHES = 100_000, 2_000_000
AGREES = 1e-4  # at its default tolerance, choix stops about 2e-6 short of the maximum


def timed(work, runs):
    seconds = []
    for _ in range(runs):
        began = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds), result


def against_choix(runs, slow_methods):
    """On atp's core, where the plain maximum exists and every method seeks the same one.

    Both sides start from (winner, loser) pairs, but for choix's dense methods, which are given their matrix ready.
    """
    core = core_of(Results.of_history(read_history(DATA / "atp.jsonl.gz", ReadOptions())[0]))
    count, matrix = len(core.names), np.zeros((len(core.names),) * 2)
    matrix[core.first, core.second], matrix[core.second, core.first] = core.wins, core.losses
    pairs = [(int(a), int(b)) for a, b in np.argwhere(matrix) for _ in range(int(matrix[a, b]))]
    ours, fit = timed(lambda: Fit(Results.of_wins(pairs)), max(runs, 5))
    strengths = fit.strengths[np.argsort(fit.results.names)]
    methods = {
        "lsr_pairwise": lambda: choix.lsr_pairwise(count, pairs),
        "lsr_pairwise_dense": lambda: choix.lsr_pairwise_dense(matrix),
        "ilsr_pairwise": lambda: choix.ilsr_pairwise(count, pairs),
        "ilsr_pairwise_dense": lambda: choix.ilsr_pairwise_dense(matrix),
    }
    if slow_methods:
        methods["opt_pairwise"] = lambda: choix.opt_pairwise(count, pairs, alpha=0)
        methods["mm_pairwise"] = lambda: choix.mm_pairwise(count, pairs)
    theirs = {}
    for name, method in methods.items():
        seconds, found = timed(method, runs)
        theirs[name] = {"seconds": seconds, "largest_difference": float(abs(found - found.mean() - strengths).max())}
    # lsr takes one step towards the maximum and stops, so it is listed but is no rival.
    fastest = min(method["seconds"] for method in theirs.values() if method["largest_difference"] < AGREES)
    errors = timed(fit.errors, runs)[0]
    return {
        "players": count,
        "matches": len(pairs),
        "seconds": ours,
        "standard_errors_seconds": errors,
        "choix": theirs,
        "times_as_fast_as_one_step_of_lsr": min(theirs[name]["seconds"] for name in theirs if name[:3] == "lsr") / ours,
        "times_as_fast": fastest / ours,
        "times_as_fast_with_errors": fastest / (ours + errors),
    }


def write_large_league(path, seed, reach):
    """Opponents are within `reach` places of each other by strength, as matchmaking would have them."""
    random = np.random.default_rng(seed)
    strengths = np.sort(random.normal(0, 200, PLAYERS))
    one = random.integers(0, PLAYERS, MATCHES)
    steps = random.integers(1, reach, MATCHES) * random.choice([-1, 1], MATCHES)
    if reach < PLAYERS:
        steps[(one + steps < 0) | (one + steps >= PLAYERS)] *= -1
    other = (one + steps) % PLAYERS
    won = random.random(MATCHES) < 1 / (1 + 10 ** ((strengths[other] - strengths[one]) / 400))
    with path.open("w") as file:
        for number, (a, b, first) in enumerate(zip(one.tolist(), other.tolist(), won.tolist(), strict=True)):
            file.write(
                f'{{"id":{number},"ladder":"large","teams":[["p{a}"],["p{b}"]],"ranks":[{2 - first},{1 + first}]}}\n'
            )


def large_fit(seed, runs, reach):
    """The whole command: start-up, reading, the fit, standard errors, the test of fit, and JSON."""
    with tempfile.TemporaryDirectory() as folder:
        league, answer = Path(folder, "large.jsonl"), Path(folder, "fit.json")
        write_large_league(league, seed, reach)

        def command():
            with answer.open("w") as out:
                arguments = [sys.executable, "-m", "upsilon", "fit", league, "--report"]
                child = subprocess.Popen(arguments, stdout=out, stderr=subprocess.DEVNULL)
                _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            assert child.returncode == 0
            return usage

        seconds, usage = timed(command, runs)
        report = json.loads(answer.read_text())
    assert all(math.isfinite(row["rating"]) and row["error"] > 0 for row in report["players"])
    return {
        "players": len(report["players"]),
        "matches": MATCHES,
        "seconds": seconds,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_megabytes": usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024),
        "error_sampling": report["error_sampling"],
    }


def simulation_rate(runs, **settings):
    """Matches a second, with drawing them and measuring the ratings."""
    league = League(rounds=100_000, **settings)
    simulate("elo", League(rounds=1, warm_up=1, **settings))  # loads the kernels
    return league.matches / timed(lambda: simulate("elo", league), runs)[0]


def measure(seed=0, runs=3, slow_methods=False):
    return {
        "fit_atp": against_choix(runs, slow_methods) if (DATA / "atp.jsonl.gz").exists() else None,
        "fit_large": {"random": large_fit(seed, runs, PLAYERS), "matchmade": large_fit(seed, runs, PLAYERS // 100)},
        "simulate_matches_per_second": {
            "fixed": simulation_rate(runs, seed=seed),
            "drifting": simulation_rate(runs, seed=seed, strengths="ou"),
            "closest": simulation_rate(runs, seed=seed, pairing="closest"),
        },
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--slow-methods", action="store_true", help="also time choix's opt and mm, for many minutes")
    args = parser.parse_args()
    print(json.dumps(measure(args.seed, args.runs, args.slow_methods), indent=1))


if __name__ == "__main__":
    main()
