"""Which ladders and partitions there are."""

from upsilon.events import MAX_LADDERS
from upsilon.store.connection import Store

# The partition and offset of the event that created a ladder. Earlier events there were refused, and must be again.
Origin = tuple[int, int]
UNKNOWN_ORIGIN = (-1, 0)


async def register(store: Store, wanted: dict[str, Origin | None]) -> dict[str, Origin]:
    """Those of these ladders that are registered. One with an origin is added if there is room."""
    names, found = list(wanted), dict[str, Origin]()
    for start in range(0, len(names), 500):
        part = names[start : start + 500]
        pairs = [it for name in part for it in (name, ":".join(map(str, wanted[name] or "-")))]
        origins = await store.run("register", [store.keyspace.ladders, store.keyspace.deleted], MAX_LADDERS, *pairs)
        found |= {name: read_place(origin) for name, origin in zip(part, origins, strict=True) if origin}
    return found


def read_place(text: bytes) -> Origin:
    partition, offset = text.split(b":")
    return int(partition), int(offset)


async def forget_origins(store: Store, partition: int) -> None:
    """For when a partition's offsets begin again."""
    flat = await store.call("HGETALL", store.keyspace.ladders)
    names = [name for name, origin in zip(flat[::2], flat[1::2], strict=True) if read_place(origin)[0] == partition]
    await store.call_each([("HSET", store.keyspace.ladders, name, "{}:{}".format(*UNKNOWN_ORIGIN)) for name in names])


async def mark_deleted(store: Store, name: str, deleted: bool) -> None:
    await store.call("SADD" if deleted else "SREM", store.keyspace.deleted, name)


async def ladder_names(store: Store) -> list[str]:
    """Some may have no head: deleted ladders, and those whose every event was refused."""
    return sorted(name.decode() for name in await store.call("HKEYS", store.keyspace.ladders))


async def partitions(store: Store) -> list[int]:
    return sorted(map(int, await store.call("SMEMBERS", store.keyspace.partitions)))
