"""Real Redis set-ups of several servers: a primary under Sentinel, and a Cluster."""

from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import redis

from tests.installation import until
from upsilon.local import RedisServer, free_port

SLOTS = 16384
SERVICE = "ratings"
QUICK_SYNC = ["--repl-diskless-sync-delay", "0"]


def ask(server, *command):
    """One command to one server. The words of a command are separate arguments, and the reply is unparsed text."""
    with redis.Redis.from_url(server.url, decode_responses=True, protocol=2) as client:
        client.response_callbacks.clear()
        return client.execute_command(*command)


def hosts(servers):
    return ",".join(f"127.0.0.1:{server.port}" for server in servers)


def in_sync(replica):
    return "master_link_status:up" in ask(replica, "INFO", "replication")


@dataclass
class SentinelSetUp:
    servers: list[RedisServer]  # the first begins as the primary
    sentinels: list[RedisServer]

    @property
    def url(self):
        return f"redis+sentinel://{hosts(self.sentinels)}/{SERVICE}"

    def primary(self):
        """As the first living sentinel sees it."""
        sentinel = next(it for it in self.sentinels if it.alive)
        _, port = ask(sentinel, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", SERVICE)
        return next(server for server in self.servers if server.port == int(port))

    def replica(self):
        primary = self.primary()
        return next(server for server in self.servers if server is not primary)


@contextmanager
def sentinel_set_up(folder, sentinels=1, down_after_ms=1000):
    """A primary and a replica in sync. Killing the primary makes the sentinels promote the replica."""
    with ExitStack() as stack:

        def start(server):
            stack.callback(server.kill)
            server.start()
            return server

        primary = start(RedisServer(Path(folder, "first"), extra=QUICK_SYNC))
        replica = start(RedisServer(Path(folder, "second"), extra=QUICK_SYNC))
        ask(replica, "REPLICAOF", "127.0.0.1", primary.port)  # not as an argument, which a restart would repeat
        until(lambda: in_sync(replica))
        watchers = [RedisServer(Path(folder, f"sentinel-{i}"), extra=["--sentinel"]) for i in range(sentinels)]
        for watcher in watchers:
            watcher.folder.mkdir()
            (watcher.folder / "redis.conf").write_text(
                f"sentinel monitor {SERVICE} 127.0.0.1 {primary.port} {sentinels // 2 + 1}\n"
                f"sentinel down-after-milliseconds {SERVICE} {down_after_ms}\n"
                f"sentinel failover-timeout {SERVICE} 5000\n"
            )
            start(watcher)

        def informed(watcher):
            knows_replica = any("ok" in it for it in ask(watcher, "SENTINEL", "REPLICAS", SERVICE))
            return knows_replica and len(ask(watcher, "SENTINEL", "SENTINELS", SERVICE)) == sentinels - 1

        until(lambda: all(map(informed, watchers)))
        yield SentinelSetUp([primary, replica], watchers)


@dataclass
class ClusterSetUp:
    shards: list[RedisServer]
    replicas: list[RedisServer]  # of the first shards, in order

    @property
    def url(self):
        return f"redis+cluster://{hosts(self.shards)}"

    def _living(self):
        return [server for server in self.shards + self.replicas if server.alive]

    def slot(self, key):
        return ask(self._living()[0], "CLUSTER", "KEYSLOT", key)

    def owner(self, key):
        """The server that holds a key. For a ladder, "{name}" will do."""
        slot, ranges = self.slot(key), ask(self._living()[0], "CLUSTER", "SLOTS")
        port = next(primary[1] for first, last, primary, *_ in ranges if first <= slot <= last)
        return next(server for server in self.shards + self.replicas if server.port == port)

    def healthy(self):
        return all("cluster_state:ok" in ask(server, "CLUSTER", "INFO") for server in self._living())

    def move(self, key, target, between_keys=lambda: None):
        for _ in self.moving(key, target):
            between_keys()

    def moving(self, key, target):
        """Moves a key's slot as `redis-cli --cluster reshard` does, and yields the count after each key."""
        slot, source, moved = self.slot(key), self.owner(key), 0
        source_id, target_id = (ask(server, "CLUSTER", "MYID") for server in (source, target))
        ask(target, "CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
        ask(source, "CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
        while keys := ask(source, "CLUSTER", "GETKEYSINSLOT", slot, 1):
            ask(source, "MIGRATE", "127.0.0.1", target.port, keys[0], 0, 30_000)
            yield (moved := moved + 1)
        for server in dict.fromkeys([target, source, *self.shards]):
            ask(server, "CLUSTER", "SETSLOT", slot, "NODE", target_id)

    def move_at_once(self, key, target):
        """The atomic migration of Redis 8.4 and later."""
        ask(target, "CLUSTER", "MIGRATION", "IMPORT", self.slot(key), self.slot(key))
        until(lambda: self.owner(key) is target)


@contextmanager
def cluster_set_up(folder, shards=3, replicas=0, node_timeout_ms=2000):
    """Each server keeps its place in the cluster when it is killed and started again."""
    with ExitStack() as stack:
        bus_ports = [free_port() for _ in range(shards + replicas)]
        options = ["--cluster-enabled", "yes", "--cluster-node-timeout", str(node_timeout_ms), *QUICK_SYNC]
        servers = []
        for i, bus_port in enumerate(bus_ports):
            servers.append(RedisServer(Path(folder, f"node-{i}"), extra=[*options, "--cluster-port", str(bus_port)]))
            stack.callback(servers[i].kill)
            servers[i].start()
            if i < shards:
                ask(servers[i], "CLUSTER", "ADDSLOTSRANGE", i * SLOTS // shards, (i + 1) * SLOTS // shards - 1)
            ask(servers[i], "CLUSTER", "SET-CONFIG-EPOCH", i + 1)
            for j in range(i):
                ask(servers[i], "CLUSTER", "MEET", "127.0.0.1", servers[j].port, bus_ports[j])
        cluster = ClusterSetUp(servers[:shards], servers[shards:])
        until(cluster.healthy)
        for shard, replica in zip(cluster.shards, cluster.replicas, strict=False):
            ask(replica, "CLUSTER", "REPLICATE", ask(shard, "CLUSTER", "MYID"))
        until(lambda: all(map(in_sync, cluster.replicas)))
        until(lambda: all(ask(server, "CLUSTER", "NODES").count("slave") == replicas for server in servers))
        yield cluster
