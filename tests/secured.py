"""A Kafka and a Redis as a studio would have them: TLS, logins, and no right that was not granted."""

import re
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import trustme
from confluent_kafka import admin
from cryptography.hazmat.primitives import serialization

from tests.installation import until
from upsilon.local import KafkaServer, RedisServer, free_port

USER, PASSWORD = "upsilon", "s3cret/p@ss:w0rd#1"


class Certificates:
    """`ca` signs `server` and `client`, each a key with its certificate. `other_ca` signs nothing."""

    def __init__(self, folder):
        authority = trustme.CA()
        self.ca, self.other_ca, self.server, self.client = (
            str(Path(folder, f"{name}.pem")) for name in ("ca", "other", "server", "client")
        )
        authority.cert_pem.write_to_path(self.ca)
        trustme.CA().cert_pem.write_to_path(self.other_ca)
        for path, name in ((self.server, "127.0.0.1"), (self.client, "client.test")):
            leaf = authority.issue_cert(name, common_name=USER)
            key = serialization.load_pem_private_key(leaf.private_key_pem.bytes(), None)
            for_java = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
            Path(path).write_bytes(key.private_bytes(*for_java) + leaf.cert_chain_pems[0].bytes())


@dataclass
class SecuredKafka:
    plain: str  # for the test itself, which may do anything there
    sasl: str
    mutual: str
    admin: admin.AdminClient

    def create(self, topic, **configuration):
        configuration = {name.replace("_", "."): value for name, value in configuration.items()}
        self.admin.create_topics([admin.NewTopic(topic, 2, 1, config=configuration)])[topic].result()

    def grant(self, kind, name, *operations):
        resource = admin.ResourceType[kind], name, admin.ResourcePatternType.LITERAL
        rules = [
            admin.AclBinding(*resource, f"User:{USER}", "*", admin.AclOperation[it], admin.AclPermissionType.ALLOW)
            for it in operations
        ]
        for created in self.admin.create_acls(rules).values():
            created.result()

    def provide(self, prefix):
        """The topics and the least rights that docs/security.md lists."""
        for topic in ("matches", "rating-changes", "dead-letters"):
            self.create(prefix + topic)
            self.grant("TOPIC", prefix + topic, "WRITE", "DESCRIBE_CONFIGS")
        self.grant("TOPIC", prefix + "matches", "READ")
        self.grant("GROUP", prefix + "upsilon", "READ")


@contextmanager
def secured_kafka(folder, certificates):
    plain, sasl, mutual = (f"127.0.0.1:{free_port()}" for _ in range(3))
    module = "org.apache.kafka.common.security"
    scram = f"{module}.scram.ScramLoginModule required;"
    extra = {
        "listeners": f"PLAINTEXT://{plain},SASL_SSL://{sasl},SSL://{mutual}",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": (
            f'{module}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
        ),
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": scram,
        "listener.name.ssl.ssl.client.auth": "required",
        "ssl.principal.mapping.rules": "RULE:^.*CN=([a-z]+).*$/$1/",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": certificates.server,
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": certificates.ca,
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
    }
    server = KafkaServer(folder, extra=extra)
    server.start()
    try:
        client = admin.AdminClient({"bootstrap.servers": plain, "log_level": 0})
        credential = admin.ScramCredentialInfo(admin.ScramMechanism.SCRAM_SHA_512, 4096)
        user = admin.UserScramCredentialUpsertion(USER, credential, PASSWORD.encode())
        client.alter_user_scram_credentials([user])[USER].result()
        until(lambda: client.describe_user_scram_credentials().result())
        yield SecuredKafka(plain, sasl, mutual, client)
    finally:
        server.kill()


def manual_rules():
    """The very ACL rules that the manual gives."""
    manual = (Path(__file__).parents[1] / "docs" / "security.md").read_text()
    return re.search(r"ACL SETUSER upsilon on >PASSWORD (.*)", manual)[1].split()


def secured_redis(folder, certificates, rules, program=None):
    """Its `secure_url` takes only TLS with a client certificate. Its `url` takes the password "root"."""
    port = free_port()
    tls = {"port": port, "cert-file": certificates.server, "key-file": certificates.server}
    tls["ca-cert-file"] = certificates.ca
    extra = [str(word) for name, value in tls.items() for word in (f"--tls-{name}", value)]
    extra += ["--requirepass", "root", "--user", USER, "on", f">{PASSWORD}", *rules]
    server = RedisServer(folder, extra=extra, program=program)
    server.secure_port = port
    server.secure_url = (
        f"rediss://{USER}@127.0.0.1:{port}?ssl_ca_certs={certificates.ca}&ssl_certfile={certificates.client}"
    )
    return server
