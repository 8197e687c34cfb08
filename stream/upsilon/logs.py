"""Logging for the long-running roles: lines of text or of JSON on standard error, with no secret in them."""

import logging
import re
from collections.abc import Callable
from datetime import UTC, datetime

from upsilon.encoding import dumps
from upsilon.errors import Refusal
from upsilon.settings import Settings

_LEVELS = ("debug", "info", "warning", "error")
_SHORTEST_SECRET = 6  # hiding less would blot out ordinary words, and so show what the secret is


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool, secrets: set[str]) -> None:
        super().__init__()
        self._as_json = as_json
        hidden = sorted((it for it in secrets if len(it) >= _SHORTEST_SECRET), key=len, reverse=True)
        self._secret = re.compile("|".join(map(re.escape, hidden)) or "(?!)")

    def _hide(self, text: str) -> str:
        return self._secret.sub("[secret]", text).encode(errors="replace").decode()

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message = self._hide(record.getMessage())
        trace = self._hide(self.formatException(record.exc_info)) if record.exc_info else ""
        if not self._as_json:
            return f"{time} {record.levelname} {message}\n{trace}".rstrip()
        line = {"time": time, "level": record.levelname.lower(), "logger": record.name, "message": message}
        return dumps(line | ({"exception": trace} if trace else {})).decode()


def start_logging(settings: Settings) -> None:
    if settings.log_format not in ("text", "json"):
        raise Refusal(f"UPSILON_LOG_FORMAT must be text or json, not {settings.log_format!r}")
    if (level := settings.log_level.lower()) not in _LEVELS:
        raise Refusal(f"UPSILON_LOG_LEVEL must be one of {', '.join(_LEVELS)}, not {settings.log_level!r}")
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(settings.log_format == "json", settings.secrets()))
    logging.basicConfig(level="ERROR" if level == "error" else "WARNING", handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("upsilon").setLevel(level.upper())
    # These log each retry as an error. What lasts is logged by us, once and in our words.
    for noisy in ("aiokafka", "faust", "mode", "redis", "upsilon.pipeline.app"):
        logging.getLogger(noisy).setLevel(logging.INFO if level == "debug" else logging.CRITICAL)
    # It quotes a malformed request, which may hold anyone's token.
    logging.getLogger("aiohttp.server").addFilter(_not_raised_as("aiohttp.http_exceptions"))
    # aiokafka leaves a task behind when we stop waiting for a copy of the offsets, and that task may yet fail.
    logging.getLogger("asyncio").addFilter(_not_raised_as("aiokafka.errors"))


def _not_raised_as(module: str) -> Callable[[logging.LogRecord], bool]:
    return lambda record: not (record.exc_info and type(record.exc_info[1]).__module__ == module)
