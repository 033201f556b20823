"""The parameter reference, from the built-in node descriptions."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from node_schema import BUILTIN, NodeSchema, Operation, load_builtin
from node_schema.completion import shared
from node_schema.parameters import OPTIONS, Field
from node_schema.values import Json, is_list
from node_schema.visibility import members_of, rules_of

PAGE = Path(__file__).parent.parent / "docs" / "parameters.md"

INTRODUCTION = """\
# Parameters

Every operation, parameter, option and credential type of the built-in nodes. `scripts/reference` writes this page
from the descriptions in `node_schema/`, so change it there. A running service gives the same as JSON at
`/v1/nodes/{node}`, and as JSON Schema at `/v1/nodes/{node}/schema`.

## How values are read

- Text is read as meant: `"5000"`, `"true"`, JSON in a string, `"text, image"` for a list, and a choice in another
  letter case. A number given for text is its text. A number with a thousands separator is an error.
- `null` and `""` mean "not set".
- An option goes in `additionalOptions`. In a direct call it may also stand at the top level.
- In a direct call nothing is dropped silently. A value that needs an unset switch sets it (`files` sets
  `includeFiles`), and any other name that does not apply is an error. In workflow JSON such values are ignored,
  as in n8n.
- All problems are reported at once, each with its path.
- Durations are in milliseconds here, and in seconds as [Python keywords](python.md) and [flags](cli.md).\
"""

Row = tuple[str, ...]
COLUMNS = ("Name", "Type", "Default", "Meaning")
TYPES = {"string": "text", "boolean": "boolean", "dateTime": "ISO 8601 date or time", "json": "JSON"}


def page() -> str:
    nodes = (block for name in BUILTIN for block in node_blocks(load_builtin(name)))
    return "\n\n".join([INTRODUCTION, *nodes, *credential_blocks()]) + "\n"


def node_blocks(node: NodeSchema) -> Iterator[str]:
    yield f"## The `{node.name}` node"
    yield f"{node.json['description']} The default resource is `{node.operation().resource}`."
    everything = list(node.operations.values())
    for resource in dict.fromkeys(one.resource for one in everything):
        operations = [one for one in everything if one.resource == resource]
        yield f"### `{node.name}` resource `{resource}`"
        yield table(("Operation", "What it does"), (operation_row(one, node) for one in operations))
        yield usage_table(operations, parameters_of, lambda used: code(one.operation for one in used))
        if types := [one["name"] for one in operations[0].credentials]:
            needed = any(one.get("required") for one in operations[0].credentials)
            types = [name for name in types if name != "tls" or not needed]
            yield f"{'Needs' if needed else 'Takes'} a [credential](#credential-types): {code(types)}."
    yield f"### `{node.name}` options"
    yield usage_table(everything, options_of, lambda used: by_resource(used, everything))


def credential_blocks() -> Iterator[str]:
    yield "## Credential types"
    yield "A credential is an object with a `type` and that type's fields. See [credentials](credentials.md)."
    for kind in shared("credentials").values():
        yield f"### `{kind['name']}`"
        yield kind["description"]
        yield table(COLUMNS, rows(kind["properties"]))


def operation_row(operation: Operation, node: NodeSchema) -> Row:
    default = " (default)" if operation is node.operation(operation.resource) else ""
    return f"`{operation.operation}`{default}", operation.description


def parameters_of(operation: Operation) -> list[Json]:
    return [one for one in operation.declared if one["name"] != OPTIONS]


def options_of(operation: Operation) -> list[Json]:
    return [member for one in operation.declared if one["name"] == OPTIONS for member in members_of(one)]


def usage_table(
    operations: list[Operation],
    properties_of: Callable[[Operation], list[Json]],
    named: Callable[[list[Operation]], str],
) -> str:
    """Each property once, with the operations that take it."""
    users: dict[Row, list[Operation]] = {}
    for operation in operations:
        for row in rows(properties_of(operation)):
            users.setdefault(row, []).append(operation)
    with_users = ((*row, "all" if used == operations else named(used)) for row, used in users.items())
    return table((*COLUMNS, "Operations"), with_users)


def by_resource(used: list[Operation], everything: list[Operation]) -> str:
    partial = {one.resource for one in everything if one not in used}
    return code(dict.fromkeys(str(one) if one.resource in partial else f"{one.resource}.*" for one in used))


def rows(properties: list[Json], prefix: str = "") -> Iterator[Row]:
    for declared in properties:
        name = prefix + declared["name"]
        yield f"`{name}`", type_of(declared), default_of(declared), " ".join(sentences(declared))
        yield from rows(members_of(declared), f"{name}[]." if is_list(declared) else f"{name}.")


def type_of(declared: Json) -> str:
    settings = declared.get("typeOptions", {})
    if members_of(declared):
        single = "objects" if is_list(declared) else "object"
    elif "options" in declared:
        single = code(one["value"] for one in declared["options"] if one["value"] != "")
    elif declared["type"] == "number":
        single = "integer" if settings.get("numberPrecision") == 0 else "number"
        single += f" from {settings['minValue']}" if "minValue" in settings else ""
        single += f" to {settings['maxValue']}" if "maxValue" in settings else ""
    else:
        single = "JSON object" if settings.get("objectOnly") else TYPES[declared["type"]]
    return ("list of " if is_list(declared) else "") + single + (", secret" if settings.get("password") else "")


def default_of(declared: Json) -> str:
    default = None if members_of(declared) else Field(declared).default
    if default in (None, []):
        return "required" if declared.get("required") else ""
    return f"`{default if isinstance(default, str) else json.dumps(default)}`"


def sentences(declared: Json) -> Iterator[str]:
    yield declared["description"]
    if alias := declared.get("typeOptions", {}).get("alias"):
        yield f"Also called `{alias}`."
    for option in declared.get("options", []):
        if "value" in option and "description" in option:
            yield f"`{option['value']}`: {option['description']}"
    for rule in rules_of(declared):
        values = " or ".join(f"`{json.dumps(value)}`" for value in rule.values)
        yield f"{'Only' if rule.shows else 'Not'} when `{rule.key}` is {values}."


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def table(header: Row, body: Iterable[Row]) -> str:
    lines = (header, ("---",) * len(header), *body)
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
