"""n8n's conversions between the types of a field. Each raises ValueError for a value that it cannot convert."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import orjson

from connector.expressions.values import is_number, to_json, to_number, to_text

_LOOSE_TOKEN = re.compile(
    r""""(?:\\.|[^"\\])*+"?|'(?P<quoted>(?:\\.|[^'\\])*+)'?|(?P<key>[\w$]++)(?P<colon>\s*+:)?|(?P<comma>,)(?=\s*+[\]}])""",
    re.DOTALL,
)
_MAX_SHOWN_CHARACTERS = 60


def parse_loosely(text: str) -> Any:
    """JSON, or an object as JavaScript writes it: with bare keys, single quotes or a comma at the end."""
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(text)
    return orjson.loads(_LOOSE_TOKEN.sub(_strict_token, text))


def _strict_token(token: re.Match[str]) -> str:
    if token["quoted"] is not None:
        escapes = {"\\'": "'", '"': '\\"'}
        return '"' + re.sub(r'\\.|"', lambda found: escapes.get(found[0], found[0]), token["quoted"]) + '"'
    if token["colon"]:
        return f'"{token["key"]}":'
    return "" if token["comma"] else token[0]


def as_string(value: Any) -> str:
    return to_json(value) if isinstance(value, dict | list) else to_text(value)


def as_number(value: Any) -> float:
    if math.isnan(number := to_number(value)):
        raise ValueError
    return number


def as_boolean(value: Any) -> bool:
    if isinstance(value, str) and value.lower() in ("true", "false"):
        return value.lower() == "true"
    if (isinstance(value, str) and not value.strip()) or (number := to_number(value)) not in (0, 1):
        raise ValueError
    return number == 1


def as_array(value: Any) -> list[Any]:
    if not isinstance(parsed := parse_loosely(value) if isinstance(value, str) else value, list):
        raise ValueError
    return parsed


def as_object(value: Any) -> dict[str, Any]:
    if not isinstance(parsed := parse_loosely(value) if isinstance(value, str) else value, dict):
        raise ValueError
    return parsed


def as_item(value: Any, name: str) -> dict[str, Any]:
    """Converts a value to an item's `json`: list members go under their indexes, and a scalar under `name`."""
    if isinstance(value, list):
        return {str(index): member for index, member in enumerate(value)}
    return value if isinstance(value, dict) else {name: value}


CASTS: dict[str, Callable[[Any], Any]] = {
    "string": as_string,
    "number": as_number,
    "boolean": as_boolean,
    "array": as_array,
    "object": as_object,
}


def type_of(value: Any) -> str:
    if is_number(value):
        return "number"
    return {str: "string", bool: "boolean", list: "array", dict: "object"}.get(type(value), "nothing")


def describe_value(value: Any) -> str:
    """The value's type and the start of its text, for an error message."""
    text = as_string(value)
    shown = text if len(text) <= _MAX_SHOWN_CHARACTERS else text[:_MAX_SHOWN_CHARACTERS] + "..."
    return f"the {type_of(value)} {shown!r}"
