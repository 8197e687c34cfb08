"""Holding settings that come from Python or the command line to the bounds that their struct declares."""

from typing import Any, TypeVar

import msgspec

from upsilon.errors import Refusal

Settings = TypeVar("Settings", bound=msgspec.Struct)


def checked(settings: Settings, **changes: Any) -> Settings:
    """A copy with these changes. Refuses a field that is out of bounds, which a struct's constructor lets pass."""
    try:
        fields = msgspec.to_builtins(msgspec.structs.asdict(settings) | changes, enc_hook=lambda number: number.item())
        return msgspec.convert(fields, type(settings))
    except msgspec.ValidationError as error:
        raise Refusal(str(error).replace("`$.", "`")) from None
