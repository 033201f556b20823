"""JavaScript's rules for JSON values: `undefined`, truthiness, equality, and conversion to text and numbers."""

import enum
import math
import re
from decimal import Decimal
from typing import Any, Final

import orjson

from connector.errors import invalid


class _Undefined(enum.Enum):
    UNDEFINED = enum.auto()


UNDEFINED: Final = _Undefined.UNDEFINED
"""JavaScript's `undefined`. It is never stored in an item."""

_DECIMAL = re.compile(r"[+-]?(Infinity|(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?)", re.ASCII)
_PREFIXED = re.compile(r"0(x[0-9a-f]{1,200}|o[0-7]{1,200}|b[01]{1,200})", re.IGNORECASE)
_SPACES = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
_MAX_SAFE_INTEGER = 2**53


def is_nullish(value: Any) -> bool:
    return value is None or value is UNDEFINED


def is_nan(value: Any) -> bool:
    return isinstance(value, float) and math.isnan(value)


def finite(value: Any) -> Any:
    """Replaces NaN and infinity with None, as JSON does."""
    return None if isinstance(value, float) and not math.isfinite(value) else value


def is_truthy(value: Any) -> bool:
    return isinstance(value, list | dict) or (value is not UNDEFINED and not is_nan(value) and bool(value))


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_identical(left: Any, right: Any) -> bool:
    """`===`, for which two lists or objects are never the same."""
    if isinstance(left, list | dict) or isinstance(left, bool) != isinstance(right, bool):
        return False
    return bool(left == right)


def to_text(value: Any) -> str:
    """`String(value)`."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return ",".join("" if member is None else to_text(member) for member in value)
    if isinstance(value, dict):
        return "[object Object]"
    if isinstance(value, float):
        return _float_text(value)
    return "undefined" if value is UNDEFINED else encode(value).decode()


def _float_text(number: float) -> str:
    if number == 0 or 1e-6 <= abs(number) < 1e21:
        return format(Decimal(repr(number + 0.0)), "f").removesuffix(".0")
    return repr(number).replace("e-0", "e-").replace("nan", "NaN").replace("inf", "Infinity")


def to_number(value: Any) -> float:
    """`Number(value)`: NaN if it is not a number."""
    if value is None or isinstance(value, bool):
        return int(value or 0)
    if isinstance(value, int | float):
        return value
    text = to_text(value).strip(_SPACES) or "0"
    if _PREFIXED.fullmatch(text):
        return _whole(float(int(text, 0)))
    return _whole(float(text)) if _DECIMAL.fullmatch(text) else math.nan


def to_json(value: Any) -> str:
    """`JSON.stringify(value)`."""
    return encode(_with_whole_numbers(value)).decode()


def _whole(number: float) -> float:
    return int(number) if number.is_integer() and abs(number) <= _MAX_SAFE_INTEGER else number


def _with_whole_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_whole_numbers(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_with_whole_numbers(member) for member in value]
    return _whole(value) if isinstance(value, float) else value


def encode(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError as error:
        raise invalid("", f"A value cannot be written as JSON: {error}", "Give plain JSON values.") from None
