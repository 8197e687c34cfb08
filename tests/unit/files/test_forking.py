"""Commands read a long file in a second process. The library, which never forks, shows what they must find."""

import gzip
import json
import os
import signal
import subprocess

import psutil
import pytest

import upsilon
from tests.installation import UPSILON, duel, until
from upsilon.encoding import dumps
from upsilon.files import ReadOptions
from upsilon.files.sources import is_long_json
from upsilon.offline import read_history

PADDING = "." * 1000


def lines_of(count):
    return [json.dumps(duel(n, "chess", f"p{n % 31}", f"q{n % 37}", at=n, note=PADDING)) for n in range(count)]


def saved(path, content):
    path.write_bytes(content)
    assert is_long_json(path, ReadOptions())
    return path


def rate(path, *flags):
    return subprocess.run([*UPSILON, "rate", path, "--json", *flags], capture_output=True, text=True)


def test_ratings_and_bad_rows_are_those_of_one_process(tmp_path):
    lines = lines_of(6000)
    lines[9] = "not JSON"
    lines[999] = lines[0]
    lines[1999] = json.dumps(duel(1, "chess", "ann", "bo"))
    lines[2999] = json.dumps(duel("twice", "chess", "ann", "ann"))
    lines[3999] = json.dumps({"type": "void", "id": "v", "ladder": "chess", "matches": ["1"]})
    lines[4999] = json.dumps(duel("elsewhere", "go", "ann", "bo"))
    lines[20] = lines[5999] = json.dumps({"teams": [["ann", "cy"], ["bo"]], "scores": [1, 3], "left": ["cy"]})
    path = saved(tmp_path / "long.jsonl", "\n".join(lines).encode())

    done = rate(path, "--ladder", "chess", "--skip-bad-rows")
    with pytest.warns(UserWarning, match="rows that cannot be used: 4"):
        assert json.loads(done.stdout) == json.loads(dumps(upsilon.rate(path, ladder="chess", skip_bad_rows=True)))
    problems = read_history(path, ReadOptions(ladder="chess"))[1]
    assert [problem.line for problem in problems] == [10, 2000, 3000, 4000]
    for told, problem in zip(done.stderr.splitlines()[:4], problems, strict=True):
        assert told.startswith(f"{path}, {problem}")
    assert "counted once: 1" in done.stderr


def test_a_failure_of_the_reader_is_told(tmp_path):
    cut_short = gzip.compress("\n".join(lines_of(6000)).encode(), 0)[:-1000]
    done = rate(saved(tmp_path / "long.jsonl.gz", cut_short))
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Error: the gzip file is damaged")


@pytest.mark.parametrize(
    ("target", "how", "told"),
    [
        ("command", signal.SIGKILL, ""),
        ("command", signal.SIGTERM, ""),
        ("both", signal.SIGINT, "Aborted!"),
        ("reader", signal.SIGKILL, "Error: the process that was reading the file died before its end"),
    ],
)
def test_neither_process_goes_on_without_the_other(tmp_path, target, how, told):
    member = gzip.compress("\n".join([*lines_of(2000), ""]).encode())
    path = saved(tmp_path / "endless.jsonl.gz", member * ((5 << 20) // len(member)))
    with subprocess.Popen([*UPSILON, "rate", path], stderr=subprocess.PIPE, text=True, process_group=0) as command:
        (reader,) = until(psutil.Process(command.pid).children)
        until(lambda: reader.num_threads() > 1)
        os.kill({"command": command.pid, "both": -command.pid, "reader": reader.pid}[target], how)
        assert command.communicate(timeout=20)[1].strip() == told  # the pipe ends only when both have
        assert command.returncode != 0
