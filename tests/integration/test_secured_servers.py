"""Kafka and Redis behind TLS, logins and ACLs: the product works there, and says in a line what is wrong."""

import re
import subprocess
import uuid

import orjson
import psutil
import pytest
from click.testing import CliRunner

from tests.installation import UPSILON, Installation, duel, until
from tests.secured import PASSWORD, USER, Certificates, manual_rules, secured_kafka, secured_redis
from tests.topologies import ask
from upsilon.cli import main
from upsilon.local import RedisServer, conda_program

WRONG = "not-the-p@ssword"


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="module")
def broker(tmp_path_factory, certificates):
    with secured_kafka(tmp_path_factory.mktemp("kafka"), certificates) as broker:
        broker.provide("studio.")
        yield broker


@pytest.fixture(scope="module")
def valkey(tmp_path_factory, certificates):
    rules = [rule.replace("~", "~studio.") for rule in manual_rules()]
    program = conda_program("valkey-server 9.*", "valkey-server")
    with secured_redis(tmp_path_factory.mktemp("valkey"), certificates, rules, program) as server:
        yield server


@pytest.fixture
def settings(broker, valkey, certificates):
    kafka = {"kafka": broker.sasl, "kafka_username": USER, "kafka_password": PASSWORD, "kafka_ca": certificates.ca}
    return kafka | {"redis": valkey.secure_url, "redis_password": PASSWORD, "prefix": "studio."}


def doctor(settings):
    """What it finds amiss, as {(level, subject): text}."""
    environment = {f"UPSILON_{name.upper()}": value for name, value in settings.items()}
    result = CliRunner().invoke(main, ["doctor", "--json"], env=environment, catch_exceptions=False)
    assert PASSWORD not in result.output and WRONG not in result.output
    amiss = {}
    for it in orjson.loads(result.stdout):
        if it["level"] != "ok":
            assert it["remedy"]
            amiss[it["level"], it["subject"]] = amiss.get((it["level"], it["subject"]), "") + it["detail"]
    assert result.exit_code == any(level == "fault" for level, _ in amiss)
    return amiss


def failed_start(role, settings, folder):
    with Installation("", "", folder, partitions=0, **settings) as own:
        environment = own.environment | {"UPSILON_HTTP": f"127.0.0.1:{own.port}"}
        done = subprocess.run([*UPSILON, role], env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1 and not done.stdout
    assert PASSWORD not in done.stderr and WRONG not in done.stderr
    (line,) = done.stderr.splitlines()
    return line


def test_it_rates_on_scram_and_valkey_with_the_least_rights_and_shows_no_secret(settings, tmp_path):
    (secret := tmp_path / "password").write_text(PASSWORD + "\n")
    settings |= {"kafka_mechanism": "SCRAM-SHA-512", "log_format": "json", "log_level": "debug"}
    settings |= {"kafka_password": "", "kafka_password_file": str(secret)}
    settings |= {"redis_password": "", "redis_password_file": str(secret)}
    with Installation("", "", tmp_path, partitions=0, **settings) as own:
        own.start()
        matches = [duel(1, "chess", "a", "b"), duel(2, "chess", "a", "c")]
        assert own.http.post("/v1/matches?wait=true", json=matches).json()["rated"] == 2
        own.run("void", "1", "--ladder", "chess", "--wait")
        assert [own.client.player("chess", name).rating for name in "abc"] == [1516, 1500, 1484]
        assert own.client.audit("chess").ok
        until(lambda: own.worker.metric("upsilon_changes_published_total"))
        for role in own.roles:
            assert PASSWORD not in " ".join(psutil.Process(role.process.pid).cmdline())
            role.process.terminate()
        for role in own.roles:
            assert role.process.wait(60) == 0
            lines = [orjson.loads(line) for line in role.log.read_text().splitlines()]
            assert lines and all(line.keys() >= {"time", "level", "logger", "message"} for line in lines)
            assert PASSWORD not in role.log.read_text()


def test_the_doctor_passes_plain_scram_and_mutual_tls(settings, broker, certificates):
    assert doctor(settings) == {}
    assert doctor(settings | {"kafka_mechanism": "scram-sha-512"}) == {}
    mutual = {"kafka": broker.mutual, "kafka_certificate": certificates.client}
    assert doctor(settings | mutual | {"kafka_username": None, "kafka_password": None}) == {}


def test_each_wrong_login_to_kafka_has_its_cause(settings, broker, certificates):
    anonymous = {"kafka_username": None, "kafka_password": None}
    for change, cause in [
        ({"kafka_password": WRONG}, "refused us"),
        ({"kafka_password": WRONG, "kafka_mechanism": "SCRAM-SHA-512"}, "refused us"),
        ({"kafka_mechanism": "SCRAM-SHA-256"}, "does not offer SCRAM-SHA-256"),
        ({"kafka_ca": certificates.other_ca}, "certificate verify failed"),
        ({"kafka_ca": "/no/such/file"}, "cannot load the certificate authority"),
        ({"kafka": broker.sasl.replace("127.0.0.1", "localhost")}, "certificate verify failed"),
        (anonymous | {"kafka": broker.mutual}, "TLS with Kafka|hung up on SSL"),  # the alert may be cut off
        (anonymous, "hung up on SSL"),
        (anonymous | {"kafka_ca": None}, "hung up on PLAINTEXT"),
        ({"kafka": broker.plain, "kafka_ca": None, "kafka_protocol": "SASL_PLAINTEXT"}, "does not use SASL"),
        ({"kafka_protocol": "SSL"}, "has no SASL"),
        ({"kafka": f"{USER}:{WRONG}@{broker.sasl}"}, "must be host:port"),
    ]:
        found = doctor(settings | change)
        assert list(found) == [("fault", "Kafka")] and re.search(cause, found["fault", "Kafka"]), (change, found)


def test_each_wrong_login_to_redis_has_its_cause(settings, valkey, certificates):
    for change, cause in [
        ({"redis_password": WRONG}, "refused us"),
        ({"redis": valkey.url, "redis_password": None}, "refused us"),
        ({"redis": valkey.secure_url.replace(certificates.ca, certificates.other_ca)}, "certificate verify failed"),
        ({"redis": valkey.secure_url.replace("rediss", "rediss+cluster")}, r"take \+cluster out"),
        ({"redis": valkey.secure_url.replace("rediss", "rediss+cluster"), "redis_password": WRONG}, "refused us"),
        ({"redis": f"redis+sentinel://127.0.0.1:{valkey.port}/name"}, "sentinels refused us"),
    ]:
        found = doctor(settings | change)
        assert list(found) == [("fault", "Redis")] and re.search(cause, found["fault", "Redis"]), (change, found)


@pytest.mark.parametrize(("role", "server"), [("worker", "Kafka"), ("serve", "Kafka"), ("worker", "Redis")])
def test_a_wrong_password_ends_a_role_with_one_line(settings, tmp_path, role, server):
    line = failed_start(role, settings | {f"{server.lower()}_password": WRONG}, tmp_path)
    assert server in line and "refused us" in line


def test_the_doctor_names_each_unsafe_setting_and_missing_right(settings, broker, tmp_path):
    prefix = f"{uuid.uuid4().hex[:8]}."
    broker.create(f"{prefix}matches", cleanup_policy="compact,delete", retention_ms=7 * 86_400_000)
    broker.create(f"{prefix}rating-changes")
    broker.grant("TOPIC", f"{prefix}matches", "READ", "WRITE", "DESCRIBE_CONFIGS")
    broker.grant("TOPIC", f"{prefix}rating-changes", "READ")
    unsafe = ["--maxmemory-policy", "allkeys-lru", "--appendonly", "no"]
    with RedisServer(tmp_path, extra=unsafe) as redis:
        ask(redis, "ACL", "SETUSER", "default", "-zadd", "-multi")
        found = doctor(settings | {"prefix": prefix, "redis": redis.url, "redis_password": None})
    expected = {
        ("fault", f"Topic {prefix}matches"): "compacted",
        ("warning", f"Topic {prefix}matches"): "after 7 days",
        ("fault", f"Topic {prefix}rating-changes"): "may not write",
        ("warning", f"Topic {prefix}rating-changes"): "cannot be checked",
        ("warning", f"Topic {prefix}dead-letters"): "does not exist",
        ("fault", f"Group {prefix}upsilon"): "may not join",
        ("fault", "Redis"): "allkeys-lru.*may not run MULTI, ZADD$",
        ("warning", "Redis"): "append-only",
    }
    assert found.keys() == expected.keys()
    assert all(re.search(words, found[subject]) for subject, words in expected.items()), found


def test_a_worker_will_not_start_where_it_would_lose_data(settings, broker, tmp_path):
    prefix = f"{uuid.uuid4().hex[:8]}."
    broker.create(f"{prefix}matches", cleanup_policy="compact")
    unguarded = {"kafka": broker.plain, "prefix": prefix}
    with RedisServer(tmp_path, extra=["--maxmemory-policy", "volatile-lru"]) as redis:
        assert "Set maxmemory-policy to noeviction" in failed_start(
            "worker", unguarded | {"redis": redis.url}, tmp_path
        )
        ask(redis, "CONFIG", "SET", "maxmemory-policy", "noeviction")
        assert "Set cleanup.policy=delete" in failed_start("worker", unguarded | {"redis": redis.url}, tmp_path)


def test_a_topic_that_may_not_be_created_is_named(settings, broker, own_redis, tmp_path):
    prefix = f"{uuid.uuid4().hex[:8]}."
    broker.create(f"{prefix}matches")
    broker.grant("TOPIC", f"{prefix}matches", "READ")
    line = failed_start("worker", settings | {"prefix": prefix, "redis": own_redis.url, "redis_password": ""}, tmp_path)
    assert re.search(f"no topic '{prefix}.*would not create it", line)
