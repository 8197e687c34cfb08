"""`upsilon publish` reads long files in a second process."""

import json

import pytest

from tests.installation import Installation, duel
from upsilon.files import ReadOptions
from upsilon.files.sources import is_long_json


@pytest.mark.parametrize("direct", [True, False])
def test_good_rows_arrive_in_order_and_bad_ones_are_told(kafka, shared_redis, tmp_path, direct):
    ladders = ["chess"] * 3000 + ["chess", "go", "shogi"] * 1000
    lines = [json.dumps(duel(n, name, "ann", "Ann", note="." * 1000)).encode() for n, name in enumerate(ladders)]
    framed = b"\xef\xbb\xbf" + json.dumps(duel("framed", "go", "ann", "bo")).encode()
    bad = json.dumps(duel("bad", "go", "ann", "bo", ranks=[1])).encode()
    (long := tmp_path / "long.jsonl").write_bytes(b"\n".join([*lines[:5000], bad, *lines[5000:-1]]))
    (short := tmp_path / "short.jsonl").write_bytes(b"\n".join([lines[-1], framed, b"{"]))
    assert is_long_json(long, ReadOptions())

    with Installation(kafka.address, shared_redis.url, tmp_path) as site:
        site.launch_server().wait_until_ready()
        done = site.run("publish", long, short, "--json", check=False, direct=direct)
        records = site.read_topic("matches")

    assert done.returncode == 1
    assert json.loads(done.stdout).items() >= {"published": 6001, "unreadable": 2}.items()
    assert done.stderr.count("nearly the same name: 'ann', 'Ann'") == 1
    assert f"{long}, line 5001: there are 2 teams but 1 ranks" in done.stderr
    assert f"{short}, line 3: the event is not JSON" in done.stderr
    sent = [json.loads(line) for line in [*lines, framed]]
    for name in set(ladders):
        arrived = [json.loads(record.value()) for record in records if record.key() == name.encode()]
        assert arrived == [match for match in sent if match["ladder"] == name]
