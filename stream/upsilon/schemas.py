"""JSON Schema and AsyncAPI for the topics, from our types. `python -m upsilon.schemas deploy/schemas` writes them."""

import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from upsilon.actions import Action
from upsilon.answers import DeadLetter
from upsilon.events import MAX_EVENT_BYTES, MAX_ID_BYTES, MAX_PLAYERS, Match
from upsilon.settings import Settings


class RatingChange(msgspec.Struct):
    """`match` is null for an operator's change. `after` is null when the player has left the ladder."""

    player: str
    match: str | None
    cause: str
    before: float | None
    after: float | None
    position: int


class RatingChanges(msgspec.Struct):
    """Changes to one ladder's published ratings, in order."""

    ladder: str
    changes: list[RatingChange]


_MESSAGES: dict[str, Any] = {
    "match": Match,
    "action": Action,
    "rating-changes": RatingChanges,
    "dead-letter": DeadLetter,
}
_DEFAULTS = Settings()
_TOPICS = {  # what Upsilon does with each, its messages, and its description
    _DEFAULTS.matches_topic: (
        "receive",
        ["match", "action"],
        f"Results and operators' actions. Beyond the schemas, an event has at most {MAX_EVENT_BYTES} bytes, an id "
        f"{MAX_ID_BYTES} bytes, and a match {MAX_PLAYERS} players, each once, with a rank or a score for each team.",
    ),
    _DEFAULTS.changes_topic: (
        "send",
        ["rating-changes"],
        "Delivered at least once. Keeping each player's last `after` gives the ladder's ratings.",
    ),
    _DEFAULTS.dead_letters_topic: ("send", ["dead-letter"], "Each refused event, with its reason and its place."),
}


def _schemas(references: str, *kinds: Any) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    schemas, components = msgspec.json.schema_components(kinds, ref_template=references + "/{name}")
    # The discriminator is in OpenAPI's form, which neither JSON Schema nor AsyncAPI knows.
    return [{key: value for key, value in it.items() if key != "discriminator"} for it in schemas], components


def json_schema(kind: Any) -> dict[str, Any]:
    (schema,), components = _schemas("#/$defs", kind)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "$defs": components}


def asyncapi() -> dict[str, Any]:
    payloads, components = _schemas("#/components/schemas", *_MESSAGES.values())
    key = {"kafka": {"key": {"type": "string", "description": "The ladder's name, partitioned by murmur2."}}}
    messages = {
        name: {"name": name, "payload": payload, "bindings": key}
        for name, payload in zip(_MESSAGES, payloads, strict=True)
    }
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "Upsilon",
            "version": version("upsilon-ratings"),
            "description": "The Kafka topics, under their default names. UPSILON_PREFIX goes before each.",
        },
        "defaultContentType": "application/json",
        "channels": {
            topic: {
                "address": topic,
                "description": description,
                "messages": {name: {"$ref": f"#/components/messages/{name}"} for name in names},
            }
            for topic, (_, names, description) in _TOPICS.items()
        },
        "operations": {
            f"{action}-{topic}": {"action": action, "channel": {"$ref": f"#/channels/{topic}"}}
            for topic, (action, _, _) in _TOPICS.items()
        },
        "components": {"messages": messages, "schemas": components},
    }


def files() -> dict[str, bytes]:
    documents = {f"{name}.schema.json": json_schema(kind) for name, kind in _MESSAGES.items()}
    documents["asyncapi.json"] = asyncapi()
    return {name: msgspec.json.format(msgspec.json.encode(it), indent=2) + b"\n" for name, it in documents.items()}


if __name__ == "__main__":
    for name, text in files().items():
        Path(sys.argv[1], name).write_bytes(text)
