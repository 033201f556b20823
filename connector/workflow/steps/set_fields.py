"""The Edit Fields (Set) node."""

from contextlib import suppress
from typing import Any, NamedTuple

from connector.errors import invalid
from connector.expressions.values import UNDEFINED, finite, is_nullish, is_truthy, to_text
from connector.workflow.fields import field_names, get_field, with_field
from connector.workflow.load.parameters import Parameter, ParameterReader
from connector.workflow.run.node_run import CurrentItem
from connector.workflow.steps.base import EachItem
from connector.workflow.steps.shared.casts import CASTS, as_number, as_object, as_string, describe_value


class _Assignment(NamedTuple):
    name: Parameter
    type: str
    value: Parameter


class Set(EachItem):
    """Edit Fields, from version 3: sets typed fields, or the fields of a JSON object."""

    versions = (3, 3.1, 3.2, 3.3, 3.4, 3.5)

    def __init__(self, params: ParameterReader) -> None:
        params.ignore("jsonOutput", "fields", "assignments", "include", "includeOtherFields")
        params.ignore("includeFields", "excludeFields", "duplicateItem", "duplicateCount")  # only the editor duplicates
        raw = params.choice("mode", "manual", "raw") == "raw"
        self._raw = params.required("jsonOutput") if raw else None
        self._assignments = [] if raw else _fields(params) if params.version < 3.3 else _assignments(params)
        includes = params.version < 3.3 or params.flag("includeOtherFields")
        self._include = params.choice("include", "all", "none", "selected", "except") if includes else "none"
        self._names = params.value("includeFields" if self._include == "selected" else "excludeFields")
        options = params.group("options")
        self._dots = options.flag("dotNotation", True)
        self._lenient = options.flag("ignoreConversionErrors")
        kept, stripped = options.flag("includeBinary"), options.flag("stripBinary")
        self._keeps_binary = kept if params.version < 3.4 else includes and not stripped

    async def run_item(self, current: CurrentItem) -> None:
        json = await self._included(current)
        for name, value in (await self._new_fields(current)).items():
            json = with_field(json, name, value, self._dots)
        current.add_output(json, current.binary if self._keeps_binary else None)

    async def _included(self, current: CurrentItem) -> Any:
        if self._include in ("all", "none"):
            return current.json if self._include == "all" else {}
        json = {} if self._include == "selected" else current.json
        for name in field_names(await current.value(self._names)):
            if self._include == "except":
                json = with_field(json, name, UNDEFINED, self._dots)
            else:
                last = name.rpartition(".")[2] if self._dots else name
                json = with_field(json, last, get_field(current.json, name, self._dots), self._dots)
        return json

    async def _new_fields(self, current: CurrentItem) -> dict[str, Any]:
        if not self._raw:
            return {await current.text(one.name): await self._cast(one, current) for one in self._assignments}
        try:
            return as_object(await current.value(self._raw, show=as_string))
        except ValueError:
            hint = "Put text in with {{ JSON.stringify(...) }}."
            raise invalid(self._raw.path, "is not a JSON object", hint) from None

    async def _cast(self, assignment: _Assignment, current: CurrentItem) -> Any:
        value = await current.raw_value(assignment.value)
        if is_nullish(value) and assignment.type == "string" and current.node_run.node.version < 3.2:
            if current.node_run.node.version == 3:
                return to_text(value)
            if not self._lenient:
                raise invalid(assignment.value.path, "must be a string, but has no value")
        if is_nullish(value):
            return None
        try:
            return finite(CASTS[assignment.type](value))
        except ValueError:
            if self._lenient:
                return finite(value)
            problem = f"must be of type {assignment.type}, but is {describe_value(value)}"
            raise invalid(assignment.value.path, problem, "Change the type, or ignore conversion errors.") from None


def _assignments(params: ParameterReader) -> list[_Assignment]:
    rows = params.group("assignments").rows("assignments")
    for row in rows:
        row.ignore("id")
    return [_Assignment(row.value("name"), row.choice("type", *CASTS), row.value("value")) for row in rows]


def _fields(params: ParameterReader) -> list[_Assignment]:
    kinds, assignments = [f"{name}Value" for name in CASTS], []
    for row in params.group("fields").rows("values"):
        row.ignore(*kinds)
        kind = row.choice("type", *kinds)
        value = row.value(kind, {"booleanValue": "true", "objectValue": "{}"}.get(kind, ""))
        assignments.append(_Assignment(row.value("name"), kind.removesuffix("Value"), value))
    return assignments


class SetV1(EachItem):
    """Set, versions 1 and 2: sets boolean, number and string fields."""

    versions = (1, 2)

    def __init__(self, params: ParameterReader) -> None:
        self._only_set = params.flag("keepOnlySet")
        self._dots = params.group("options").flag("dotNotation", True)
        values = params.group("values")
        self._assignments = [
            _Assignment(row.value("name", "propertyName"), kind, row.value("value", default))
            for kind, default in (("boolean", False), ("number", 0), ("string", ""))
            for row in values.rows(kind)
        ]

    async def run_item(self, current: CurrentItem) -> None:
        json = {} if self._only_set else current.json
        for name, kind, saved in self._assignments:
            value = await current.value(saved)
            if kind == "boolean":
                value = is_truthy(value)
            elif kind == "number" and current.node_run.node.version == 2 and not is_nullish(value):
                with suppress(ValueError):
                    value = finite(as_number(value))
            json = with_field(json, await current.text(name), value, self._dots)
        current.add_output(json, None if self._only_set else current.binary)
