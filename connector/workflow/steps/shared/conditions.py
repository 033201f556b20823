"""The conditions of If, Filter and Switch, in which each comparison names a type."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from connector.errors import invalid
from connector.expressions.values import UNDEFINED, is_identical, is_nan, is_nullish, is_truthy, to_number
from connector.workflow.load.form import Form, Value
from connector.workflow.run.node_run import Current
from connector.workflow.steps.shared.casts import CASTS, described, type_of

Test = Callable[[Any, Any], bool]


def negated(test: Test) -> Test:
    return lambda left, right: not test(left, right)


def _numbers(test: Test) -> Test:
    return lambda left, right: test(to_number(left), to_number(right))


def _length(test: Test) -> Test:
    return lambda left, right: test(len(left), to_number(right))


def _dates(test: Test) -> Test:
    return lambda left, right: not is_nullish(left) and not is_nullish(right) and test(left, right)


def _is_missing(value: Any) -> bool:
    return is_nullish(value) or is_nan(value)


def _holds(members: list[Any], wanted: Any) -> bool:
    return any(is_identical(member, wanted) for member in members)


_REGEX = ("regex", "notRegex")
_OF_ONE_VALUE = ("exists", "notExists", "empty", "notEmpty", "true", "false")
_PRESENT: dict[str, Test] = {
    "empty": lambda left, _: _is_missing(left),
    "notEmpty": lambda left, _: not _is_missing(left),
}
_FILLED: dict[str, Test] = {"empty": lambda left, _: not left, "notEmpty": lambda left, _: bool(left)}
_EQUAL: dict[str, Test] = {"equals": is_identical, "notEquals": negated(is_identical)}
_ORDER: dict[str, Test] = {"gt": operator.gt, "lt": operator.lt, "gte": operator.ge, "lte": operator.le}
_TESTS: dict[str, dict[str, Test]] = {
    "string": {
        **_FILLED,
        **_EQUAL,
        "contains": operator.contains,
        "notContains": negated(operator.contains),
        "startsWith": str.startswith,
        "notStartsWith": negated(str.startswith),
        "endsWith": str.endswith,
        "notEndsWith": negated(str.endswith),
    },
    "number": {**_PRESENT, **_EQUAL, **{name: _numbers(test) for name, test in _ORDER.items()}},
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
        "contains": _holds,
        "notContains": negated(_holds),
        "lengthEquals": _length(operator.eq),
        "lengthNotEquals": _length(operator.ne),
        **{f"length{name.capitalize()}": _length(test) for name, test in _ORDER.items()},
    },
    "object": _FILLED,
}
_IN_PLACE_OF_NOTHING: dict[str, Any] = {"string": "", "array": [], "object": {}}


class Condition(Protocol):
    async def holds(self, current: Current) -> bool: ...


class Combined(NamedTuple):
    conditions: Sequence[Condition]
    need_all: bool

    async def holds(self, current: Current) -> bool:
        for condition in self.conditions:
            if await condition.holds(current) != self.need_all:
                return not self.need_all
        return self.need_all


def read_conditions(form: Form) -> Condition:
    rules = _Rules(form.group("options"))
    conditions = [_Condition(row, rules) for row in form.rows("conditions")]
    return Combined(conditions, form.choice("combinator", "and", "or") == "and")


class _Rules:
    """The editor copies the node's Ignore Case and Convert Types here, and only this copy counts."""

    def __init__(self, options: Form) -> None:
        options.ignore("leftValue")
        self.case_sensitive = options.flag("caseSensitive", True)
        self.strict = options.choice("typeValidation", "strict", "loose") == "strict"
        self.version: int = options.fixed("version", 1)


class _Condition:
    def __init__(self, row: Form, rules: _Rules) -> None:
        row.ignore("id")
        chosen = row.group("operator")
        chosen.ignore("name", "singleValue")
        self._rules = rules
        self._left, self._right = row.value("leftValue", UNDEFINED), row.value("rightValue", UNDEFINED)
        self._type = chosen.choice("type", *_TESTS)
        self._right_type = chosen.choice("rightType", self._type, "any", *_TESTS)
        regex = _REGEX if self._type == "string" else ()
        self._operation = chosen.choice("operation", "exists", "notExists", *_TESTS[self._type], *regex)
        if self._operation in regex or self._type == "dateTime":
            row.need_engine("operator")

    async def holds(self, current: Current) -> bool:
        left = await self._typed(current, self._left, self._type)
        if self._operation in ("exists", "notExists"):
            return _is_missing(left) == (self._operation == "notExists")
        right = None if self._operation in _OF_ONE_VALUE else await self._typed(current, self._right, self._right_type)
        if is_nullish(left):
            left = _IN_PLACE_OF_NOTHING.get(self._type, left)
        if is_nullish(right) and self._type == "string":
            right = ""
        if not self._rules.case_sensitive:
            left, right = _lower(left), right if self._operation in _REGEX else _lower(right)
        if self._operation in _REGEX:
            return await matches(current, left, str(right)) == (self._operation == "regex")
        return _TESTS[self._type][self._operation](left, right)

    async def _typed(self, current: Current, saved: Value, kind: str) -> Any:
        value, rules = await current.exact(saved), self._rules
        if is_nullish(value) or kind in ("any", type_of(value)):
            return value
        if kind == "dateTime":
            return await milliseconds(current, value, saved.path)
        if kind == "number" and rules.version >= 3 and (value == [] or (isinstance(value, str) and not value.strip())):
            return None
        if kind == "boolean" and not rules.strict:
            return _as_boolean(value, rules.version)
        problem = f"must be of type {kind}, but is {described(value)}"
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


async def matches(current: Current, text: str, pattern: str) -> bool:
    """In the engine, for JavaScript's syntax and because a pattern that runs away must be stopped."""
    return bool(await current.turn.executor.evaluator.call("matches", current.scope, text, pattern))


async def milliseconds(current: Current, value: Any, path: str) -> float:
    found = None
    if type_of(value) in ("string", "number") and value != "":
        found = await current.turn.executor.evaluator.call("milliseconds", current.scope, value)
    if is_nullish(found) or math.isnan(number := to_number(found)):
        raise invalid(path, f"must be a date, but is {described(value)}", "Write it like 2030-01-31T12:00:00Z.")
    return number
