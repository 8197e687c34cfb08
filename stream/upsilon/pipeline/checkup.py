"""Whether Kafka will keep our events, and let us do all that we need."""

from collections.abc import Iterator

from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import UnknownTopicOrPartitionError

from upsilon.findings import Finding
from upsilon.pipeline.kafka import MAX_BATCH_BYTES, admin_client
from upsilon.pipeline.rights import denied_on_topics, may_join
from upsilon.settings import Settings

_DAY_MS = 86_400_000


async def check_kafka(settings: Settings) -> list[Finding]:
    ours = [settings.matches_topic, settings.changes_topic, settings.dead_letters_topic]
    async with admin_client(settings) as admin:
        brokers = len((await admin.describe_cluster())["brokers"])
        partitions = {it["topic"]: it["partitions"] for it in await admin.describe_topics() if it["topic"] in ours}
        denied = await denied_on_topics(admin, list(partitions))
        findings = [Finding("ok", "Kafka", f"connected, {brokers} broker{'s' * (brokers != 1)}")]
        for topic in ours:
            name, is_input = f"Topic {topic}", topic == settings.matches_topic
            if topic not in partitions:
                findings.append(_missing(name, is_input))
                continue
            replicas = min((len(it["replicas"]) for it in partitions[topic]), default=brokers)
            found = [
                *_check_rights(name, is_input, denied.get(topic, set())),
                *_check_configuration(name, is_input, await _configuration(admin, topic), replicas, brokers),
            ]
            findings += found or [Finding("ok", name, f"{len(partitions[topic])} partitions, not compacted")]
        name = f"Group {settings.consumer_group}"
        if await may_join(admin, settings.consumer_group):
            return [*findings, Finding("ok", name, "we may join it")]
        return [*findings, Finding("fault", name, "we may not join it", "Grant Read on the group")]


def _missing(name: str, is_input: bool) -> Finding:
    detail = "it does not exist, or we may not describe it"
    if is_input:
        return Finding("fault", name, detail, "Create it with retention.ms=-1, or set UPSILON_TOPIC")
    return Finding("warning", name, detail, "Create it, unless the worker has the right to")


def _check_rights(name: str, is_input: bool, denied: set[str]) -> Iterator[Finding]:
    if (needed := "Read" if is_input else "Write") in denied:
        yield Finding("fault", name, f"we may not {needed.lower()} it", f"Grant {needed} on the topic")
    if is_input and "Write" in denied:
        detail = "we may not write it, which the server needs for posted matches and operators' actions"
        yield Finding("warning", name, detail, "Grant Write on the topic to the server's user")


async def _configuration(admin: AIOKafkaAdminClient, topic: str) -> dict[str, str] | None:
    (reply,) = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, topic)])
    (resource,) = reply.to_object()["resources"]
    if resource["error_code"] not in (0, UnknownTopicOrPartitionError.errno):  # one just created may not have spread
        return None
    return {entry["config_names"]: entry["config_value"] for entry in resource["config_entries"]}


def _check_configuration(
    name: str, is_input: bool, given: dict[str, str] | None, replicas: int, brokers: int
) -> Iterator[Finding]:
    if given is None:
        yield Finding("warning", name, "its retention and compaction cannot be checked", "Grant DescribeConfigs on it")
        return
    if "compact" in given.get("cleanup.policy", ""):
        detail = "it is compacted, so Kafka keeps only the last record of each ladder"
        yield Finding("fault", name, detail, "Set cleanup.policy=delete")
    age, size = (int(given.get(f"retention.{unit}", -1)) for unit in ("ms", "bytes"))
    if is_input and max(age, size) >= 0:
        limit = f"after {age / _DAY_MS:.3g} days" if age >= 0 else f"past {size:,} bytes a partition"
        detail = f"matches are deleted {limit}, and a lost Redis cannot be rebuilt from then on"
        yield Finding("warning", name, detail, "Set retention.ms=-1 and retention.bytes=-1, or back Redis up")
    if int(given.get("max.message.bytes", MAX_BATCH_BYTES)) < MAX_BATCH_BYTES:
        remedy = f"Set max.message.bytes to {MAX_BATCH_BYTES} or more"
        yield Finding("warning", name, "it would refuse our largest batches", remedy)
    if given.get("unclean.leader.election.enable") == "true":
        detail = "a replica that lacks acknowledged records may become the leader"
        yield Finding("warning", name, detail, "Set unclean.leader.election.enable=false")
    if brokers > 1 and min(replicas, int(given.get("min.insync.replicas", 2))) < 2:
        detail = "a record can be acknowledged while only one broker has it"
        yield Finding("warning", name, detail, "Give it 3 replicas and min.insync.replicas=2")
