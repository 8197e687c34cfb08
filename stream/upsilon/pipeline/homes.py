"""Which partition a ladder's events go to."""

from aiokafka.partitioner import murmur2


def home_partition(ladder: str, partitions: int) -> int:
    """Where Java's partitioner would put the ladder's name."""
    return (murmur2(ladder.encode()) & 0x7FFFFFFF) % partitions
