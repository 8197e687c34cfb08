"""The three kinds of Redis that a run may have, and how a server is sent back in time."""

import shutil
from collections.abc import Callable
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import redis

from tests.faults.proxy import Proxy
from tests.installation import until
from tests.topologies import ask, cluster_set_up, sentinel_set_up
from upsilon.local import RedisServer


@dataclass
class Stores:
    url: str
    primaries: Callable[[], list[RedisServer]]
    holder: Callable[[str], RedisServer]  # of a key
    parts: Any  # the Proxy, the SentinelSetUp or the ClusterSetUp

    def client_for(self, key):
        return redis.Redis.from_url(self.holder(key).url, socket_timeout=60)


@contextmanager
def single(folder):
    with RedisServer(folder / "redis") as server, closing(Proxy(server.port)) as proxy:
        yield Stores(f"redis://127.0.0.1:{proxy.port}", lambda: [server], lambda _: server, proxy)


@contextmanager
def sentinel(folder):
    with sentinel_set_up(folder) as parts:
        yield Stores(parts.url, lambda: [parts.primary()], lambda _: parts.primary(), parts)


@contextmanager
def cluster(folder):
    with cluster_set_up(folder) as parts:
        yield Stores(parts.url, lambda: parts.shards, parts.owner, parts)


TOPOLOGIES = {"single": single, "sentinel": sentinel, "cluster": cluster}


def info(server, section):
    return dict(line.split(":", 1) for line in ask(server, "INFO", section).splitlines() if ":" in line)


def take_snapshot(server):
    def begun():
        try:
            return ask(server, "BGSAVE")
        except redis.ResponseError:  # it is rewriting its append-only file
            return False

    until(begun)
    until(lambda: info(server, "persistence")["rdb_bgsave_in_progress"] == "0")
    return (server.folder / "dump.rdb").rename(server.folder / "snapshot.rdb")


def restart_from(server, snapshot):
    """With None, the server starts empty."""
    server.kill()
    shutil.rmtree(server.folder / "appendonlydir")
    if snapshot:
        snapshot.rename(server.folder / "appendonly.aof")  # an append-only file may begin with a snapshot
    server.start()
