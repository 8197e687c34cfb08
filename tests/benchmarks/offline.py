"""Time `upsilon rate` and `upsilon backtest`, start-up and reading included, against a loop over openskill.

Each contender is a process of its own, and reads the same file.
"""

import argparse
import csv
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from itertools import islice
from pathlib import Path

import orjson

from tests.benchmarks.workload import Shape, generate

MATCHES = 2_000_000
FORMS = ("jsonl", "csv")
ROOT = Path(__file__).resolve().parents[2]


def write_files(folder, matches, seed):
    """The same matches in both forms, whole, cut to a tenth, and cut to ten."""
    whole = {form: folder / f"{matches}.{form}" for form in FORMS}
    with whole["jsonl"].open("wb") as lines, whole["csv"].open("w", newline="") as text:
        table = csv.writer(text, lineterminator="\n")
        table.writerow(["id", "date", "player1", "player2", "result"])
        for match in generate(Shape(), matches, seed):
            lines.write(orjson.dumps(match, option=orjson.OPT_APPEND_NEWLINE))
            (first,), (second,) = match["teams"]
            table.writerow([match["id"], match["at"], first, second, 2 - match["ranks"][0]])
    for form in FORMS:
        for count in (matches // 10, 10):
            with whole[form].open("rb") as source:
                (folder / f"{count}.{form}").write_bytes(b"".join(islice(source, count + (form == "csv"))))


def read_for_peer(path):
    with path.open("rb") if path.suffix == ".jsonl" else path.open(newline="") as lines:
        if path.suffix == ".jsonl":
            yield from ((match["teams"], match["ranks"]) for match in map(orjson.loads, lines))
        else:
            for _, _, first, second, result in islice(csv.reader(lines), 1, None):
                yield [[first], [second]], [1, 2] if result == "1" else [2, 1]


def rate_with_openskill(path):
    from openskill.models import PlackettLuce

    model = PlackettLuce()
    ratings = defaultdict(model.rating)
    for teams, ranks in read_for_peer(path):
        rated = model.rate([[ratings[player] for player in team] for team in teams], ranks=ranks)
        for team, new_ratings in zip(teams, rated, strict=True):
            for player, rating in zip(team, new_ratings, strict=True):
                ratings[player] = rating


def timed(runs, *arguments):
    """The medians of the wall time, the processor time and the peak memory of `python -m ARGUMENTS`."""
    samples = []
    for _ in range(runs):
        start = time.perf_counter()
        command = [sys.executable, "-m", *map(str, arguments)]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=ROOT)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        samples.append((time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    medians = (round(statistics.median(column), 2) for column in zip(*samples, strict=True))
    return dict(zip(("seconds", "cpu_seconds", "peak_mb"), medians, strict=True))


def measure(seed, runs, matches=MATCHES, models=None):
    """By form: the peer's figures, ours by command and model, ten matches, and the cost of ten times the input."""
    from upsilon.models import MODEL_NAMES

    models, results = models or MODEL_NAMES, {"matches": matches}
    with tempfile.TemporaryDirectory() as folder:
        # In a process of its own, since a child's peak memory starts from its parent's.
        timed(1, __spec__.name, "--write", folder, "--matches", matches, "--seed", seed)
        for form in FORMS:
            whole, tenth, ten = (Path(folder) / f"{count}.{form}" for count in (matches, matches // 10, 10))
            peer = timed(runs, __spec__.name, "--peer", whole)
            results[form] = figures = {"openskill": peer, "rate": {}, "backtest": {}}
            for command in ("rate", "backtest"):
                for model in models:
                    timed(1, "upsilon", command, ten, "--model", model)  # compiles, on a first run
                    ours = timed(runs, "upsilon", command, whole, "--model", model, "--json")
                    figures[command][model] = ours | {"times_openskill": round(peer["seconds"] / ours["seconds"], 1)}
            small = timed(runs, "upsilon", "rate", tenth, "--model", models[0], "--json")
            figures["tenfold_input_costs"] = round(figures["rate"][models[0]]["seconds"] / small["seconds"], 1)
            figures["ten_matches_seconds"] = timed(runs, "upsilon", "rate", ten, "--model", models[0])["seconds"]
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--matches", type=int, default=MATCHES)
    parser.add_argument("--model", action="append", help="may be repeated; every model by default")
    parser.add_argument("--write", type=Path, help="only write the files, into this folder")
    parser.add_argument("--peer", type=Path, help="only rate this file with openskill")
    args = parser.parse_args()
    if args.write:
        write_files(args.write, args.matches, args.seed)
    elif args.peer:
        rate_with_openskill(args.peer)
    else:
        print(
            orjson.dumps(measure(args.seed, args.runs, args.matches, args.model), option=orjson.OPT_INDENT_2).decode()
        )


if __name__ == "__main__":
    main()
