"""The conditions of the first versions of If, Filter and Switch, which compare as JavaScript does."""

import operator
from typing import Any

from connector.expressions.values import is_identical, is_nan, is_nullish, is_truthy, to_number, to_text
from connector.workflow.load.form import Form, Value
from connector.workflow.run.node_run import Current
from connector.workflow.steps.shared.conditions import Combined, Condition, Test, matches, milliseconds, negated


def _text(value: Any) -> str:
    return to_text(value) if is_truthy(value) else ""


def _texts(test: Test) -> Test:
    return lambda left, right: test(_text(left), _text(right))


def _ordered(test: Test) -> Test:
    def compare(left: Any, right: Any) -> bool:
        if left and right and isinstance(left, str) and isinstance(right, str):
            return test(left, right)
        return test(*(to_number(value) if is_truthy(value) else 0 for value in (left, right)))

    return compare


def _is_empty(value: Any, _: Any) -> bool:
    return is_nullish(value) or is_nan(value) or value in ("", [], {})


_TESTS: dict[str, Test] = {
    "equal": is_identical,
    "notEqual": negated(is_identical),
    "after": _ordered(operator.gt),
    "before": _ordered(operator.lt),
    "larger": _ordered(operator.gt),
    "largerEqual": _ordered(operator.ge),
    "smaller": _ordered(operator.lt),
    "smallerEqual": _ordered(operator.le),
    "contains": _texts(operator.contains),
    "notContains": negated(_texts(operator.contains)),
    "startsWith": _texts(str.startswith),
    "notStartsWith": negated(_texts(str.startswith)),
    "endsWith": _texts(str.endswith),
    "notEndsWith": negated(_texts(str.endswith)),
    "isEmpty": _is_empty,
    "isNotEmpty": negated(_is_empty),
}
DEFAULTS: dict[str, tuple[str, Any]] = {
    "number": ("smaller", 0),
    "boolean": ("equal", False),
    "dateTime": ("after", ""),
    "string": ("equal", ""),
}
"""By type, the operation and the value that are not saved."""


class Comparison:
    def __init__(self, row: Form, kind: str, left: Value | None = None) -> None:
        operation, value = DEFAULTS[kind]
        self._dates = kind == "dateTime"
        self._operation = row.choice("operation", operation, *_TESTS, "regex", "notRegex")
        self._sides = left or row.value("value1", value), row.value("value2", value)
        if self._dates or self._operation not in _TESTS:
            row.need_engine("operation")

    async def holds(self, current: Current) -> bool:
        left, right = [await self._side(current, side) for side in self._sides]
        if self._operation in _TESTS:
            return _TESTS[self._operation](left, right)
        return await matches(current, _text(left), _text(right)) == (self._operation == "regex")

    async def _side(self, current: Current, side: Value) -> Any:
        value = await current.exact(side)
        return await milliseconds(current, value, side.path) if self._dates else value


def read_first_conditions(form: Form, need_all: bool) -> Condition:
    return Combined([Comparison(row, kind) for kind in sorted(DEFAULTS) for row in form.rows(kind)], need_all)
