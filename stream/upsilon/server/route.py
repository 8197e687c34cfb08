"""Declaring routes. One declaration gives a route's decoding, its right and its page in OpenAPI."""

import inspect
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeVar, get_type_hints

import msgspec

from upsilon.errors import Refusal

Right = Literal["read", "publish", "administer"]
Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])
LADDER = "/v1/ladders/{ladder}"


class Query(msgspec.Struct, forbid_unknown_fields=True):
    """A route's query parameters."""


class Reply(NamedTuple):
    """An answer with another status than 200, or one that is JSON already."""

    answer: Any
    status: int = 200


@dataclass
class Route:
    """A handler takes the Services, then by name the path's parameters and, if it wants them, `query` and `body`."""

    method: str
    path: str
    right: Right
    handler: Callable[..., Awaitable[Any]]
    name: str
    description: str
    query: Any
    body: Any  # what the body must be; a handler that asks for bytes decodes it itself
    raw_body: bool
    answer: Any

    @property
    def parameters(self) -> list[str]:
        return re.findall(r"\{(\w+)\}", self.path)


ROUTES: list[Route] = []


def route(
    method: str,
    path: str,
    right: Right = "read",
    *,
    body: Any = None,
    answer: Any = None,
    name: str = "",
    description: str = "",
) -> Callable[[Handler], Handler]:
    def declare(handler: Handler) -> Handler:
        hints = get_type_hints(handler, include_extras=True)
        about = description or inspect.getdoc(handler) or ""
        types = hints.get("query"), body or hints.get("body"), hints.get("body") is bytes, answer or hints["return"]
        ROUTES.append(Route(method, path, right, handler, name or handler.__name__, about, *types))
        return handler

    return declare


def decode_body(body: bytes, kind: Any) -> Any:
    try:
        return msgspec.json.decode(body.removeprefix(b"\xef\xbb\xbf"), type=kind)
    except msgspec.ValidationError as error:
        raise Refusal(str(error)[:500]) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Refusal(f"the body is not JSON: {error}", "not_json") from None
