"""The settings. Each is the environment variable UPSILON_<NAME>; a secret may be in the file at UPSILON_<NAME>_FILE."""

import os
import re
from dataclasses import Field, dataclass, field, fields
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from upsilon.errors import Refusal

# What Kafka allows in a topic's name, less room for the longest that we add. No brace can upset a hash tag.
_NAME = re.compile(r"[A-Za-z0-9._-]{0,120}")


@dataclass(frozen=True)
class Settings:
    """The secrets are the fields that `repr` leaves out."""

    kafka: str | None = None  # host:port, several with commas
    redis: str | None = field(default=None, repr=False)  # a URL, which may hold a password
    http: str = "127.0.0.1:8000"
    topic: str = "matches"
    group: str = "upsilon"
    prefix: str = ""  # before every key, topic and group, so that installations can share servers
    log_format: str = "text"
    log_level: str = "info"

    token: str | None = field(default=None, repr=False)
    read_tokens: str | None = field(default=None, repr=False)
    publish_tokens: str | None = field(default=None, repr=False)
    admin_tokens: str | None = field(default=None, repr=False)
    admin_key: str | None = field(default=None, repr=False)  # signs operators' actions
    former_admin_keys: str | None = field(default=None, repr=False)

    kafka_protocol: str | None = None
    kafka_mechanism: str = "PLAIN"
    kafka_username: str | None = None
    kafka_password: str | None = field(default=None, repr=False)
    kafka_ca: str | None = None  # this and the next two are paths of PEM files
    kafka_certificate: str | None = None
    kafka_key: str | None = None
    kafka_key_password: str | None = field(default=None, repr=False)

    redis_password: str | None = field(default=None, repr=False)
    redis_sentinel_password: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for name in ("prefix", "topic", "group"):
            if not _NAME.fullmatch(getattr(self, name)):
                raise Refusal(f"{variable(name)} may hold only letters, digits, '.', '_' and '-', and at most 120")
        if self.matches_topic in (self.changes_topic, self.dead_letters_topic):
            raise Refusal(f"UPSILON_TOPIC cannot be {self.topic!r}, which is one of the topics that Upsilon writes")

    @classmethod
    def from_environment(cls, **flags: str | None) -> Self:
        """Flags that are given win over the environment."""
        given = {it.name: flags.get(it.name) or _read(it) for it in fields(cls)}
        return cls(**{name: value for name, value in given.items() if value})

    def environment(self) -> dict[str, str]:
        """For a child process. Unlike its arguments, this does not show in a process list."""
        own = {variable(it.name): value for it in fields(self) if (value := getattr(self, it.name))}
        return {name: value for name, value in os.environ.items() if not name.startswith("UPSILON_")} | own

    def secrets(self) -> set[str]:
        whole = [getattr(self, it.name) for it in fields(self) if not it.repr]
        lists = (self.read_tokens, self.publish_tokens, self.admin_tokens, self.former_admin_keys)
        in_url = re.findall(r"(?://[^:@/]*:|password=)([^@&]+)", self.redis or "")
        former_keys = [it.rpartition("@")[0] for it in listed(self.former_admin_keys)]
        items = [it for text in lists for it in listed(text)]
        return set(filter(None, [*whole, *items, *former_keys, *in_url, *map(unquote, in_url)]))

    def require(self, name: str) -> str:
        if not (value := getattr(self, name)):
            raise Refusal(f"set {variable(name)} or --{name}; `upsilon up` runs its own Kafka and Redis")
        return str(value)

    @property
    def listen(self) -> tuple[str, int]:
        host, _, port = self.http.rpartition(":")
        if not host or "/" in host or not port.isdecimal() or int(port) > 65535:
            raise Refusal(f"UPSILON_HTTP must be host:port, not {self.http!r}")
        return host.strip("[]"), int(port)

    @property
    def matches_topic(self) -> str:
        return self.prefix + self.topic

    @property
    def changes_topic(self) -> str:
        return self.prefix + "rating-changes"

    @property
    def dead_letters_topic(self) -> str:
        return self.prefix + "dead-letters"

    @property
    def consumer_group(self) -> str:
        return self.prefix + self.group


def listed(secrets: str | None) -> list[str]:
    """Several secrets in one setting have commas or white space between them."""
    return (secrets or "").replace(",", " ").split()


def variable(name: str) -> str:
    return f"UPSILON_{name.upper()}"


def _read(setting: "Field[Any]") -> str | None:
    name = variable(setting.name)
    value, path = os.environ.get(name), os.environ.get(f"{name}_FILE")
    if setting.repr or not path:
        return value
    if value:
        raise Refusal(f"set {name} or {name}_FILE, not both")
    try:
        secret = Path(path).read_text("utf-8-sig").rstrip("\r\n")
    except (OSError, UnicodeError) as error:
        # Without the path, in case the secret itself was put there.
        raise Refusal(f"cannot read the file at {name}_FILE: {getattr(error, 'strerror', 'not UTF-8')}") from None
    if not secret.strip():
        raise Refusal(f"the file at {name}_FILE is empty")  # or a secret that failed to mount would turn a guard off
    return secret
