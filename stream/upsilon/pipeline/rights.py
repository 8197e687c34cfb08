"""Asking Kafka what we may do, without doing it."""

from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import GroupAuthorizationFailedError
from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.group import HeartbeatRequest
from aiokafka.protocol.types import Array, Boolean, Int16, Int32, Schema, String

_TEXT = String("utf-8")
_BITS = {"Read": 1 << 3, "Write": 1 << 4}  # by Kafka's AclOperation
_UNTOLD = -(1 << 31)


# Version 8 of Metadata is the first to give a topic's authorised operations, and aiokafka stops at version 5.
class _MetadataResponse(Response):
    API_KEY, API_VERSION = 3, 8
    _PARTITIONS = Array(
        ("error_code", Int16),
        *((name, Int32) for name in ("partition", "leader", "leader_epoch")),
        *((name, Array(Int32)) for name in ("replicas", "isr", "offline_replicas")),
    )
    SCHEMA = Schema(
        ("throttle_time_ms", Int32),
        ("brokers", Array(("node_id", Int32), ("host", _TEXT), ("port", Int32), ("rack", _TEXT))),
        ("cluster_id", _TEXT),
        ("controller_id", Int32),
        (
            "topics",
            Array(
                ("error_code", Int16),
                ("topic", _TEXT),
                ("is_internal", Boolean),
                ("partitions", _PARTITIONS),
                ("operations", Int32),
            ),
        ),
        ("cluster_operations", Int32),
    )


class _MetadataStruct(RequestStruct):
    API_KEY, API_VERSION, RESPONSE_TYPE = 3, 8, _MetadataResponse
    SCHEMA = Schema(
        ("topics", Array(_TEXT)), *((name, Boolean) for name in ("create", "cluster_operations", "topic_operations"))
    )


class _MetadataRequest(Request[_MetadataStruct]):
    API_KEY = 3

    def __init__(self, topics: list[str]) -> None:
        self._topics = topics

    def build(self, request_struct_class: type[_MetadataStruct]) -> _MetadataStruct:
        return request_struct_class(self._topics, False, False, True)


async def denied_on_topics(admin: AIOKafkaAdminClient, topics: list[str]) -> dict[str, set[str]]:
    """For each topic that the broker tells of, which of Read and Write we lack."""
    try:
        reply = await admin._send_request(_MetadataRequest(topics))
    except NotImplementedError:  # a broker before 2.3
        return {}
    return {
        topic["topic"]: {name for name, bit in _BITS.items() if not topic["operations"] & bit}
        for topic in reply.to_object()["topics"]
        if not topic["error_code"] and topic["operations"] != _UNTOLD
    }


async def may_join(admin: AIOKafkaAdminClient, group: str) -> bool:
    """A heartbeat from no member changes nothing, and the right is checked before the member."""
    reply = await admin._send_request(HeartbeatRequest(group, -1, "nobody"))
    return bool(reply.error_code != GroupAuthorizationFailedError.errno)
