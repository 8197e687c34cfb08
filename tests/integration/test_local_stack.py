"""The embedded Kafka and Redis: what they keep, whom they let in, and that they end with their parent."""

import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest
import redis
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, ConfigResource, NewTopic

from upsilon.errors import Unavailable, UpsilonError
from upsilon.local import KafkaServer, LocalStack, RedisServer, conda_program, fetch, free_port, java

OWNER = """
import signal, sys
from upsilon.local import LocalStack

signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
with LocalStack(sys.argv[1], kafka=sys.argv[2] == "True") as stack:
    loaded = {"jgo", "rattler", "redis", "aiokafka", "faust"} & set(sys.modules)
    print(stack.redis.url, stack.kafka and stack.kafka.address, *loaded, flush=True)
    sys.stdin.read()
"""


@contextmanager
def owner(folder, kafka):
    """Another process that runs a stack, in a process group of its own as a terminal would give it."""
    command = [sys.executable, "-c", OWNER, folder, str(kafka)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, process_group=0) as child:
        yield child, child.stdout.readline().split()


def assert_all_end(processes):
    def running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    assert processes
    deadline = time.monotonic() + 20
    while left := [process for process in processes if running(process)]:
        assert time.monotonic() < deadline, left
        time.sleep(0.02)


def write_one_aborted_and_one_committed(address):
    client = {"bootstrap.servers": address, "log_level": 0}
    admin = AdminClient(client)
    admin.create_topics([NewTopic("kept", 1, 1)])["kept"].result()
    producer = Producer({**client, "transactional.id": "test"})
    producer.init_transactions(30)
    for value, finish in [(b"aborted", producer.abort_transaction), (b"committed", producer.commit_transaction)]:
        producer.begin_transaction()
        producer.produce("kept", value)
        producer.flush()
        finish(30)


def test_data_survives_a_killed_parent_and_no_process_does(tmp_path):
    folder = tmp_path / "Υ's data, $HOME"
    with owner(folder, kafka=True) as (parent, (url, address, *_)):
        redis.from_url(url).set("kept", "yes")
        write_one_aborted_and_one_committed(address)
        children = psutil.Process(parent.pid).children(recursive=True)
        hosts = {c.laddr.ip for child in children for c in child.net_connections() if c.status == psutil.CONN_LISTEN}
        assert {host.removeprefix("::ffff:") for host in hosts} == {"127.0.0.1"}
        parent.kill()
    assert_all_end(children)

    with LocalStack(folder) as stack:
        store = redis.from_url(stack.redis.url)
        assert store.get("kept") == b"yes"
        assert store.info("memory")["maxmemory_policy"] == "noeviction"

        client = {"bootstrap.servers": stack.kafka.address, "log_level": 0}
        consumer = Consumer({**client, "group.id": "test", "isolation.level": "read_committed"})
        consumer.assign([TopicPartition("kept", 0, 0)])
        assert consumer.poll(30).value() == b"committed"
        consumer.close()

        admin = AdminClient(client)
        topic, broker = ConfigResource("topic", "kept"), ConfigResource("broker", "1")
        assert admin.describe_configs([topic])[topic].result()["retention.ms"].value == "-1"
        assert admin.describe_configs([broker])[broker].result()["auto.create.topics.enable"].value == "false"
        children = psutil.Process(stack.kafka.pid), *psutil.Process(stack.kafka.pid).children()
    assert_all_end(children)
    assert (folder / "kafka/data/.kafka_cleanshutdown").exists()


def test_ctrl_c_reaches_only_the_parent(tmp_path):
    with owner(tmp_path, kafka=False) as (parent, (url, *_)):
        children = psutil.Process(parent.pid).children(recursive=True)
        assert all(os.getsid(child.pid) != os.getsid(parent.pid) for child in children)
        os.killpg(parent.pid, signal.SIGINT)
        assert parent.stdout.readline() == "interrupted\n"
        assert redis.from_url(url).ping()
    assert_all_end(children)


def test_a_later_start_imports_no_fetcher_and_no_client(tmp_path):
    conda_program(fetch.REDIS, "redis-server")
    with owner(tmp_path, kafka=False) as (_, (_, _, *loaded)):
        assert loaded == []


def test_a_second_user_of_the_folder_is_told_who_has_it(tmp_path):
    with owner(tmp_path, kafka=False) as (parent, (url, *_)):
        with pytest.raises(UpsilonError, match=f"in use .*process {parent.pid}"), LocalStack(tmp_path):
            pass
        assert redis.from_url(url).ping()


def test_a_file_is_no_data_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UpsilonError, match="Cannot keep data in"), LocalStack(tmp_path / "file"):
        pass


@pytest.mark.parametrize("end", [RedisServer.stop, RedisServer.kill])
def test_redis_restarts_on_its_port_with_its_data(tmp_path, end):
    with RedisServer(tmp_path) as server:
        store = redis.from_url(server.url)
        store.set("kept", "yes")
        assert store.info("server")["process_id"] == server.pid
        end(server)
        assert not server.alive
        server.start()
        assert redis.from_url(server.url).get("kept") == b"yes"


def test_a_server_outlives_the_thread_that_started_it(tmp_path):
    with ThreadPoolExecutor(1) as thread:
        server = RedisServer(tmp_path)
        thread.submit(server.start).result()
    assert redis.from_url(server.url).ping()
    server.stop()


def test_redis_runs_as_a_sentinel(tmp_path):
    with RedisServer(tmp_path, extra=["--sentinel"]) as server:
        assert redis.from_url(server.url).info("server")["redis_mode"] == "sentinel"


def test_a_taken_port_is_not_mistaken_for_a_ready_server(tmp_path):
    port = free_port()
    with RedisServer(tmp_path, port):
        pass
    with socket.create_server(("127.0.0.1", port)), pytest.raises(UpsilonError, match="Address already in use"):
        RedisServer(tmp_path, port).start()


def test_a_failed_start_shows_the_end_of_the_log(tmp_path):
    server = KafkaServer(tmp_path, extra={"num.partitions": "many"})
    with pytest.raises(UpsilonError, match=r"(?s)Kafka did not start.*kafka\.log.*Invalid value many"):
        server.start()
    assert not server.alive


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(fetch.platformdirs, "user_cache_path", lambda _: tmp_path)


def test_a_missing_extra_names_the_install_command(empty_cache, monkeypatch):
    monkeypatch.setitem(sys.modules, "rattler", None)
    with pytest.raises(UpsilonError, match=r"pip install 'upsilon-ratings\[local\]'"):
        conda_program(fetch.REDIS, "redis-server")


def test_a_broken_fetch_is_redone_once_however_many_ask(empty_cache, capsys):
    def break_off(folder):
        (folder / "half").touch()
        raise ConnectionError("cable cut")

    def fill(folder):
        fills.append(list(folder.iterdir()))
        time.sleep(0.1)
        (folder / "whole").touch()

    with pytest.raises(Unavailable, match="thing 1: cable cut"):
        fetch._fetched("thing 1", break_off)
    assert "Fetching thing 1" in capsys.readouterr().err
    fills = []
    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(lambda _: (fetch._fetched("thing 1", fill) / "whole").exists(), range(4)))
    assert fills == [[]]


@pytest.mark.parametrize(
    ("banner", "usable"),
    [
        ('java version "1.8.0_402"', False),
        ('openjdk version "11.0.22" 2024-01-16', False),
        ("Unable to locate a Java Runtime.", False),
        ('openjdk version "17" 2021-09-14', True),
        ('Picked up JAVA_TOOL_OPTIONS: -Xss1m\nopenjdk version "21.0.2"', True),
    ],
)
def test_java_is_fetched_only_when_path_has_none_of_17_or_later(tmp_path, monkeypatch, banner, usable):
    program = tmp_path / "java"
    program.write_text(f"#!/bin/sh\necho '{banner}' >&2\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(fetch, "conda_program", lambda *_: "fetched")
    assert java() == (program if usable else "fetched")
