"""The Helm chart: rendered, run by hand as a kubelet would, and installed on a real API server."""

import base64
import os
import secrets
import ssl
import subprocess
from contextlib import ExitStack, suppress
from dataclasses import fields
from pathlib import Path

import httpx
import orjson
import pytest
import yaml

from tests.installation import until
from tests.secured import Certificates
from upsilon.local import conda_program, free_port
from upsilon.pipeline.kafka import connection_options
from upsilon.server.access import Access
from upsilon.settings import Settings

CHART = Path(__file__).parents[2] / "deploy" / "helm" / "upsilon"
LEAST = {
    "image": {"repository": "registry.example/upsilon"},
    "settings": {"kafka": "kafka:9092"},
    "secrets": {"redis": "redis://redis", "token": "a-token"},
}
EVERYTHING = {
    "image": LEAST["image"] | {"pullSecrets": [{"name": "registry"}]},
    "settings": {
        "kafka": "one:9093, two:9093",
        "prefix": "eu.",
        "kafka_username": "upsilon",
        "kafka_mechanism": "scram-sha-512",
    },
    "existingSecret": {"name": "mine", "keys": ["redis", "read_tokens", "scrape_token", "kafka_password", "kafka_ca"]},
    "worker": {"podAnnotations": {"team": "rating"}, "tolerations": [{"key": "spot", "operator": "Exists"}]},
    "serviceMonitor": {"enabled": True, "labels": {"release": "monitoring"}},
    "keda": {"enabled": True, "lagThreshold": 1_000_000},
}


@pytest.fixture
def helm(tmp_path):
    """It knows of no cluster but the one that a test writes to `kubeconfig`."""

    def run(*arguments, values):
        command = [conda_program("kubernetes-helm 4.*", "helm"), *arguments, "ratings", CHART, "--values", "-"]
        environment = {"HOME": str(tmp_path), "KUBECONFIG": str(tmp_path / "kubeconfig")}
        return subprocess.run(command, input=yaml.dump(values), env=environment, capture_output=True, text=True)

    return run


def rendered(helm, values):
    done = helm("template", values=values)
    assert done.returncode == 0, done.stderr
    return {(it["kind"], it["metadata"]["name"]): it for it in yaml.safe_load_all(done.stdout) if it}


def decoded(secret):
    return {key: base64.b64decode(value).decode() for key, value in secret["data"].items()}


@pytest.mark.parametrize("role", ["worker", "server"])
def test_a_pod_reads_the_values_as_given_and_its_manifest_shows_no_secret(helm, role, tmp_path, monkeypatch):
    odd = 'p@ss: "w0rd" #{{1}} $(HOME)'
    given = LEAST["secrets"] | {"kafka_password": odd, "kafka_ca": Path(Certificates(tmp_path).ca).read_text()}
    objects = rendered(helm, LEAST | {"settings": EVERYTHING["settings"], "secrets": given})
    deployment = objects["Deployment", f"ratings-upsilon-{role}"]
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    (mount,) = (it["mountPath"] for it in container["volumeMounts"] if it["name"] == "secrets")
    for key, text in decoded(objects["Secret", "ratings-upsilon"]).items():
        (tmp_path / key).write_text(text)
    for it in container["env"]:
        monkeypatch.setenv(it["name"], it["value"].replace(mount, str(tmp_path)))

    settings = Settings.from_environment(http="0.0.0.0:8000")  # as the image sets it
    options = connection_options(settings)
    assert (settings.redis, settings.token, settings.matches_topic) == ("redis://redis", "a-token", "eu.matches")
    assert (options["security_protocol"], options["sasl_plain_password"]) == ("SASL_SSL", odd)
    Access(settings)
    assert "w0rd" not in str(deployment) and "a-token" not in str(deployment)


def test_the_chart_takes_every_setting_and_keeps_the_secret_ones_apart():
    known = orjson.loads((CHART / "values.schema.json").read_bytes())["definitions"]
    plain, secret = set(known["setting"]["enum"]), set(known["secret"]["enum"])
    assert {it.name for it in fields(Settings) if not it.repr} <= secret - plain
    assert {it.name for it in fields(Settings)} - plain - secret == {"http"}


def test_keda_watches_the_workers_group_with_their_login(helm):
    objects = rendered(helm, EVERYTHING)
    (trigger,) = objects["ScaledObject", "ratings-upsilon-worker"]["spec"]["triggers"]
    assert trigger["metadata"] == {
        "bootstrapServers": "one:9093,two:9093",
        "topic": "eu.matches",
        "consumerGroup": "eu.upsilon",
        "lagThreshold": "1000000",
        "offsetResetPolicy": "earliest",
    }
    held = {"ratings-upsilon-keda": decoded(objects["Secret", "ratings-upsilon-keda"])}
    held["mine"] = {key: f"<{key}>" for key in EVERYTHING["existingSecret"]["keys"]}
    references = objects["TriggerAuthentication", trigger["authenticationRef"]["name"]]["spec"]["secretTargetRef"]
    assert {it["parameter"]: held[it["name"]][it["key"]] for it in references} == {
        "tls": "enable",
        "sasl": "scram_sha512",
        "username": "upsilon",
        "password": "<kafka_password>",
        "ca": "<kafka_ca>",
    }
    assert "replicas" not in objects["Deployment", "ratings-upsilon-worker"]["spec"]  # or an upgrade would reset them
    assert decoded(rendered(helm, LEAST | {"keda": {"enabled": True}})["Secret", "ratings-upsilon-keda"]) == {
        "tls": "disable"
    }


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"settings": {}}, "set settings.kafka"),
        ({"secrets": {"redis": "redis://redis"}}, "set a token"),
        ({"secrets": {"token": "a-token"}}, "set secrets.redis"),
        ({"settings": {"kafka": "kafka:9092", "kafka_password": "in the open"}}, "kafka_password"),
        ({"serviceMonitor": {"enabled": True}}, "scrape_token"),
    ],
)
def test_values_that_could_not_work_are_refused(helm, change, cause):
    done = helm("template", values=LEAST | change)
    assert done.returncode and cause in done.stderr


@pytest.fixture
def cluster(tmp_path):
    """A client of a real kube-apiserver on a real etcd. There is no node, so no pod runs."""
    certificates, token = Certificates(tmp_path), secrets.token_hex()
    port, etcd, peer = free_port(), f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}"
    (tmp_path / "tokens").write_text(f"{token},tester,1,system:masters\n")
    commands = {
        conda_program("etcd 3.*", "etcd"): {
            **dict.fromkeys(["listen-client-urls", "advertise-client-urls"], etcd),
            **dict.fromkeys(["listen-peer-urls", "initial-advertise-peer-urls"], peer),
            "initial-cluster": f"default={peer}",
        },
        conda_program("kubernetes-server 1.34.*", "kube-apiserver"): {
            **dict.fromkeys(["bind-address", "advertise-address"], "127.0.0.1"),
            **dict.fromkeys(["tls-cert-file", "tls-private-key-file"], certificates.server),
            **dict.fromkeys(["service-account-key-file", "service-account-signing-key-file"], certificates.client),
            "secure-port": port,
            "etcd-servers": etcd,
            "token-auth-file": "tokens",
            "authorization-mode": "RBAC",
            "service-account-issuer": "test",
            "service-cluster-ip-range": "10.0.0.0/24",
            "endpoint-reconciler-type": "none",
            "disable-admission-plugins": "ServiceAccount",  # no controller runs to make the default account
        },
    }
    url = f"https://127.0.0.1:{port}"
    configuration = {
        "clusters": [{"name": "test", "cluster": {"server": url, "certificate-authority": certificates.ca}}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "games"}}],
        "current-context": "test",
    }
    (tmp_path / "kubeconfig").write_text(yaml.dump(configuration))
    with ExitStack() as stack, (tmp_path / "cluster.log").open("wb") as log:
        for program, options in commands.items():
            command = [program, *(f"--{name}={value}" for name, value in options.items())]
            process = subprocess.Popen(command, cwd=tmp_path, env={"PATH": os.defpath}, stdout=log, stderr=log)
            stack.enter_context(process)
            stack.callback(process.kill)
        trust, headers = ssl.create_default_context(cafile=certificates.ca), {"Authorization": f"Bearer {token}"}
        client = httpx.Client(base_url=url, verify=trust, headers=headers, trust_env=False, timeout=30)
        stack.callback(client.close)

        def ready():
            assert process.poll() is None, (tmp_path / "cluster.log").read_text()
            with suppress(httpx.TransportError):
                return client.get("/readyz").is_success

        until(ready, 120)
        yield client


def stand_in(group, version, kind):
    """The definition of an operator's resource, with no schema: only the object's metadata is checked."""
    plural, anything = f"{kind.lower()}s", {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    versions = [{"name": version, "served": True, "storage": True, "schema": {"openAPIV3Schema": anything}}]
    spec = {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": versions}
    return {"metadata": {"name": f"{plural}.{group}"}, "spec": spec}


@pytest.mark.long
def test_a_real_api_server_takes_the_chart_under_the_restricted_pod_standard(helm, cluster):
    restricted = {"name": "games", "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
    cluster.post("/api/v1/namespaces", json={"metadata": restricted}).raise_for_status()
    for resource in [
        ("monitoring.coreos.com", "v1", "ServiceMonitor"),
        ("keda.sh", "v1alpha1", "ScaledObject"),
        ("keda.sh", "v1alpha1", "TriggerAuthentication"),
    ]:
        cluster.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", json=stand_in(*resource))
        until(lambda: resource[2] in cluster.get(f"/apis/{resource[0]}/{resource[1]}").text)  # noqa: B023

    for values in (LEAST, EVERYTHING):
        done = helm("upgrade", "--install", values=values)
        assert done.returncode == 0, done.stderr
        deployments = cluster.get("/apis/apps/v1/namespaces/games/deployments").json()["items"]
        assert [it["metadata"]["name"] for it in deployments] == ["ratings-upsilon-server", "ratings-upsilon-worker"]
        for deployment in deployments:
            pod = deployment["spec"]["template"]
            pod["metadata"]["name"] = "trial"
            assert cluster.post("/api/v1/namespaces/games/pods?dryRun=All", json=pod).status_code == 201
            del pod["spec"]["securityContext"]
            assert cluster.post("/api/v1/namespaces/games/pods?dryRun=All", json=pod).status_code == 403
    assert len(cluster.get("/apis/keda.sh/v1alpha1/namespaces/games/scaledobjects").json()["items"]) == 1
    # A misspelt field would not have passed.
    assert helm("upgrade", values=LEAST | {"worker": {"resources": {"limit": {"memory": "1Gi"}}}}).returncode
