"""The conditions of If, Filter and Switch."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from connector.errors import invalid
from connector.expressions.values import UNDEFINED, is_identical, is_nan, is_nullish, is_truthy, to_number, to_text
from connector.workflow.load.parameters import Parameter, ParameterReader
from connector.workflow.run.node_run import CurrentItem
from connector.workflow.steps.shared.casts import CASTS, describe_value, type_of

Predicate = Callable[[Any, Any], bool]


def _negated(predicate: Predicate) -> Predicate:
    return lambda left, right: not predicate(left, right)


def _numbers(predicate: Predicate) -> Predicate:
    return lambda left, right: predicate(to_number(left), to_number(right))


def _length(predicate: Predicate) -> Predicate:
    return lambda left, right: predicate(len(left), to_number(right))


def _dates(predicate: Predicate) -> Predicate:
    return lambda left, right: not is_nullish(left) and not is_nullish(right) and predicate(left, right)


def _is_missing(value: Any) -> bool:
    return is_nullish(value) or is_nan(value)


def _contains(members: list[Any], wanted: Any) -> bool:
    return any(is_identical(member, wanted) for member in members)


_REGEX = ("regex", "notRegex")
_UNARY = ("exists", "notExists", "empty", "notEmpty", "true", "false")
_PRESENT: dict[str, Predicate] = {
    "empty": lambda left, _: _is_missing(left),
    "notEmpty": lambda left, _: not _is_missing(left),
}
_FILLED: dict[str, Predicate] = {"empty": lambda left, _: not left, "notEmpty": lambda left, _: bool(left)}
_EQUAL: dict[str, Predicate] = {"equals": is_identical, "notEquals": _negated(is_identical)}
_ORDER: dict[str, Predicate] = {"gt": operator.gt, "lt": operator.lt, "gte": operator.ge, "lte": operator.le}
_TEXT_PREDICATES: dict[str, Predicate] = {
    "contains": operator.contains,
    "notContains": _negated(operator.contains),
    "startsWith": str.startswith,
    "notStartsWith": _negated(str.startswith),
    "endsWith": str.endswith,
    "notEndsWith": _negated(str.endswith),
}
_PREDICATES: dict[str, dict[str, Predicate]] = {
    "string": {**_FILLED, **_EQUAL, **_TEXT_PREDICATES},
    "number": {**_PRESENT, **_EQUAL, **{name: _numbers(predicate) for name, predicate in _ORDER.items()}},
    "dateTime": {
        **_PRESENT,
        "equals": _dates(operator.eq),
        "notEquals": _dates(operator.ne),
        "after": _dates(operator.gt),
        "before": _dates(operator.lt),
        "afterOrEquals": _dates(operator.ge),
        "beforeOrEquals": _dates(operator.le),
    },
    "boolean": {**_PRESENT, **_EQUAL, "true": lambda left, _: left is True, "false": lambda left, _: left is not True},
    "array": {
        **_FILLED,
        "contains": _contains,
        "notContains": _negated(_contains),
        "lengthEquals": _length(operator.eq),
        "lengthNotEquals": _length(operator.ne),
        **{f"length{name.capitalize()}": _length(predicate) for name, predicate in _ORDER.items()},
    },
    "object": _FILLED,
}
_EMPTY_VALUES: dict[str, Any] = {"string": "", "array": [], "object": {}}


class Condition(Protocol):
    """A test of one item."""

    async def is_true(self, current: CurrentItem) -> bool: ...


class _Combined(NamedTuple):
    """Several conditions, joined by "and" or by "or"."""

    conditions: Sequence[Condition]
    need_all: bool

    async def is_true(self, current: CurrentItem) -> bool:
        for condition in self.conditions:
            if await condition.is_true(current) != self.need_all:
                return not self.need_all
        return self.need_all


def read_conditions(params: ParameterReader) -> Condition:
    rules = _ComparisonOptions(params.group("options"))
    conditions = [_TypedComparison(row, rules) for row in params.rows("conditions")]
    return _Combined(conditions, params.choice("combinator", "and", "or") == "and")


class _ComparisonOptions:
    """The options Ignore Case and Convert Types. n8n uses only the copy that each set of conditions has."""

    def __init__(self, options: ParameterReader) -> None:
        options.ignore("leftValue")
        self.case_sensitive = options.flag("caseSensitive", True)
        self.strict = options.choice("typeValidation", "strict", "loose") == "strict"
        self.version: int = options.constant("version", 1)


class _TypedComparison:
    def __init__(self, row: ParameterReader, rules: _ComparisonOptions) -> None:
        row.ignore("id")
        chosen = row.group("operator")
        chosen.ignore("name", "singleValue")
        self._rules = rules
        self._left, self._right = row.value("leftValue", UNDEFINED), row.value("rightValue", UNDEFINED)
        self._type = chosen.choice("type", *_PREDICATES)
        self._right_type = chosen.choice("rightType", self._type, "any", *_PREDICATES)
        regex = _REGEX if self._type == "string" else ()
        self._operation = chosen.choice("operation", "exists", "notExists", *_PREDICATES[self._type], *regex)
        if self._operation in regex or self._type == "dateTime":
            row.require_engine("operator")

    async def is_true(self, current: CurrentItem) -> bool:
        left = await self._typed(current, self._left, self._type)
        if self._operation in ("exists", "notExists"):
            return _is_missing(left) == (self._operation == "notExists")
        right = None if self._operation in _UNARY else await self._typed(current, self._right, self._right_type)
        if is_nullish(left):
            left = _EMPTY_VALUES.get(self._type, left)
        if is_nullish(right) and self._type == "string":
            right = ""
        if not self._rules.case_sensitive:
            left, right = _lower(left), right if self._operation in _REGEX else _lower(right)
        if self._operation in _REGEX:
            return await _matches(current, left, str(right)) == (self._operation == "regex")
        return _PREDICATES[self._type][self._operation](left, right)

    async def _typed(self, current: CurrentItem, saved: Parameter, kind: str) -> Any:
        value, rules = await current.raw_value(saved), self._rules
        if is_nullish(value) or kind in ("any", type_of(value)):
            return value
        if kind == "dateTime":
            return await milliseconds(current, value, saved.path)
        if kind == "number" and rules.version >= 3 and (value == [] or (isinstance(value, str) and not value.strip())):
            return None
        if kind == "boolean" and not rules.strict:
            return _as_boolean(value, rules.version)
        problem = f"must be of type {kind}, but is {describe_value(value)}"
        if rules.strict:
            raise invalid(saved.path, problem, "Compare as another type, or turn on Convert Types Where Required.")
        try:
            return CASTS[kind](value)
        except ValueError:
            raise invalid(saved.path, problem, "Compare as another type.") from None


def _as_boolean(value: Any, version: int) -> bool:
    try:
        return bool(CASTS["boolean"](value)) if version >= 2 else is_truthy(value)
    except ValueError:
        return is_truthy(value)


def _lower(value: Any) -> Any:
    if isinstance(value, list):
        return [member.lower() if isinstance(member, str) else member for member in value]
    return value.lower() if isinstance(value, str) else value


async def _matches(current: CurrentItem, text: str, pattern: str) -> bool:
    """Tests a regular expression in the engine, which has JavaScript's syntax and stops a slow pattern."""
    return bool(await current.node_run.executor.evaluator.call("matches", current.scope, text, pattern))


async def milliseconds(current: CurrentItem, value: Any, path: str) -> float:
    found = None
    if type_of(value) in ("string", "number") and value != "":
        found = await current.node_run.executor.evaluator.call("milliseconds", current.scope, value)
    if is_nullish(found) or math.isnan(number := to_number(found)):
        raise invalid(path, f"must be a date, but is {describe_value(value)}", "Write it like 2030-01-31T12:00:00Z.")
    return number


def _text(value: Any) -> str:
    return to_text(value) if is_truthy(value) else ""


def _texts(predicate: Predicate) -> Predicate:
    return lambda left, right: predicate(_text(left), _text(right))


def _ordered(predicate: Predicate) -> Predicate:
    def compare(left: Any, right: Any) -> bool:
        if left and right and isinstance(left, str) and isinstance(right, str):
            return predicate(left, right)
        return predicate(*(to_number(value) if is_truthy(value) else 0 for value in (left, right)))

    return compare


def _is_empty(value: Any, _: Any) -> bool:
    return is_nullish(value) or is_nan(value) or value in ("", [], {})


_V1_PREDICATES: dict[str, Predicate] = {
    "equal": is_identical,
    "notEqual": _negated(is_identical),
    "after": _ordered(operator.gt),
    "before": _ordered(operator.lt),
    "larger": _ordered(operator.gt),
    "largerEqual": _ordered(operator.ge),
    "smaller": _ordered(operator.lt),
    "smallerEqual": _ordered(operator.le),
    **{name: _texts(predicate) for name, predicate in _TEXT_PREDICATES.items()},
    "isEmpty": _is_empty,
    "isNotEmpty": _negated(_is_empty),
}
V1_DEFAULTS: dict[str, tuple[str, Any]] = {
    "number": ("smaller", 0),
    "boolean": ("equal", False),
    "dateTime": ("after", ""),
    "string": ("equal", ""),
}
"""The default operation and value of each type, which n8n does not save."""


class ComparisonV1:
    """A comparison of If 1, Filter 1, or Switch 1 and 2, with JavaScript's loose typing."""

    def __init__(self, row: ParameterReader, kind: str, left: Parameter | None = None) -> None:
        operation, value = V1_DEFAULTS[kind]
        self._dates = kind == "dateTime"
        self._operation = row.choice("operation", operation, *_V1_PREDICATES, "regex", "notRegex")
        self._sides = left or row.value("value1", value), row.value("value2", value)
        if self._dates or self._operation not in _V1_PREDICATES:
            row.require_engine("operation")

    async def is_true(self, current: CurrentItem) -> bool:
        left, right = [await self._side(current, side) for side in self._sides]
        if self._operation in _V1_PREDICATES:
            return _V1_PREDICATES[self._operation](left, right)
        return await _matches(current, _text(left), _text(right)) == (self._operation == "regex")

    async def _side(self, current: CurrentItem, side: Parameter) -> Any:
        value = await current.raw_value(side)
        return await milliseconds(current, value, side.path) if self._dates else value


def read_conditions_v1(params: ParameterReader, need_all: bool) -> Condition:
    return _Combined([ComparisonV1(row, kind) for kind in sorted(V1_DEFAULTS) for row in params.rows(kind)], need_all)
