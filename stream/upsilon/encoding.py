"""The one way in which JSON is written."""

from typing import Any

import msgspec
import orjson


def dumps(value: Any) -> bytes:
    return orjson.dumps(value, default=msgspec.to_builtins, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z)
