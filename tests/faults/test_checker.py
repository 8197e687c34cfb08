"""A short run of `make faults`, and the proof that its checker can fail."""

import sys

import pytest

from tests.faults import injecting as fault
from tests.faults import mutant
from tests.faults.run import run_seed
from tests.faults.schedule import Round


def test_the_promises_hold_through_a_short_run_of_faults(kafka, tmp_path):
    tracks = [
        [fault.worker_paused],
        [fault.redis_restored, fault.reply_lost, fault.scripts_flushed, fault.redis_full],
        [fault.events_wrongly_keyed, fault.transaction_aborted, fault.partitions_added, fault.events_repeated],
    ]
    verdict = run_seed(kafka, tmp_path, 1, 20_000, "single", [Round(8, tracks)])
    assert verdict.findings == []
    assert verdict.compared > 19_900 and verdict.audits


@pytest.mark.long
@pytest.mark.parametrize(
    ("safeguard", "faults", "promise"),
    [
        ("duplicate_check", [fault.events_repeated] * 3, "Once"),
        ("commit_token", [fault.events_wrongly_keyed] * 3, "Balanced"),
        ("offset_rewind", [fault.redis_restored], "Nothing lost"),
    ],
)
def test_the_checker_catches_a_worker_without(kafka, tmp_path, safeguard, faults, promise):
    worker = (sys.executable, "-P", mutant.__file__, safeguard)
    verdict = run_seed(kafka, tmp_path, 1, 20_000, "single", [Round(6, [faults])], worker, patience=10)
    assert promise in {broken for broken, what in verdict.findings if "ended by itself" not in what}
