"""Checks that the routing engine can run every operation of a description."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from node_schema.errors import Problem, suggestion
from node_schema.schema import NodeSchema, Operation
from node_schema.templates import Lookup, parse
from node_schema.tree import nested, routings_in
from node_schema.values import Json, is_list

Roots = Mapping[str, Collection[str] | None]
"""The variables that a template may use, each with its member names, or None for any name."""

_WHOLE_URL = re.compile(r"=?https?://|=\{\{\s*\$credentials", re.IGNORECASE)
_ADDRESS = re.compile(r"\s*(=?https?://|=.*\{\{|$)", re.IGNORECASE)


def routing_problems(description: Json, schema: NodeSchema) -> Iterator[Problem]:
    roots = {
        "$parameter": {"resource", *(one["name"] for one in schema.json["properties"])},
        "$credentials": {one["name"] for kind in schema.credential_types.values() for one in kind["properties"]},
    }
    for key in ("requestDefaults", "requestOperations"):
        yield from _template_problems(description.get(key), key, roots)
    for path, routing in routings_in(description["properties"], "properties"):
        yield from _template_problems(routing, path, roots | {"$value": None})
    for path, member in nested(description["properties"], "properties"):
        if member.get("type") == "fixedCollection" and is_list(member):
            for inner, _ in routings_in(member["options"], f"{path}.options"):
                yield inner, "is not supported inside a repeated group: send the whole list from the fixedCollection"
    for index, kind in enumerate(description.get("credentialTypes", [])):
        fields = {"$credentials": {one["name"] for one in kind["properties"]}}
        yield from _template_problems(kind.get("authenticate"), f"credentialTypes[{index}].authenticate", fields)
    yield from _coverage_problems(description, schema)


def _template_problems(value: Any, path: str, roots: Roots) -> Iterator[Problem]:
    if isinstance(value, dict):
        for key, member in value.items():
            inner = {**roots, "$response": ("body", "headers", "statusCode")} if key == "pagination" else roots
            if key.startswith("="):
                yield f"{path}.{key}", "an expression is not supported as a key"
            yield from _template_problems(member, f"{path}.{key}", inner)
    elif isinstance(value, list):
        for index, member in enumerate(value):
            yield from _template_problems(member, f"{path}[{index}]", roots)
    elif isinstance(value, str):
        if path.endswith(".baseURL") and not _ADDRESS.match(value):
            yield path, "must start with http:// or https://, or with an expression that gives the address"
        yield from ((path, problem) for problem in _text_problems(value, path.endswith((".url", ".baseURL")), roots))


def _text_problems(text: str, url: bool, roots: Roots) -> Iterator[str]:
    if not text.startswith("=") and "{{" in text and "$" in text:
        yield "must start with = for its {{ }} to be filled in"
    try:
        lookups = [piece for piece in parse(text, url=url) if isinstance(piece, Lookup)]
    except ValueError as error:
        yield str(error)
        return
    for root, steps, _ in lookups:
        if root not in roots:
            yield f"{root} is not supported here: use {' or '.join(roots)}"
        elif steps and (names := roots[root]) is not None and steps[0] not in names:
            yield f"{root} has no {steps[0]}{suggestion(steps[0], names)}"


def _coverage_problems(description: Json, schema: NodeSchema) -> Iterator[Problem]:
    served = {resource for resource, _ in schema.operations}
    for index, declared in enumerate(description["properties"]):
        for position, option in enumerate(declared["options"] if declared["name"] in ("resource", "operation") else []):
            path = f"properties[{index}].options[{position}]"
            operations = [one for one in schema.operations.values() if one.option is option]
            if declared["name"] == "resource" and option["value"] not in served:
                yield path, "has no operations"
            elif declared["name"] == "operation" and not operations:
                yield path, "is never reached: each resource takes the first operation property that shows for it"
            for operation in operations:
                yield from ((f"{path}.routing", problem) for problem in _operation_problems(operation, description))


def _operation_problems(operation: Operation, description: Json) -> Iterator[str]:
    if "routing" not in operation.option:
        yield "is required, since a node from JSON alone has no other way to run"
        return
    resources = [option for one in description["properties"] if one["name"] == "resource" for option in one["options"]]
    chosen = [*(one for one in resources if one["value"] == operation.resource), operation.option]
    routings = [routing for _, routing in routings_in([*chosen, *operation.declared])]
    requests = [description.get("requestDefaults", {}), *(one.get("request", {}) for one in routings)]
    if not any(one.get("baseURL") or _WHOLE_URL.match(one.get("url", "")) for one in requests):
        yield "needs a baseURL, or a request.url that starts with http or with an address from $credentials"
    yield from _body_problems(routings, requests)
    switched = any("paginate" in one.get("send", {}) for one in routings)
    paged = any("operations" in one for one in routings)
    if paged and not switched:
        yield "has pagination that nothing turns on: add send.paginate, here or on a property such as returnAll"
    if switched and not paged and "requestOperations" not in description:
        yield "has send.paginate, but no operations.pagination"


def _body_problems(routings: list[Json], requests: list[Json]) -> Iterator[str]:
    """n8n encodes a body as its Content-Type says. The connector sends only JSON, so it refuses other types."""
    headers = {name.lower(): str(value) for one in requests for name, value in one.get("headers", {}).items()}
    content_type = headers.get("content-type", "json")
    sends = any(one.get("send", {}).get("type") == "body" for one in routings) or any("body" in one for one in requests)
    if sends and "json" not in content_type.lower() and "{{" not in content_type:
        yield f"has a body of the type {content_type}, but only JSON bodies are supported"
