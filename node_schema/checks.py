"""Checks a user's description when it is loaded, so that nothing in it is ignored or fails later."""

import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from pydantic import TypeAdapter, ValidationError

from node_schema.completion import SHARED_OPTIONS, completed, shared
from node_schema.description import Name, NodeDescription
from node_schema.errors import DescriptionError, Problem, suggestion
from node_schema.json_schema import value_schema
from node_schema.parameters import OPTIONS, is_unset
from node_schema.routing_checks import routing_problems
from node_schema.schema import SELECTORS, NodeSchema
from node_schema.values import Json, Unreadable, reader
from node_schema.visibility import is_condition, rules_of

_MEMBER_KEYS = {"options": "value", "multiOptions": "value", "collection": "type", "fixedCollection": "values"}
_REPEATABLE = ("string", "number", "dateTime", "fixedCollection")
_CONTAINERS = ("collection", "fixedCollection")


def checked_schema(description: Any, file: Path) -> NodeSchema:
    """Checks a description in stages. The first stage that finds problems reports all of them."""
    for stage in (_shape_problems, _semantic_problems):
        if problems := list(stage(description)):
            raise DescriptionError(file, problems)
    schema = NodeSchema(completed(description, http=True))
    if problems := list(routing_problems(description, schema)):
        raise DescriptionError(file, problems)
    return schema


def _shape_problems(description: Any) -> Iterator[Problem]:
    try:
        NodeDescription.model_validate(description)
    except ValidationError as error:
        for one in error.errors():
            steps = (step for step in one["loc"] if str(step)[:1] != "<" and step not in ("offset", "generic"))
            path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
            yield path.removeprefix("."), _reworded(one["type"], one["msg"])


def _reworded(kind: str, message: str) -> str:
    own = {"extra_forbidden": "is not supported", "missing": "is required", "model_type": "must be an object"}
    return own.get(kind) or re.sub("(Input|String) should", "must", message.removeprefix("Value error, "))


def _semantic_problems(description: Json) -> Iterator[Problem]:
    top = description["properties"]
    yield from _form_problems(top, "properties", top)
    yield from _top_level_problems(top)
    yield from _credential_problems(description)


def _form_problems(properties: list[Json], path: str, top: list[Json]) -> Iterator[Problem]:
    depends: dict[str, set[str]] = {}
    for index, declared in enumerate(properties):
        yield from _property_problems(declared, f"{path}[{index}]", top)
        yield from _rule_problems(declared, f"{path}[{index}]", properties, top)
        keys = (rule.key.removeprefix("/") if properties is top else rule.key for rule in rules_of(declared))
        depends.setdefault(declared["name"], set()).update(keys)
    try:
        TopologicalSorter(depends).prepare()
    except CycleError as error:
        yield path, f"displayOptions depend on each other in a circle: {' -> '.join(error.args[1])}"


def _property_problems(declared: Json, path: str, top: list[Json]) -> Iterator[Problem]:
    kind, members = declared["type"], declared.get("options", [])
    key = _MEMBER_KEYS.get(kind)
    if declared.get("typeOptions", {}).get("multipleValues") and kind not in _REPEATABLE:
        yield f"{path}.typeOptions.multipleValues", f"is not supported for the type {kind}"
    elif key is None and members:
        yield f"{path}.options", f"does not apply to the type {kind}"
    elif key and not (members and all(key in one for one in members)):
        yield f"{path}.options", f"must be a list of objects that have `{key}`, for the type {kind}"
    elif kind in _CONTAINERS:
        yield from _container_problems(declared, path, top)
    else:
        yield from _value_problems(declared, path)


def _container_problems(declared: Json, path: str, top: list[Json]) -> Iterator[Problem]:
    if declared["default"]:
        yield f"{path}.default", "must be {}"
    if declared["type"] == "collection":
        yield from _form_problems(declared["options"], f"{path}.options", top)
        return
    for index, group in enumerate(declared["options"]):
        yield from _form_problems(group["values"], f"{path}.options[{index}].values", top)


def _value_problems(declared: Json, path: str) -> Iterator[Problem]:
    schema, default = value_schema(declared), declared["default"]
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        yield f"{path}.typeOptions", error.message
        return
    if isinstance(default, str) and default.startswith("=") and "{{" in default:
        yield f"{path}.default", "an expression is not supported as a default"
    if declared.get("required") or is_unset(default):  # a required one may hold a placeholder, such as 0
        return
    try:
        read = reader(declared)(default)
    except Unreadable as problem:
        yield f"{path}.default", str(problem)
        return
    if declared["type"] != "json" and not Draft202012Validator(schema).is_valid(default):
        yield f"{path}.default", f"must be written as {read!r}, since n8n does not convert it"


def _rule_problems(declared: Json, path: str, siblings: list[Json], top: list[Json]) -> Iterator[Problem]:
    allowed = ["@version", "@tool"]
    allowed += [one["name"] for one in siblings if one["type"] not in _CONTAINERS]
    allowed += [f"/{one['name']}" for one in top if one["type"] not in _CONTAINERS]
    for rule in rules_of(declared):
        where = f"{path}.displayOptions.{'show' if rule.shows else 'hide'}.{rule.key}"
        if rule.key not in allowed:
            yield where, f"must name a sibling, or a top-level property after a slash{suggestion(rule.key, allowed)}"
        if not all(is_condition(value) for value in rule.values):
            yield where, "has a condition that is not supported"


def _top_level_problems(properties: list[Json]) -> Iterator[Problem]:
    names = [one["name"] for one in properties]
    if "operation" not in names:
        yield "properties", "must have a property called operation"
    for index, declared in enumerate(properties):
        path, name = f"properties[{index}]", declared["name"]
        if name == "credential":
            yield f"{path}.name", "is reserved for the call's credential"
        if declared.get("typeOptions", {}).get("alias") in (*names, *SHARED_OPTIONS, "credential"):
            yield f"{path}.typeOptions.alias", "is already the name of a parameter"
        if name in ("resource", OPTIONS) and (names.count(name) > 1 or rules_of(declared)):
            yield path, f"{name} must be declared once, without displayOptions"
        if name in SELECTORS:
            yield from _selector_problems(declared, path)
        if name == OPTIONS:
            yield from _options_problems(declared, path)


def _selector_problems(declared: Json, path: str) -> Iterator[Problem]:
    values = [one.get("value") for one in declared.get("options", [])]
    if declared["type"] != "options" or declared["default"] not in values:
        yield path, f"{declared['name']} must have the type options, and one of them as its default"
    if any(rule.key.removeprefix("/") not in ("resource", "@version") for rule in rules_of(declared)):
        yield f"{path}.displayOptions", "may depend only on resource"
    for index, value in enumerate(values):
        try:
            TypeAdapter(Name).validate_python(value)
        except ValidationError:
            yield f"{path}.options[{index}].value", "must be a name of letters, digits, _ and -"
        if value in values[:index]:
            yield f"{path}.options[{index}].value", "is listed twice"


def _options_problems(declared: Json, path: str) -> Iterator[Problem]:
    if declared["type"] != "collection":
        yield f"{path}.type", f"must be collection, since {OPTIONS} also holds the options that every node has"
    for index, member in enumerate(declared.get("options", [])):
        if member["name"] in (*SHARED_OPTIONS, *SELECTORS, "credential"):
            yield f"{path}.options[{index}].name", f"every node already has {member['name']}"


_REPLACEABLE = ("aws", "google", "azure")
"""Built-in credential types whose name a node may use for a type of its own."""


def _credential_problems(description: Json) -> Iterator[Problem]:
    known = [name for name in shared("credentials") if name not in _REPLACEABLE]
    used = [one["name"] for one in description.get("credentials", [])]
    for index, declared in enumerate(description.get("credentialTypes", [])):
        path, fields = f"credentialTypes[{index}]", declared["properties"]
        if declared["name"].casefold() in map(str.casefold, known):
            yield f"{path}.name", f"another credential type is already called {declared['name']}"
        if declared["name"] not in used:
            yield f"{path}.name", "is not listed in credentials"
        if {"type", "origins"} & {one["name"] for one in fields}:
            yield f"{path}.properties", "type and origins are reserved for the credential itself"
        yield from _form_problems(fields, f"{path}.properties", fields)
        known.append(declared["name"])
    known += [name for name in _REPLACEABLE if name not in known]
    selectors = [one for one in description["properties"] if one["name"] in SELECTORS]
    for index, use in enumerate(description.get("credentials", [])):
        if use["name"] not in known:
            yield f"credentials[{index}].name", f"must be one of {', '.join(known)}, or declared in credentialTypes"
        yield from _rule_problems(use, f"credentials[{index}]", selectors, selectors)
