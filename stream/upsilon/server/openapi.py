"""The OpenAPI description, generated from the routes and their types."""

from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec

from upsilon.answers import Problem
from upsilon.server.route import ROUTES, Route


@cache
def specification() -> dict[str, Any]:
    types = list(dict.fromkeys([Problem, *(it for route in ROUTES for it in (route.body, route.answer) if it)]))
    schemas, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    schema_of = dict(zip(types, schemas, strict=True))
    paths: dict[str, dict[str, Any]] = {}
    for route in ROUTES:
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route, schema_of)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Upsilon", "version": version("upsilon-ratings")},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{"token": []}, {}],
    }


def _operation(route: Route, schema_of: dict[Any, Any]) -> dict[str, Any]:
    def content(kind: Any, media: str = "application/json") -> dict[str, Any]:
        return {"content": {media: {"schema": schema_of[kind]}}}

    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}} for name in route.parameters
    ]
    if route.query:
        fields = msgspec.json.schema(route.query)["$defs"][route.query.__name__]["properties"]
        parameters += [{"name": name, "in": "query", "schema": schema} for name, schema in fields.items()]
    operation = {
        "operationId": route.name,
        "summary": route.description.partition("\n")[0],
        "description": f"{route.description}\n\nNeeds the right to {route.right}.",
        "tags": [route.handler.__module__.rpartition(".")[2]],
        "parameters": parameters,
        "responses": {
            "2XX": {"description": "The answer; with 202, the events are on the topic but not yet applied."}
            | content(route.answer),
            "default": {"description": "A problem, after RFC 9457."} | content(Problem, "application/problem+json"),
        },
    }
    return operation | ({"requestBody": {"required": True} | content(route.body)} if route.body else {})
