"""Rates a workload under a seeded schedule of faults, and compares the outcome with a plain replay of the topic."""

import argparse
import gc
import logging
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.faults import eager
from tests.faults.run import run_seed
from tests.faults.schedule import plan, topology_of
from tests.installation import UPSILON
from upsilon.local import KafkaServer

RESUME_SECONDS = 15


def seed_range(text):
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def listed(faults):
    return ", ".join(f"{name.replace('_', ' ')} {count}" for name, count in sorted(faults.items()))


def report(seed, verdict, seconds):
    print(
        f"seed {seed} ({topology_of(seed)} Redis): {'FAILED' if verdict.findings else 'ok'} in {seconds:.0f} s;",
        f"{verdict.compared:,} matches compared, {verdict.faults.total()} faults, {verdict.audits} audits;",
        f"rating resumed {max(verdict.resumed_after):.1f} s after a worker's death\n  {listed(verdict.faults)}",
        flush=True,
    )
    for promise, what in verdict.findings[:20]:
        print(f"  {promise}: {what}", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("--seeds", type=seed_range, default="1-3", metavar="A-B")
    parser.add_argument("--matches", type=int, default=1_000_000, help="for each seed")
    parser.add_argument("--verbose", action="store_true", help="log each fault as it begins and ends")
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("tests.faults").setLevel(logging.INFO if options.verbose else logging.WARNING)
    gc.set_threshold(10_000_000)  # the replay keeps millions of objects and makes no cycles

    root, verdicts, failed = Path(tempfile.mkdtemp(prefix="upsilon-faults-")), [], []
    with KafkaServer(root / "kafka", extra={"log.segment.delete.delay.ms": "1000"}) as kafka:
        for seed in options.seeds:
            (folder := root / f"seed-{seed}").mkdir()
            began = time.monotonic()
            try:
                worker = (*UPSILON, "worker") if seed % 2 else eager.COMMAND
                verdict = run_seed(kafka, folder, seed, options.matches, topology_of(seed), plan(seed), worker)
            except Exception:
                logging.exception("seed %d: FAILED before a verdict", seed)
                failed.append(seed)
                kafka.launch()
                kafka.wait_until_ready()
                continue
            if max(verdict.resumed_after) > RESUME_SECONDS:
                verdict.findings.append(("Takeover", f"it took more than {RESUME_SECONDS} s"))
            report(seed, verdict, time.monotonic() - began)
            verdicts.append(verdict)
            failed.append(seed) if verdict.findings else shutil.rmtree(folder)
            gc.collect()

    faults = sum((verdict.faults for verdict in verdicts), Counter())
    print(f"\n{len(options.seeds) - len(failed)} of {len(options.seeds)} seeds ok")
    print(f"{sum(it.compared for it in verdicts):,} matches compared, {sum(it.audits for it in verdicts):,} audits")
    print(f"{faults.total()} faults: {listed(faults)}")
    if waits := sorted(seconds for verdict in verdicts for seconds in verdict.resumed_after):
        print(f"rating resumed {waits[0]:.1f} to {waits[-1]:.1f} s after a death; median {waits[len(waits) // 2]:.1f}")
    if failed:
        sys.exit(f"Seeds {failed} failed. Their logs and data are in {root}")
    shutil.rmtree(root)


main()
