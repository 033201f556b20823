"""Reads the demo agent's JSON-RPC requests, and words its refusals as A2A 1.0 does."""

from datetime import UTC, datetime
from typing import Any, TypeVar

from connector.demo.skills import Json
from connector.items import decode_base64

T = TypeVar("T")

MAX_PARTS = 1_000

_STANDARD = {"PARSE_ERROR": -32700, "INVALID_REQUEST": -32600, "METHOD_NOT_FOUND": -32601, "INVALID_PARAMS": -32602}
_A2A = {
    "TASK_NOT_FOUND": -32001,
    "TASK_NOT_CANCELABLE": -32002,
    "PUSH_NOTIFICATION_NOT_SUPPORTED": -32003,
    "UNSUPPORTED_OPERATION": -32004,
    "VERSION_NOT_SUPPORTED": -32009,
}
_KINDS = {str: "text", int: "an integer", bool: "true or false", list: "a list", dict: "an object"}


class Refusal(Exception):
    """A request that the demo agent refuses, with its JSON-RPC error."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.json: Json = {"code": (_STANDARD | _A2A)[reason], "message": message}
        if reason in _A2A:
            info = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason, "domain": "a2a-protocol.org"}
            self.json["data"] = [info]


def optional(fields: Json, name: str, kind: type[T]) -> T | None:
    value = fields.get(name)
    if value is None or type(value) is kind:
        return value
    raise Refusal("INVALID_PARAMS", f"{name} must be {_KINDS[kind]}.")


def required(fields: Json, name: str, kind: type[T]) -> T:
    if value := optional(fields, name, kind):
        return value
    raise Refusal("INVALID_PARAMS", f"{name} is required.")


def count(fields: Json, name: str) -> int | None:
    value = optional(fields, name, int)
    if value is not None and value < 0:
        raise Refusal("INVALID_PARAMS", f"{name} must not be negative.")
    return value


def moment(fields: Json, name: str) -> datetime | None:
    text = optional(fields, name, str)
    try:
        value = datetime.fromisoformat(text) if text else None
    except ValueError:
        raise Refusal("INVALID_PARAMS", f"{name} is not valid.") from None
    return value and value.replace(tzinfo=value.tzinfo or UTC)


def read_message(params: Json) -> Json:
    message = required(params, "message", dict)
    required(message, "messageId", str)
    parts = required(message, "parts", list)
    if len(parts) > MAX_PARTS:
        raise Refusal("INVALID_PARAMS", f"A message may have {MAX_PARTS} parts at most.")
    for part in parts:
        _check_part(part)
    return message


def _check_part(part: Any) -> None:
    if not isinstance(part, dict) or len(part.keys() & {"text", "raw", "url", "data"}) != 1:
        raise Refusal("INVALID_PARAMS", "A part must have one of text, raw, url and data.")
    if not all(isinstance(part.get(name, ""), str) for name in ("text", "raw", "url", "filename")):
        raise Refusal("INVALID_PARAMS", "A part's text, raw, url and filename must be text.")
    try:
        decode_base64(part.get("raw", ""))
    except ValueError:
        raise Refusal("INVALID_PARAMS", "raw must be base64.") from None
