"""The faults. Each takes the Run and a seeded Random, and fails if it could not do what its name says."""

import signal
import time

from confluent_kafka.admin import NewPartitions

from tests.faults.stores import info, restart_from, take_snapshot
from tests.installation import until
from tests.topologies import ask, in_sync

_PATIENCE_SECONDS = 90


def worker_killed(run, random):
    run.wait_for_rating(range(run.backend.partitions))
    victim, partitions = run.take_busy_worker(random)
    victim.kill()
    died = time.monotonic()
    time.sleep(0.5)  # what it had already sent to Redis must not count as its successor's work
    run.wait_for_rating(partitions)
    run.resumed_after.append(time.monotonic() - died)
    run.launch_worker()


def worker_paused(run, random):
    """Until another worker has taken a partition from it, and a little longer."""
    victim, partitions = run.take_busy_worker(random)
    victim.process.send_signal(signal.SIGSTOP)
    try:
        until(lambda: any(partitions & run.partitions_of(it) for it in run.workers), _PATIENCE_SECONDS, "a takeover")
        time.sleep(random.uniform(0.3, 1.2))
    finally:
        victim.process.send_signal(signal.SIGCONT)
    run.workers.append(victim)


def worker_added(run, _):
    run.launch_worker().wait_until_ready()


def worker_removed(run, random):
    victim, _ = run.take_busy_worker(random)
    victim.process.terminate()
    assert victim.process.wait(_PATIENCE_SECONDS) == 0, victim.log.read_text()


def broker_killed(run, _):
    run.kafka.kill()
    run.kafka.start()


def transaction_aborted(run, _):
    run.backend.transact()


def partitions_added(run, _):
    installation, count = run.installation, run.backend.partitions + 2
    installation.admin.create_partitions([NewPartitions(installation.topic, count)])[installation.topic].result()
    run.backend.spread(count)


def events_repeated(run, _):
    run.backend.repeat()


def events_wrongly_keyed(run, random):
    run.backend.stray_share = 0.2
    time.sleep(random.uniform(0.5, 1.5))
    run.backend.stray_share = 0.0


def redis_killed(run, random):
    server = random.choice(run.stores.primaries())
    server.kill()
    time.sleep(random.uniform(0, 1))
    server.start()


def redis_restored(run, random):
    (server,) = run.stores.primaries()
    _go_back(server, random)


def redis_emptied(run, _):
    (server,) = run.stores.primaries()
    until(lambda: ask(server, "DBSIZE") > 50, _PATIENCE_SECONDS, "data to lose")
    restart_from(server, None)


def shard_restored(run, random):
    _go_back(run.stores.holder(f"{{probe-{random.randrange(4)}}}"), random)


def _go_back(server, random):
    snapshot = take_snapshot(server)
    ask(server, "CONFIG", "RESETSTAT")
    time.sleep(random.uniform(0.5, 1.5))
    until(lambda: _commits(server), _PATIENCE_SECONDS, "commits to lose")
    restart_from(server, snapshot)


def _commits(server):
    return "cmdstat_xadd" in info(server, "commandstats")


def redis_full(run, random):
    server = random.choice(run.stores.primaries())
    ask(server, "CONFIG", "RESETSTAT")
    ask(server, "CONFIG", "SET", "maxmemory", 1)
    until(lambda: "errorstat_OOM" in info(server, "errorstats"), _PATIENCE_SECONDS, "a refused write")
    time.sleep(random.uniform(0.3, 1.2))
    ask(server, "CONFIG", "SET", "maxmemory", 0)


def scripts_flushed(run, _):
    for server in run.stores.primaries():
        ask(server, "SCRIPT", "FLUSH")


def reply_lost(run, random):
    proxy = run.stores.parts
    proxy.cuts_due = random.randint(3, 8)
    until(lambda: proxy.cuts_due <= 0, _PATIENCE_SECONDS, "the reply to a commit")


def sentinel_failed_over(run, random):
    """The replica is cut off first, so the primary dies with writes that only it has acknowledged."""
    sentinel = run.stores.parts
    primary, replica = sentinel.primary(), sentinel.replica()
    run.wait_for_rating([0])
    until(lambda: in_sync(replica), _PATIENCE_SECONDS, "the replica")
    ask(replica, "CONFIG", "SET", "masterauth", "wrong")
    ask(primary, "CLIENT", "KILL", "TYPE", "replica")
    ask(primary, "CONFIG", "RESETSTAT")
    time.sleep(random.uniform(0.5, 1.5))
    # Sentinel promotes no replica that has been cut off for long, so this cannot wait for a busy machine.
    until(lambda: _commits(primary), 8, "commits to lose")
    assert not in_sync(replica)
    primary.kill()
    until(lambda: sentinel.primary() is replica, _PATIENCE_SECONDS, "the failover")
    primary.start()
