"""One Apache Kafka node, both broker and KRaft controller."""

import base64
import re
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

from upsilon.local.fetch import classpath, java
from upsilon.local.server import HOST, Server, free_port

# The optimising compiler would spend the first seconds competing with start-up for the cores.
QUICK_START = ("-XX:TieredStopAtLevel=1",)
JVM = (
    "-Xms128m",
    "-Xmx512m",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",  # which logs the ready line
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
)
SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    "listener.security.protocol.map": (
        "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL"
    ),
    "log.dirs": "data",  # relative, so that no character of the folder's name needs escaping
    "log.retention.ms": "-1",
    "auto.create.topics.enable": "false",
    "group.initial.rebalance.delay.ms": "0",
    "offsets.topic.num.partitions": "1",
    "offsets.topic.replication.factor": "1",
    "transaction.state.log.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "log.cleaner.dedupe.buffer.size": str(8 << 20),  # allocated at start; the default is 128 MiB
    # A broker that was killed cannot register again until its old session, 9 s by default, has run out.
    "broker.session.timeout.ms": "3000",
    "broker.heartbeat.interval.ms": "250",
}


class KafkaServer(Server):
    """`extra` overrides broker settings; the controller's listener is added to any `listeners` in it."""

    name = "Kafka"
    ready_line = re.compile("Kafka Server started")

    def __init__(
        self, folder: Path, port: int | None = None, extra: Mapping[str, str] = {}, jit: Sequence[str] = QUICK_START
    ) -> None:
        super().__init__(folder, port)
        self.address = f"{HOST}:{self.port}"
        self.extra = extra
        self.jit = jit

    def _prepare(self) -> Sequence[str | Path]:
        jvm: list[str | Path] = [java(), *JVM, *self.jit, "-cp", classpath("kafka_2.13")]
        settings = self._write_settings()
        if not (self.folder / "data" / "meta.properties").exists():
            cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
            formatter = [*jvm, "kafka.tools.StorageTool", "format", f"--cluster-id={cluster}", "--config", settings]
            if self._spawn(formatter).wait():
                raise self.failure("did not start")
        return [*jvm, "kafka.Kafka", settings]

    def _write_settings(self) -> Path:
        controller = f"{HOST}:{free_port()}"
        settings = {
            **SETTINGS,
            "controller.quorum.voters": f"1@{controller}",
            "listeners": f"PLAINTEXT://{self.address}",
            **self.extra,
        }
        settings["listeners"] += f",CONTROLLER://{controller}"
        path = self.folder / "kafka.properties"
        path.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        return path
