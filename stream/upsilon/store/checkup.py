"""Whether Redis will keep our data, and let us do all that we need."""

from collections.abc import Iterator

from upsilon.findings import Finding
from upsilon.store.connection import Store

_OLDEST = 7  # for scripts that declare their flags
_NEARLY_FULL = 0.8
# Each command that we send, with arguments that fit it; K stands for one of our keys.
_COMMANDS = (
    "DISCARD, EXEC, MULTI, UNWATCH, WATCH K, EVALSHA 0 1 K, EXISTS K, EXPIRE K 0, RENAME K K, TYPE K, UNLINK K, "
    "GET K, SET K 0, LRANGE K 0 0, LTRIM K 0 0, RPUSH K 0, SADD K 0, SCARD K, SMEMBERS K, SREM K 0, "
    "HDEL K 0, HGET K 0, HGETALL K, HINCRBY K 0 0, HKEYS K, HLEN K, HMGET K 0, HSCAN K 0, HSET K 0 0, "
    "XADD K * 0 0, XDEL K 0, XLEN K, XRANGE K - +, XREVRANGE K + -, XTRIM K MAXLEN 0, "
    "ZADD K 0 0, ZCARD K, ZCOUNT K 0 0, ZMSCORE K 0, ZRANGE K 0 0, ZREM K 0, ZREVRANK K 0, ZSCORE K 0"
)
_GRANTS = "+@read +@write +@scripting +@transaction +@connection +info +cluster|slots -flushall -flushdb -swapdb"


async def check_redis(store: Store) -> list[Finding]:
    sections = [await store.info(name) for name in ("server", "memory", "persistence", "replication")]
    nodes = [a | b | c | d for a, b, c, d in zip(*sections, strict=False)]
    findings = [finding for node in nodes for finding in _check_node(node, _name(node, len(nodes)))]
    return findings if any(map(_too_old, nodes)) else [*findings, await _check_rights(store)]


def _name(node: dict[str, str], count: int) -> str:
    return "Redis" if count == 1 else f"Redis shard {node.get('run_id', '')[:8]} (port {node.get('tcp_port')})"


def _too_old(node: dict[str, str]) -> bool:
    return int(node["redis_version"].partition(".")[0]) < _OLDEST


def _check_node(node: dict[str, str], name: str) -> Iterator[Finding]:
    version = f"Valkey {node['valkey_version']}" if "valkey_version" in node else f"version {node['redis_version']}"
    if _too_old(node):
        yield Finding("fault", name, f"{version} cannot run our scripts", f"Use Redis {_OLDEST} or later, or Valkey")
    elif node.get("role") == "slave":
        yield Finding("warning", name, "this is a replica, which takes no writes", "Point UPSILON_REDIS at the primary")
    else:
        yield Finding("ok", name, f"connected, {version}")

    policy, remedy = node.get("maxmemory_policy"), "Set maxmemory-policy to noeviction"
    if policy == "noeviction":
        yield Finding("ok", name, "evicts nothing")
    elif policy:
        yield Finding("fault", name, f"maxmemory-policy is {policy}, so a full Redis would delete keys", remedy)
    else:
        yield Finding("warning", name, "it does not tell its eviction policy", remedy)

    if node.get("aof_enabled") != "1":
        detail = "the append-only file is off, so a restart loses recent ratings, and Kafka must still have the matches"
        yield Finding("warning", name, detail, "Set appendonly to yes")
    elif node.get("aof_last_write_status") == "err":
        yield Finding("warning", name, "it cannot write its append-only file", "Free or mend its disk")
    else:
        yield Finding("ok", name, "keeps an append-only file")

    used, limit = int(node.get("used_memory", 0)), int(node.get("maxmemory", 0))
    if limit and used > _NEARLY_FULL * limit:
        remedy = "Raise maxmemory, add a shard, or run `upsilon trim`"
        yield Finding("warning", name, f"{used / limit:.0%} of maxmemory is used; rating waits when it is full", remedy)


async def _check_rights(store: Store) -> Finding:
    key = store.keyspace.ladder("any").all[0]
    if denied := await store.run("check_rights", [key], *_COMMANDS.split(", ")):
        remedy = f"Run ACL SETUSER <user> ~{store.keyspace.pattern} {_GRANTS}"
        return Finding("fault", "Redis", f"our user may not run {b', '.join(denied).decode()}", remedy)
    return Finding("ok", "Redis", "our user has every right needed")
