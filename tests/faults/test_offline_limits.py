"""The stated limits of the commands that need no server, at each and just past it, under a cap on memory and time."""

import json
import resource
import subprocess
from pathlib import Path

import pytest

from tests.faults.conftest import MEMORY_CAP
from tests.installation import UPSILON, duel

pytestmark = pytest.mark.long  # each case starts two processes

SECONDS_TO_ANSWER, SECONDS_TO_REFUSE = 120, 20
LARGER_CAPS = {"comparisons": 4 << 30}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_capped(arguments, seconds, memory=MEMORY_CAP):
    return subprocess.run(
        [*UPSILON, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=seconds,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (memory, memory)),
    )


def saved(lines):
    Path("given").write_text("\n".join(lines) + "\n")
    return "given"


def wide_table(columns):
    return saved(
        [",".join(["winner", "loser", *(f"c{it}" for it in range(2, columns))]), *["a,b" + ",x" * (columns - 2)] * 100]
    )


def ratings(players):
    return saved(["player,rating", *(f"p{it},{1500 + it}" for it in range(players))])


def ring(players):
    return saved(["winner,loser", *(f"p{it},p{(it + 1) % players}" for it in range(players))])


def weighted(weight):
    return saved([json.dumps(duel(0, "given", "a", "b", weight=weight))])


def races(comparisons):
    """Free-for-alls of 100, each the last one turned by a place, and duels for the remainder."""
    count, duels = divmod(comparisons, 4950)
    field = [[f"p{it}"] for it in range(100)]
    matches = [{"teams": field, "ranks": [(it + turn) % 100 for it in range(100)]} for turn in range(count)]
    matches += [{"teams": field[:2], "ranks": [1, 2]}] * duels
    return saved(json.dumps(match | {"id": id}) for id, match in enumerate(matches))


# The last value that is taken, the first that is not, words of the refusal, and the command for a value.
LIMITS = {
    "columns": (2000, 2001, "2,000", lambda count: ["rate", wide_table(count)]),
    "row of the headings": (
        50,
        51,
        "columns",
        lambda row: ["rate", saved(["a title"] * (row - 1) + ["winner,loser", "a,b"])],
    ),
    "K": (694.87, 694.88, "slope", lambda k: ["rate", ring(2), "--model", f"elo:k={k}"]),
    "weight under elo": (21.71, 21.72, "21.7", lambda weight: ["rate", weighted(weight)]),
    "weight with a deviation": (19.99, 20, "20", lambda weight: ["rate", weighted(weight), "--model", "gaussian"]),
    "weight": (1000, 1000.001, "1000", lambda weight: ["rate", weighted(weight), "--model", "dual-ratio"]),
    "comparisons": (30_000_000, 30_000_001, "30,000,000", lambda count: ["fit", races(count)]),
    "entrants": (1024, 1025, "1,024", lambda count: ["tournament", ratings(count)]),
    "entrants for merit": (256, 257, "256", lambda count: ["tournament", "merit", ratings(count)]),
    "entrants who have played": (256, 257, "256", lambda count: ["tournament", "merit", "--played", ring(count)]),
    "scores": (128, 129, "128", lambda count: ["tournament", "scores", *[(count - 1) / 2] * count]),
}


@pytest.mark.parametrize("what", LIMITS)
def test_a_command_works_at_the_limit_and_refuses_past_it(what):
    limit, past, words, command = LIMITS[what]
    answer = run_capped(command(limit), SECONDS_TO_ANSWER, LARGER_CAPS.get(what, MEMORY_CAP))
    assert answer.returncode == 0 and answer.stdout, answer.stderr[-2000:]
    refused = run_capped(command(past), SECONDS_TO_REFUSE)
    assert refused.returncode and words in refused.stderr and "Traceback" not in refused.stderr, refused.stderr[-2000:]


def test_errors_are_exact_up_to_6000_players_and_sampled_beyond():
    exact, sampled = (run_capped(["fit", ring(players)], SECONDS_TO_ANSWER) for players in (6000, 6001))
    assert (exact.returncode, sampled.returncode) == (0, 0), exact.stderr + sampled.stderr
    assert ["sampled" in it.stderr for it in (exact, sampled)] == [False, True], sampled.stderr
