"""How full Redis is."""

from upsilon.store.connection import Store


async def memory(store: Store) -> tuple[int, int]:
    """Bytes used and allowed, on the node that is nearest its limit."""
    nodes = [
        (int(it["used_memory"]), int(it.get("maxmemory", 0)) or int(it.get("total_system_memory", 0)))
        for it in await store.info("memory")
    ]
    return max(nodes, key=lambda node: node[0] / (node[1] or float("inf")))
