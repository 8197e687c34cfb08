"""Redis changes its mind in the middle of a commit's MULTI. The commit must wait, and then land once."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from tests.topologies import ask, cluster_set_up
from upsilon.pipeline.rebuilding import load_again
from upsilon.pipeline.writer import Writer
from upsilon.settings import Settings
from upsilon.store.connection import Conflict, Store
from upsilon.store.keys import Key
from upsilon.store.reader import Reader
from upsilon.store.transaction import Transaction, pack_command

CUTS = {"queueing": b"*3\r\n$5\r\nRPUSH", "EXEC": pack_command(("EXEC",))}


def commit_across(url, ladder, cut, interrupt, mend):
    """Commits twice. `interrupt` runs when Redis has read the second up to `cut`, and `mend` once it is waiting."""

    class Interrupted:
        armed = False

        def __init__(self, connection):
            self._connection, self.read_response = connection, connection.read_response

        async def send_packed_command(self, packed):
            if Interrupted.armed and cut in packed:
                Interrupted.armed, at = False, packed.rindex(cut)
                await self._connection.send_packed_command(packed[:at])
                await asyncio.sleep(0.05)
                interrupt()
                packed = packed[at:]
            await self._connection.send_packed_command(packed)

    class Watched(Store):
        @asynccontextmanager
        async def connection(self, key):
            async with super().connection(key) as connection:
                yield Interrupted(connection)

    async def run():
        store = Watched(Settings(redis=url), patient=True)
        keys, first, second = store.keyspace.ladder(ladder), Transaction(), Transaction()
        for name, transaction in (("first", first), ("second", second)):
            transaction.add("HSET", Key.PLAYERS, name, 1)
            transaction.add("RPUSH", Key.TURNS, name)
        await first.commit(store, keys, b"")
        Interrupted.armed = True
        committing = asyncio.create_task(second.commit(store, keys, first.token))
        while not (store.failure or committing.done()):
            await asyncio.sleep(0.005)
        assert not committing.done(), committing.result()
        mend()
        await committing
        assert await store.call("LRANGE", keys[Key.TURNS], 0, -1) == [b"first", b"second"]
        assert sorted(await store.call("HKEYS", keys[Key.PLAYERS])) == [b"first", b"second"]
        await store.close()

    asyncio.run(asyncio.wait_for(run(), 30))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with cluster_set_up(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("keys_moved", [1, 2, 3, "the slot"])
def test_a_slot_moves(cluster, ladder, cut, keys_moved):
    target = next(it for it in cluster.shards if it is not cluster.owner(f"{{{ladder}}}"))
    steps = cluster.moving(f"{{{ladder}}}", target)

    def interrupt():
        for moved in steps:
            if moved == keys_moved:
                break

    commit_across(cluster.url, ladder, CUTS[cut], interrupt, lambda: list(steps))
    assert ask(target, "CLUSTER", "COUNTKEYSINSLOT", cluster.slot(f"{{{ladder}}}")) == 3


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("setting", ["maxmemory", "min-replicas-to-write"])
def test_writes_are_refused_for_a_while(own_redis, cut, setting):
    def set_to(value):
        return lambda: ask(own_redis, "CONFIG", "SET", setting, value)

    commit_across(own_redis.url, "chess", CUTS[cut], set_to(1), set_to(0))


@pytest.mark.parametrize("cut", CUTS)
def test_the_primary_becomes_a_replica_for_a_while(own_redis, cut):
    def follow(*primary):
        return lambda: ask(own_redis, "REPLICAOF", *primary)

    # Following itself, it never gets other data.
    commit_across(own_redis.url, "chess", CUTS[cut], follow("127.0.0.1", own_redis.port), follow("NO", "ONE"))


@pytest.mark.parametrize("change", [("HSET", "token", "an earlier one"), ("UNLINK",)])
def test_a_rebuild_does_not_go_on_from_what_it_did_not_write(own_redis, change):
    async def run():
        store = Store(Settings(redis=own_redis.url))
        keys = store.keyspace.ladder("chess").beside()
        beside = Writer(Reader(store, keys), "chess", "matches", b"worker")
        await load_again(beside)
        await (written := Transaction()).commit(store, keys, b"")
        beside.stored.token = written.token
        await load_again(beside)
        await store.call(change[0], keys[Key.HEAD], *change[1:])
        with pytest.raises(Conflict):
            await load_again(beside)
        await store.close()

    asyncio.run(run())
