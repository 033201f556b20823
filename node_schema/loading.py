"""Reads descriptions from files, and completes them with what all nodes share."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from node_schema.errors import DescriptionError
from node_schema.parameters import OPTIONS
from node_schema.schema import NodeSchema
from node_schema.values import Json

BUILTIN = ("a2a", "agentHub")

_HERE = Path(__file__).parent
_OPTIONS_OF_ALL = ("timeout", "maxRetries", "retryDelay", "retryUnsafe")
_OPTIONS_OF_HTTP = ("validateSsl", "headers")
SHARED_OPTIONS = _OPTIONS_OF_ALL + _OPTIONS_OF_HTTP


@cache
def load_builtin(name: str) -> NodeSchema:
    """The tests check the built-in descriptions, so loading one does not."""
    description = json.loads((_HERE / "nodes" / f"{name}.json").read_bytes(), object_hook=_with_shared_property)
    return NodeSchema(completed(description))


def load_directory(path: Path | str) -> list[NodeSchema]:
    """A user's own nodes: every `*.json` file directly in the directory, checked."""
    from node_schema.checks import checked_schema

    directory = Path(path)
    try:
        files = sorted(one for one in directory.iterdir() if one.suffix.lower() == ".json" and one.name[0] != ".")
    except OSError as error:
        raise DescriptionError(directory, [("", f"cannot be read as a directory: {error.strerror}")]) from None
    schemas: dict[str, NodeSchema] = {}
    for file in files:
        schema = checked_schema(_read_json(file), file)
        if schema.name.casefold() in (name.casefold() for name in (*BUILTIN, *schemas)):
            raise DescriptionError(file, [("name", f"another node is already called {schema.name}")])
        schemas[schema.name] = schema
    return list(schemas.values())


def _read_json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except OSError as error:
        raise DescriptionError(file, [("", f"cannot be read: {error.strerror}")]) from None
    except (ValueError, RecursionError) as error:
        raise DescriptionError(file, [("", f"is not valid JSON: {error}")]) from None


@cache
def shared(name: str) -> Json:
    """`properties` or `credentials`, by name."""
    return {one["name"]: one for one in json.loads((_HERE / "shared" / f"{name}.json").read_bytes())}


def _with_shared_property(declared: Json) -> Json:
    """In a built-in description, `{"use": NAME, ...}` is a shared property with some keys added or replaced."""
    if "use" not in declared:
        return declared
    return shared("properties")[declared.pop("use")] | declared


def completed(description: Json, *, http: bool = False) -> Json:
    """The description with the shared options, and with the definition of every credential type that it names."""
    http = http or "requestDefaults" in description
    credentials = description.get("credentials", [])
    if http and all(one["name"] != "tls" for one in credentials):
        credentials = [*credentials, {"name": "tls"}]
    types = shared("credentials") | {one["name"]: one for one in description.get("credentialTypes", [])}
    return {
        **description,
        "properties": _with_shared_options(description["properties"], SHARED_OPTIONS if http else _OPTIONS_OF_ALL),
        "credentials": credentials,
        "credentialTypes": [
            _with_tls_fields(types[name]) for name in dict.fromkeys(one["name"] for one in credentials)
        ],
    }


def _with_shared_options(properties: list[Json], names: tuple[str, ...]) -> list[Json]:
    collection = next((one for one in properties if one["name"] == OPTIONS), shared("properties")[OPTIONS])
    options = [*collection["options"], *(shared("properties")[name] for name in names)]
    return [*(one for one in properties if one is not collection), {**collection, "options": options}]


def _with_tls_fields(declared: Json) -> Json:
    own = {one["name"] for one in declared["properties"]}
    added = [one for one in shared("credentials")["tls"]["properties"] if one["name"] not in own]
    return {**declared, "properties": [*declared["properties"], *added]}
