"""Where Kafka, Redis and the HTTP server are. Each setting is also the environment variable UPSILON_<NAME>."""

import os
from dataclasses import dataclass, field, fields
from typing import Self

from upsilon.errors import Refusal


@dataclass(frozen=True)
class Settings:
    kafka: str | None = None  # host:port, several with commas
    redis: str | None = field(default=None, repr=False)  # a URL, which may hold a password
    http: str = "127.0.0.1:8000"
    topic: str = "matches"
    group: str = "upsilon"
    prefix: str = ""  # before every key, topic and group, so that installations can share servers
    token: str | None = field(default=None, repr=False)
    admin_key: str | None = field(default=None, repr=False)  # signs operators' actions
    former_admin_keys: str | None = field(default=None, repr=False)

    @classmethod
    def from_environment(cls, **flags: str | None) -> Self:
        """Flags that are given win over the environment."""
        given = {f.name: flags.get(f.name) or os.environ.get(f"UPSILON_{f.name.upper()}") for f in fields(cls)}
        return cls(**{name: value for name, value in given.items() if value})

    def environment(self) -> dict[str, str]:
        """For a child process. Unlike its arguments, this does not show in a process list."""
        return os.environ | {
            f"UPSILON_{f.name.upper()}": value for f in fields(self) if (value := getattr(self, f.name))
        }

    def require(self, name: str) -> str:
        if not (value := getattr(self, name)):
            raise Refusal(f"set UPSILON_{name.upper()} or --{name}; `upsilon up` runs its own Kafka and Redis")
        return str(value)

    @property
    def listen(self) -> tuple[str, int]:
        host, _, port = self.http.rpartition(":")
        if not host or not port.isdecimal() or int(port) > 65535:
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
