"""Time how fast each contender rates the same backlog, on a throwaway Kafka and Redis.

The clock runs from a tenth of the backlog to its end, so start-up is left out. A slow contender is
stopped early. Contenders take turns within each run, so that a busy spell does not fall on one alone.
"""

import argparse
import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
import uuid
from pathlib import Path
from typing import NamedTuple

import orjson
import psutil
import redis
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

from tests.benchmarks import workload
from upsilon.local import KafkaServer, RedisServer, classpath, free_port, java

PEER_FOLDER = Path(__file__).with_name("peers")
PEERS = ["faust_agent", "quix_sink", "tuned_consumer", "kafka_streams"]
CONTENDERS = [*PEERS, "upsilon"]
STREAMS_JVM = ["-XX:+UseSerialGC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"]
TOPIC = "matches"
PARTITIONS = 4
PATIENCE_SECONDS = 40


class Sample(NamedTuple):
    time: float
    rated: int
    published: int = 0  # rating changes that Kafka has acknowledged; the peers publish none


def fill_topic(kafka, partitions, matches):
    client = {"bootstrap.servers": kafka.address}
    admin = AdminClient(client)
    admin.create_topics([NewTopic(TOPIC, partitions, 1)], request_timeout=60)[TOPIC].result()
    producer = Producer({**client, "partitioner": "murmur2_random", "compression.type": "lz4"})
    for number, match in enumerate(matches):
        producer.produce(TOPIC, orjson.dumps(match), match["ladder"])
        if number % 50_000 == 0:
            producer.flush()
    producer.flush()


def scrape_worker(address):
    lines = []
    with contextlib.suppress(OSError), urllib.request.urlopen(f"http://{address}/metrics", timeout=10) as page:
        lines = page.readlines()
    counters = (b"upsilon_matches_rated_total", b"upsilon_changes_published_total")
    return [int(sum(float(line.split()[-1]) for line in lines if line.startswith(name))) for name in counters]


def contender(name, folder, store, address):
    """The command to run, and how to read its counts for a Sample."""
    if name == "upsilon":
        return [sys.executable, "-m", "upsilon", "worker"], lambda: scrape_worker(address)
    if name == "kafka_streams":
        progress = folder / "progress"
        progress.write_text("0")
        command = [java(), *STREAMS_JVM, "-cp", classpath("kafka-streams"), PEER_FOLDER / "EloStreams.java", progress]
        return command, lambda: [int(progress.read_text())]
    return [sys.executable, PEER_FOLDER / f"{name}.py"], lambda: [int(store.get("rated") or 0)]


def peak_megabytes(pid):
    """The kernel's high-water marks, which only Linux gives, of a worker and its assistant together."""
    if sys.platform != "linux":
        return None
    process = psutil.Process(pid)
    texts = [Path(f"/proc/{it.pid}/status").read_text() for it in [process, *process.children()]]
    return round(sum(int(re.search(r"VmHWM:\s*(\d+)", text)[1]) for text in texts) * 1024 / 1e6)


def rates(samples, matches, changes):
    """Matches a second until the last was rated, and until the last change was published (None if it never was)."""
    end = next((sample for sample in samples if sample.rated >= matches), samples[-1])
    timed = [sample for sample in samples if sample.rated and sample.time <= end.time]
    start = next((sample for sample in timed if sample.rated >= end.rated / 10), end)
    if len(timed) < 3 or start is end:
        raise RuntimeError("too few readings to time: it rated nothing, or the backlog is too small")
    done = end.rated - start.rated
    published = next((sample for sample in samples if sample.published >= changes), None)
    return round(done / (end.time - start.time)), published and round(done / (published.time - start.time))


def run_once(name, kafka, redis_server, matches, changes, patience):
    store = redis.Redis("127.0.0.1", redis_server.port, socket_timeout=60)
    store.flushall()
    address = f"127.0.0.1:{free_port()}"
    settings = {
        "UPSILON_KAFKA": kafka.address,
        "UPSILON_REDIS": redis_server.url,
        "UPSILON_TOPIC": TOPIC,
        "UPSILON_HTTP": address,
        "UPSILON_GROUP": f"race-{uuid.uuid4().hex}",
    }
    ours = name == "upsilon"
    with tempfile.TemporaryDirectory() as folder:
        command, read_counts = contender(name, Path(folder), store, address)
        samples = [Sample(time.monotonic(), 0)]
        deadline = time.monotonic() + patience
        process = subprocess.Popen(command, env=os.environ | settings, cwd=folder, stdout=subprocess.DEVNULL)
        try:
            while (last := samples[-1]).time < deadline and (
                last.rated < matches or (ours and last.published < changes)
            ):
                time.sleep(0.1)
                counts = read_counts()
                if process.poll() is not None:
                    raise RuntimeError(f"{name} exited with status {process.returncode}")
                if counts[0] or time.monotonic() >= deadline:
                    samples.append(Sample(time.monotonic(), *counts))
            memory = peak_megabytes(process.pid)
        finally:
            process.kill()
            process.wait()
    rated, published = rates(samples, matches, changes)
    return {"rate": rated, "published_rate": published, "peak_mb": memory} if ours else {"rate": rated}


def race(contenders, shape, matches, seed=1, runs=1, partitions=PARTITIONS, patience=PATIENCE_SECONDS):
    """For each contender, a dictionary a run with its `rate` in matches a second.

    Upsilon's also have `published_rate`, where the clock runs on until its last change is acknowledged, and `peak_mb`.
    """
    if shape.seats > 2 and set(contenders) & set(PEERS):
        raise ValueError("the peers rate only one-on-one matches")
    results = {name: [] for name in contenders}
    with (
        tempfile.TemporaryDirectory() as folder,
        KafkaServer(Path(folder, "kafka"), jit=()) as kafka,
        RedisServer(Path(folder, "redis"), extra=["--appendonly", "no"]) as redis_server,
    ):
        fill_topic(kafka, partitions, workload.generate(shape, matches, seed))
        for _ in range(runs):
            for name in contenders:
                results[name].append(run_once(name, kafka, redis_server, matches, matches * shape.seats, patience))
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--contenders", nargs="+", default=CONTENDERS, choices=CONTENDERS)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--partitions", type=int, default=PARTITIONS)
    parser.add_argument("--patience", type=float, default=PATIENCE_SECONDS, help="seconds for one contender's run")
    workload.add_options(parser)
    args = parser.parse_args()
    shape = workload.shape_of(args)
    print(json.dumps(race(args.contenders, shape, args.matches, args.seed, args.runs, args.partitions, args.patience)))


if __name__ == "__main__":
    main()
