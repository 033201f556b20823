"""The flat route's path for one operation of a node: its request, its reply and an example of each."""

import re
from typing import Any

from connector.service.openapi.components import EVENTS, SCHEMAS, Json, array, content, post, ref
from node_schema import NodeSchema, Operation

_SCALARS = ("string", "number", "integer", "boolean")
_FORMATS = ("Answer", "MessageAnswer", "StatusAnswer", "RpcResponse")
_REPLIES = {
    "getAgentCard": "Card",
    "customRequest": "RpcResponse",
    **dict.fromkeys(("setPushConfig", "getPushConfig", "getPushConfigs"), "PushConfig"),
    "deletePushConfig": "Deleted",
    **dict.fromkeys(("publish", "updateStatus", "addArtifact"), "Published"),
}
"""The reply schemas of the built-in operations that have no `responseFormat`."""


def identifier(*words: str) -> str:
    """An operation id that code generators can use as a name."""
    return re.sub(r"\W", "_", "_".join(words), flags=re.ASCII)


def flat_path(node: NodeSchema, operation: Operation) -> Json:
    schema = operation.json_schema()
    body = content(schema, request_example(operation))
    if "includeFiles" in schema["properties"]:
        body["multipart/form-data"] = {"schema": _upload(schema)}
    name = identifier(node.name, operation.resource, operation.operation)
    return post(name, operation.description, body, _reply(operation) | EVENTS, tags=[node.name])


def request_example(operation: Operation) -> Json:
    """The required parameters, and a message if the operation takes one."""
    schema = operation.json_schema()
    placeholders = {one["name"]: one.get("placeholder") for one in operation.declared}
    example = {
        name: _sample(name, schema["properties"][name], placeholders[name]) for name in schema.get("required", [])
    }
    if "includeFiles" in schema["properties"]:
        example["message"] = "What is the capital of France?"
    if operation.routing and operation.credentials:
        example["credential"] = "my-credential"
    return example


def _sample(name: str, schema: Json, placeholder: str | None) -> Any:
    if "anyOf" in schema and "type" not in schema:
        return _sample(name, schema["anyOf"][0], placeholder)
    if "enum" in schema:
        return schema["enum"][0]
    match schema.get("type"):
        case "array":
            return [_sample(name, schema["items"], placeholder)]
        case "number" | "integer":
            return min(max(1, schema.get("minimum", 1)), schema.get("maximum", float("inf")))
        case "boolean":
            return True
        case "string" if "anyOf" in schema:
            return "2026-01-31"
        case "string":
            return placeholder or ("https://example.com/hook" if name.endswith("Url") else f"my-{name}")
        case _:
            return {}


def _upload(schema: Json) -> Json:
    """The multipart schema: scalar parameters and a file. The service also reads the others as JSON text."""
    fields = {name: one for name, one in schema["properties"].items() if one.get("type") in _SCALARS}
    file = {"type": "string", "format": "binary", "description": "Every file is attached, whatever its field's name."}
    required = [name for name in schema.get("required", []) if name in fields]
    return {"type": "object", "properties": fields | {"file": file}, "required": required}


def _reply(operation: Operation) -> Json:
    names: tuple[str, ...] = ("RemoteReply",)
    if operation.routing is None:
        names = _FORMATS if "responseFormat" in operation.option_names else (_REPLIES.get(operation.operation, *names),)
    shapes, example = [ref(name) for name in names], SCHEMAS[names[0]]["examples"][0]
    if operation.routing is None and "streamProcessing" in operation.option_names:
        shapes.append(array({"anyOf": [ref("Event"), *shapes[1:]]}))
    schema = shapes[0] if len(shapes) == 1 else {"anyOf": shapes}
    return content(array(schema), [example]) if operation.lists else content(schema, example)
