"""What Redis keeps and forgets: erasure, retention, a full Redis, the stored format, and backups."""

import json
import shutil
import subprocess

import pytest

from tests.installation import Installation, duel, until
from tests.integration.operations.conftest import everyone, followed, run_command
from tests.integration.operations.reference import plain_elo
from upsilon.errors import NotFound, Refusal, UpsilonError
from upsilon.local import RedisServer
from upsilon.local.fetch import REDIS, conda_program


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    """Uncompressed, so that a dump can be searched."""
    with RedisServer(tmp_path_factory.mktemp("kept"), extra=["--rdbcompression", "no"]) as server:
        yield server


@pytest.fixture(scope="module")
def kept(kafka, redis):
    with Installation(kafka.address, redis.url, redis.folder.parent) as installation:
        yield installation.start()


def dump(kept, redis):
    kept.store().save()
    return (redis.folder / "dump.rdb").read_bytes()


def duels(ladder, numbers):
    return [duel(f"m{i}", ladder, f"p{i % 31}", f"q{i % 17}") for i in numbers]


def test_an_erased_id_is_nowhere_in_redis(kept, redis):
    client, name = kept.client, "Zoë-the-erased"
    for ladder in ("one", "two"):
        client.publish([duel(1, ladder, name, "b"), duel(2, ladder, "c", name), duel(3, ladder, name, "d")], wait=True)
    client.act("one", "season", keep=1, reason=f"won by {name}")
    client.act("one", "correct", matches=[duel(2, "one", name, "c")])
    client.act("one", "adjust", player=name, by=1, dry_run=True, reason=name.upper())
    client.act("one", "void", matches=[3], reason=f"{name} cheated")
    kept.produce([duel(4, "one", name, name), json.dumps(duel(1, "one", "b", name)).encode()], key="one")
    kept.produce([f"{name} beats b".encode()], key="one")
    until(lambda: len(client.dead_letters()) == 3)
    opponents = everyone(kept, "one")
    del opponents[name]
    assert b"the-erased" in dump(kept, redis)

    run_command(kept, "erase", name, "--all-ladders", "--reason", f"asked by {name}", "--wait")

    def check():
        assert b"the-erased" not in dump(kept, redis).lower()
        assert everyone(kept, "one") == opponents
        assert client.audit("one").ok
        assert [it.player for it in client.season("one", 1).players].count(None) == 1

    check()
    assert "an erased player" in client.history("one", "b").changes[-1].why
    assert name not in followed(kept)["one"]
    assert client.publish(duel(1, "one", name, "b"), wait=True).duplicates == 1
    client.act("one", "rebuild")
    check()
    kept.store().flushall()
    for ladder in ("one", "two"):
        client.act(ladder, "configure", settings={})
    until(lambda: client.status().lag == 0)
    check()


def test_retention_bounds_the_ledger_and_the_reach_of_a_void(kept):
    client, matches = kept.client, duels("short", range(9000))
    client.act("short", "configure", settings={"keep_matches": 4000})
    for start in range(0, len(matches), 250):
        client.publish(matches[start : start + 250], wait=True)
    assert 4000 <= kept.store().hlen(kept.key("short", "ids")) <= 5250
    with pytest.raises(NotFound):
        client.match("short", "m0")
    for action, fields in (("void", {"matches": ["m0"]}), ("refund", {"player": "p0"})):
        with pytest.raises(Refusal, match="trimmed") as caught:
            client.act("short", action, **fields)
        assert caught.value.reason == "too_old"

    client.act("short", "void", matches=[matches.pop(-1900)["id"]])
    assert kept.ratings("short") == pytest.approx(plain_elo(matches), abs=1e-3, rel=0)
    assert client.act("short", "rebuild", dry_run=True).moved == 0
    again = client.publish([matches[0], matches[-1]], wait=True)
    assert (again.rated, again.duplicates) == (1, 1)


def test_a_refund_is_never_partial(kept):
    client, ladder = kept.client, "partial"
    client.publish([duel(1, ladder, "cheat", "a", at="2026-01-01T00:00:00Z")], wait=True)
    until(lambda: client.trim(ladder, 0).matches_kept == 0)
    client.publish([duel(2, ladder, "b", "c", at="2026-02-01T00:00:00Z")], wait=True)
    client.publish([duel(3, ladder, "cheat", "d", at="2026-03-01T00:00:00Z")], wait=True)
    for since in (None, "2025-12-01T00:00:00Z"):
        with pytest.raises(Refusal, match="trimmed"):
            client.act(ladder, "refund", player="cheat", since=since)
    assert client.act(ladder, "refund", player="cheat", since="2026-02-15T00:00:00Z").matches == 1
    assert client.player(ladder, "cheat").rating == 1516


def test_trim_lets_a_full_redis_go_on(kept):
    client, store, matches = kept.client, kept.store(), duels("full", range(30_010))
    client.publish(matches[:30_000], wait=True, timeout=200)
    until(lambda: store.hget(kept.key("full", "head"), "relayed") == b"60000")
    store.config_set("maxmemory", store.info("memory")["used_memory"] - 1_500_000)
    try:
        stalled = client.publish(matches[30_000:], wait=True, timeout=1)
        assert not stalled.done and client.ladder("full").matches == 30_000
        (trimmed,) = run_command(kept, "trim", "--ladder", "full", "--keep-matches", 1000, "--json")
        assert 1000 <= trimmed["matches_kept"] < 2000
        assert client.wait(stalled.placed, 60).rated == 10
    finally:
        store.config_set("maxmemory", 0)
    client.act("full", "void", matches=[matches.pop(-5)["id"]])
    assert kept.ratings("full") == pytest.approx(plain_elo(matches), abs=1e-3, rel=0)
    assert client.audit("full").ok


def test_a_backup_is_restored_and_catches_up_from_the_topic(kept, redis, tmp_path):
    client, matches = kept.client, duels("saved", range(200))
    client.publish(matches[:100], wait=True)
    kept.store().config_set("repl-diskless-sync-delay", 0)
    backup = tmp_path / "backup.rdb"
    subprocess.run([conda_program(REDIS, "redis-cli"), "-u", redis.url, "--rdb", backup], check=True)
    client.publish(matches[100:], wait=True)
    client.act("saved", "adjust", player="p0", by=5)
    expected = kept.ratings("saved")

    redis.stop()
    shutil.rmtree(redis.folder / "appendonlydir")
    shutil.copy(backup, redis.folder / "dump.rdb")
    redis.extra = [*redis.extra, "--appendonly", "no"]
    rated = kept.worker.metric("upsilon_matches_rated_total")
    redis.start()
    kept.store().config_set("appendonly", "yes")
    until(lambda: kept.ratings("saved") == expected)
    assert kept.worker.metric("upsilon_matches_rated_total") == rated + 100
    assert client.publish(matches, wait=True).duplicates == 200
    assert client.audit("saved").ok


def test_a_newer_format_is_refused_and_left_alone(kept):
    client, store, head = kept.client, kept.store(), kept.key("newer", "head")
    client.publish(duel(1, "newer", "a", "b"), wait=True)
    store.hset(head, mapping={"format": 999, "token": "by a newer worker"})
    for ask in (lambda: client.player("newer", "a"), lambda: client.ladder("newer")):
        with pytest.raises(UpsilonError, match="format 999"):
            ask()
    kept.produce([duel(2, "newer", "a", "b")])
    assert kept.worker.process.wait(60) != 0
    assert "format 999" in kept.worker.log.read_text()
    assert store.hget(head, "token") == b"by a newer worker"
