"""Converts protobuf messages to and from JSON. Pure."""

from collections.abc import Callable
from functools import cache
from math import isfinite
from typing import Any

import orjson
import pybase64
from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from connector.errors import invalid
from connector.net.blob import Blob
from connector.net.faults import excerpt
from node_schema.values import Json

Reader = Callable[[Any], Any]

_EXACT_INTEGERS = 2**53


def from_json(kind: type[Message], value: Json) -> Message:
    try:
        # A number travels as a double, which would silently round a long id.
        text = orjson.dumps(value, default=_base64, option=orjson.OPT_STRICT_INTEGER)
        return json_format.ParseDict(orjson.loads(text), kind())
    except (json_format.ParseError, orjson.JSONEncodeError) as error:
        reason = excerpt(str(error.__cause__ if isinstance(error.__cause__, OSError) else error).partition("\n")[0])
        hint = "gRPC carries only the protocol's own fields, about 30 levels of data, and integers of up to 53 bits."
        raise invalid("", f"The request cannot be written as protobuf: {reason}", hint) from None


def _base64(blob: object) -> str:
    if not isinstance(blob, Blob):
        raise TypeError
    return pybase64.b64encode_as_string(blob.read())


def to_json(message: Message, read_bytes: Reader = pybase64.b64encode_as_string) -> Json:
    """Protobuf's own MessageToDict turns every 1 in an agent's data into 1.0, and fails on a NaN."""
    return {field.json_name: _reader(field, read_bytes)(value) for field, value in message.ListFields()}


@cache
def _reader(field: FieldDescriptor, read_bytes: Reader) -> Reader:
    kind = field.message_type
    if kind and kind.GetOptions().map_entry:
        read_value = _single_reader(kind.fields_by_name["value"], read_bytes)
        return lambda entries: {key: read_value(entries[key]) for key in sorted(entries)}
    read = _single_reader(field, read_bytes)
    return (lambda values: list(map(read, values))) if field.is_repeated else read


def _single_reader(field: FieldDescriptor, read_bytes: Reader) -> Reader:
    if field.message_type:
        return _WELL_KNOWN.get(field.message_type.full_name, lambda message: to_json(message, read_bytes))
    if field.enum_type:
        names = {value.number: value.name for value in field.enum_type.values}
        return lambda number: names.get(number, number)
    return read_bytes if field.type == field.TYPE_BYTES else lambda value: value


def struct_json(struct: Any) -> Json:
    """Sorted, since a Struct keeps no order and equal data should look equal."""
    fields = struct.fields
    return {name: _value(fields[name]) for name in sorted(fields)}


def _value(value: Any) -> Any:
    match value.WhichOneof("kind"):
        case "struct_value":
            return struct_json(value.struct_value)
        case "list_value":
            return list(map(_value, value.list_value.values))
        case "number_value":
            return _number(value.number_value)
        case "null_value" | None:
            return None
        case kind:
            return getattr(value, kind)


def _number(number: float) -> float | None:
    if not isfinite(number):
        return None
    return int(number) if number.is_integer() and abs(number) <= _EXACT_INTEGERS else number


def _timestamp(timestamp: Any) -> str | None:
    try:
        return str(timestamp.ToJsonString())
    except ValueError:  # such as milliseconds where seconds belong
        return None


_WELL_KNOWN: dict[str, Reader] = {
    "google.protobuf.Struct": struct_json,
    "google.protobuf.Value": _value,
    "google.protobuf.Timestamp": _timestamp,
}
