"""The embedded stack: real Apache Kafka and real Redis, fetched on first use and run on loopback."""

from upsilon.local.fetch import classpath, conda_program, java
from upsilon.local.kafka import KafkaServer
from upsilon.local.redis import RedisServer
from upsilon.local.server import free_port
from upsilon.local.stack import LocalStack, default_data_dir

__all__ = [
    "KafkaServer",
    "LocalStack",
    "RedisServer",
    "classpath",
    "conda_program",
    "default_data_dir",
    "free_port",
    "java",
]
