"""The one way in which JSON is written."""

from typing import Any

import msgspec
import orjson


def dumps(value: Any) -> bytes:
    try:
        return orjson.dumps(value, default=msgspec.to_builtins, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z)
    except orjson.JSONEncodeError:
        # We read more than orjson writes: an id may be an integer past 64 bits, and nesting may pass 254 levels.
        return msgspec.json.encode(value, enc_hook=_from_numpy)


def _from_numpy(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"{type(value).__name__} cannot be written as JSON")
    return value.tolist()
