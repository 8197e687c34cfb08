"""More of what a studio may have: three brokers, Sentinel and Cluster behind TLS and ACLs, and the oldest Redis."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import orjson
import pytest
from confluent_kafka.admin import AdminClient, NewTopic

from tests.installation import Installation, until
from tests.league import League
from tests.secured import PASSWORD, Certificates, manual_rules, secured_redis
from tests.topologies import SLOTS, ask
from upsilon.local import KafkaServer, RedisServer, conda_program, free_port

pytestmark = pytest.mark.long


def rates_and_passes_the_doctor(own):
    league = League(own.start(), ["chess", "go", "shogi"])
    league.play(100)
    league.check()
    own.run("void", "1", "--ladder", "chess")
    own.run("rebuild", "--ladder", "go")
    assert own.client.audit("chess").ok and own.client.audit("go").ok
    assert {it["level"] for it in orjson.loads(own.run("doctor", "--json", direct=True).stdout)} == {"ok"}


def test_redis_7(kafka, tmp_path):
    program = conda_program("redis-server 7.0.*", "redis-server")
    with RedisServer(tmp_path, program=program) as redis, Installation(kafka.address, redis.url, tmp_path) as own:
        rates_and_passes_the_doctor(own)


def secured(kafka, url, folder):
    own = Installation(kafka.address, url, folder, redis_password=PASSWORD)
    return own, [rule.replace("~", f"~{own.prefix}") for rule in manual_rules()]


def test_a_cluster_with_tls_and_the_least_rights(kafka, tmp_path):
    certificates, buses = Certificates(tmp_path), [free_port() for _ in range(3)]
    with ExitStack() as stack:
        shards = [secured_redis(tmp_path / str(bus), certificates, []) for bus in buses]
        own, rules = secured(kafka, shards[0].secure_url.replace("rediss", "rediss+cluster"), tmp_path)
        for i, (shard, bus) in enumerate(zip(shards, buses, strict=True)):
            shard.extra += [*rules, "--cluster-enabled", "yes", "--cluster-port", str(bus), "--tls-cluster", "yes"]
            shard.url = shard.url.replace("//", "//:root@")
            stack.enter_context(shard)
            ask(shard, "CLUSTER", "ADDSLOTSRANGE", i * SLOTS // 3, (i + 1) * SLOTS // 3 - 1)
            ask(shard, "CLUSTER", "MEET", "127.0.0.1", shards[0].secure_port, buses[0])
        until(lambda: all("cluster_state:ok" in ask(shard, "CLUSTER", "INFO") for shard in shards))
        rates_and_passes_the_doctor(stack.enter_context(own))
        assert sum(ask(shard, "DBSIZE") > 0 for shard in shards) == 3


def test_sentinel_with_tls_and_passwords(kafka, tmp_path):
    certificates = Certificates(tmp_path)
    primary, sentinel = (secured_redis(tmp_path / name, certificates, []) for name in ("primary", "sentinel"))
    url = sentinel.secure_url.replace("rediss", "rediss+sentinel").replace("?", "/ratings?")
    own, rules = secured(kafka, url, tmp_path)
    own.environment["UPSILON_REDIS_SENTINEL_PASSWORD"] = "root"
    primary.extra += rules
    sentinel.extra += ["--tls-replication", "yes", "--sentinel"]
    sentinel.folder.mkdir()
    (sentinel.folder / "redis.conf").write_text(
        f"sentinel monitor ratings 127.0.0.1 {primary.secure_port} 1\nsentinel auth-pass ratings root\n"
    )
    with primary, sentinel, own:
        rates_and_passes_the_doctor(own)


class Broker(KafkaServer):
    """A further broker, and no controller, in the cluster of `first`."""

    def __init__(self, folder, number, first):
        voters = re.search("controller.quorum.voters=(.*)", (first.folder / "kafka.properties").read_text())[1]
        own = {"process.roles": "broker", "node.id": str(number), "controller.quorum.voters": voters}
        super().__init__(folder, extra=first.extra | own)
        identity = (first.folder / "data" / "meta.properties").read_text()
        (folder / "data").mkdir(parents=True)
        identity = re.sub("directory.id=.*", "", identity.replace("node.id=1", f"node.id={number}"))
        (folder / "data" / "meta.properties").write_text(identity)

    def _write_settings(self):
        path = super()._write_settings()
        path.write_text(re.sub(",CONTROLLER://.*", "", path.read_text()))
        return path


@pytest.mark.timeout(600)
def test_three_brokers_go_on_when_either_of_two_is_killed(own_redis, tmp_path):
    replicated = {"offsets.topic.replication.factor": "3", "default.replication.factor": "3"}
    with ExitStack() as stack:
        first = KafkaServer(tmp_path / "1", extra=replicated)
        stack.callback(first.kill)
        first.start()
        others = [Broker(tmp_path / str(number), number, first) for number in (2, 3)]
        for broker in others:
            stack.callback(broker.kill)
        list(ThreadPoolExecutor().map(Broker.start, others))
        addresses = ",".join(it.address for it in (*others, first))
        own = stack.enter_context(Installation(addresses, own_redis.url, tmp_path, partitions=0))
        options = {"bootstrap.servers": first.address, "log_level": 0}
        admin = AdminClient(options)
        admin.create_topics([NewTopic(own.topic, 6, 3, config={"min.insync.replicas": "2"})])[own.topic].result()

        def copies():
            """By a new client, since an old one may wait on the dead broker."""
            topics = AdminClient(options).list_topics(timeout=30).topics.values()
            return {len(partition.isrs) for topic in topics for partition in topic.partitions.values()}

        league = League(own.start(), list("abcdefgh"))
        assert {it["level"] for it in orjson.loads(own.run("doctor", "--json", direct=True).stdout)} == {"ok"}
        with league.playing():
            for broker in others:
                until(lambda: copies() == {3})
                league.advance()
                broker.kill()
                until(lambda: copies() == {2})
                league.advance()
                broker.start()
        league.check()

        def published():
            records = [orjson.loads(it.value()) for it in own.read_topic("rating-changes")]
            return {(record["ladder"], it["player"]): it["after"] for record in records for it in record["changes"]}

        ratings = {(name, player): it for name in league.ladders for player, it in own.ratings(name).items()}
        until(lambda: published() == ratings, what="the last changes")
