"""Measure everything, or the parts named. Figures are printed as JSON, and kept in build/bench with the chart."""

import argparse
import json
import secrets
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

from tests.benchmarks.chart import draw

FOLDER = Path("build/bench")
PARTS = {
    "backlog": "backlog:measure",
    "teams": "backlog:measure_teams",
    "huge": "footprint:measure_huge",
    "redis": "footprint:measure_redis",
    "latency": "latency:measure",
    "serving": "serving:measure",
    "publishing": "publishing:measure",
    "commands": "commands:measure",
    "voiding": "voiding:measure",
    "offline": "offline:measure",
    "laboratory": "laboratory:measure",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="a new one each time by default")
    parser.add_argument("--runs", type=int, default=3, help="each figure is the median of so many")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}")
    FOLDER.mkdir(parents=True, exist_ok=True)
    for part in args.parts or PARTS:
        module, function = PARTS[part].split(":")
        measure = getattr(import_module(f"tests.benchmarks.{module}"), function)
        # In a process of its own, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1, get_context("spawn")) as apart:
            figures = apart.submit(measure, args.seed, args.runs).result()
        text = json.dumps({"seed": args.seed, "runs": args.runs, part: figures}, indent=1, ensure_ascii=False)
        (FOLDER / f"{part}.json").write_text(text)
        print(text, flush=True)
        if part == "backlog":
            draw(figures, FOLDER / "race.png")


if __name__ == "__main__":
    main()
