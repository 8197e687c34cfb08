"""The options of commands that reach servers."""

import re
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from upsilon.errors import Refusal
from upsilon.settings import Settings

if TYPE_CHECKING:
    from upsilon.client import Client

Command = Callable[..., Any]
_HELP = {
    "http": "The server's host:port.  [env: UPSILON_HTTP; default: 127.0.0.1:8000]",
    "kafka": "Brokers, as host:port with commas between.  [env: UPSILON_KAFKA]",
    "redis": "Redis's URL. One with a password belongs in the environment.  [env: UPSILON_REDIS]",
    "topic": "The topic of matches.  [env: UPSILON_TOPIC; default: matches]",
}


def settings_options(*names: str) -> Callable[[Command], Command]:
    """Adds these flags, or all, and passes the command `settings`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_settings(*arguments: Any, **named: Any) -> Any:
            if re.search(r":.*@|password=", (named.get("redis") or "").replace("://", "//", 1)):
                raise Refusal("a password in --redis would show in process lists; set UPSILON_REDIS instead")
            settings = Settings.from_environment(**{name: named.pop(name) for name in names or _HELP})
            return command(*arguments, settings=settings, **named)

        for name in reversed(names or _HELP):
            click.option(f"--{name}", help=_HELP[name])(with_settings)
        return with_settings

    return decorate


def connect(settings: Settings) -> "Client":
    """Someone at a terminal would rather hear at once that no server is there."""
    from upsilon.client import Client

    return Client.from_settings(settings, retries=2)
