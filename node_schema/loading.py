"""Reads descriptions from files."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from node_schema.completion import completed, shared
from node_schema.errors import DescriptionError
from node_schema.schema import NodeSchema
from node_schema.values import Json

BUILTIN = ("a2a", "agentHub")


@cache
def load_builtin(name: str) -> NodeSchema:
    """Loads a built-in description without checking it, since the tests do that."""
    file = Path(__file__).parent / "nodes" / f"{name}.json"
    return NodeSchema(completed(json.loads(file.read_bytes(), object_hook=_with_shared_property)))


def _with_shared_property(declared: Json) -> Json:
    """In a built-in description, `{"use": NAME, ...}` is a shared property with some keys added or replaced."""
    if "use" not in declared:
        return declared
    return shared("properties")[declared.pop("use")] | declared


def load_directory(path: Path | str) -> list[NodeSchema]:
    """Loads and checks custom nodes: every `*.json` file directly in the directory."""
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
