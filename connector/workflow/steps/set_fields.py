"""Edit Fields (Set)."""

from contextlib import suppress
from typing import Any, NamedTuple

from connector.errors import invalid
from connector.expressions.values import UNDEFINED, finite, is_nullish, is_truthy, to_text
from connector.workflow.fields import get_field, names_in, with_field
from connector.workflow.load.form import Form, Value
from connector.workflow.run.node_run import Current
from connector.workflow.steps.base import EachItem
from connector.workflow.steps.shared.casts import CASTS, as_number, as_object, as_string, described


class _Assignment(NamedTuple):
    name: Value
    type: str
    value: Value


class Set(EachItem):
    versions = (3, 3.1, 3.2, 3.3, 3.4, 3.5)

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        form.ignore("jsonOutput", "fields", "assignments", "include", "includeOtherFields")
        form.ignore("includeFields", "excludeFields", "duplicateItem", "duplicateCount")  # only the editor duplicates
        raw = form.choice("mode", "manual", "raw") == "raw"
        self._raw = form.required("jsonOutput") if raw else None
        self._assignments = [] if raw else _fields(form) if self.version < 3.3 else _assignments(form)
        includes = self.version < 3.3 or form.flag("includeOtherFields")
        self._include = form.choice("include", "all", "none", "selected", "except") if includes else "none"
        self._names = form.value("includeFields" if self._include == "selected" else "excludeFields")
        options = form.group("options")
        self._dots = options.flag("dotNotation", True)
        self._lenient = options.flag("ignoreConversionErrors")
        kept, stripped = options.flag("includeBinary"), options.flag("stripBinary")
        self._keeps_binary = kept if self.version < 3.4 else includes and not stripped

    async def run_item(self, current: Current) -> None:
        json = await self._included(current)
        for name, value in (await self._new_fields(current)).items():
            json = with_field(json, name, value, self._dots)
        current.give(json, current.binary if self._keeps_binary else None)

    async def _included(self, current: Current) -> Any:
        if self._include in ("all", "none"):
            return current.json if self._include == "all" else {}
        json = {} if self._include == "selected" else current.json
        for name in names_in(await current.value(self._names)):
            if self._include == "except":
                json = with_field(json, name, UNDEFINED, self._dots)
            else:
                last = name.rpartition(".")[2] if self._dots else name
                json = with_field(json, last, get_field(current.json, name, self._dots), self._dots)
        return json

    async def _new_fields(self, current: Current) -> dict[str, Any]:
        if not self._raw:
            return {await current.text(one.name): await self._cast(one, current) for one in self._assignments}
        try:
            return as_object(await current.value(self._raw, show=as_string))
        except ValueError:
            raise invalid(
                self._raw.path, "is not a JSON object", "Put text in with {{ JSON.stringify(...) }}."
            ) from None

    async def _cast(self, assignment: _Assignment, current: Current) -> Any:
        value = await current.exact(assignment.value)
        if is_nullish(value) and assignment.type == "string" and self.version < 3.2:
            if self.version == 3:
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
            problem = f"must be of type {assignment.type}, but is {described(value)}"
            raise invalid(assignment.value.path, problem, "Change the type, or ignore conversion errors.") from None


def _assignments(form: Form) -> list[_Assignment]:
    rows = form.group("assignments").rows("assignments")
    for row in rows:
        row.ignore("id")
    return [_Assignment(row.value("name"), row.choice("type", *CASTS), row.value("value")) for row in rows]


def _fields(form: Form) -> list[_Assignment]:
    kinds, assignments = [f"{name}Value" for name in CASTS], []
    for row in form.group("fields").rows("values"):
        row.ignore(*kinds)
        kind = row.choice("type", *kinds)
        value = row.value(kind, {"booleanValue": "true", "objectValue": "{}"}.get(kind, ""))
        assignments.append(_Assignment(row.value("name"), kind.removesuffix("Value"), value))
    return assignments


class FirstSet(EachItem):
    versions = (1, 2)

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        self._only_set = form.flag("keepOnlySet")
        self._dots = form.group("options").flag("dotNotation", True)
        values = form.group("values")
        self._assignments = [
            _Assignment(row.value("name", "propertyName"), kind, row.value("value", default))
            for kind, default in (("boolean", False), ("number", 0), ("string", ""))
            for row in values.rows(kind)
        ]

    async def run_item(self, current: Current) -> None:
        json = {} if self._only_set else current.json
        for name, kind, saved in self._assignments:
            value = await current.value(saved)
            if kind == "boolean":
                value = is_truthy(value)
            elif kind == "number" and self.version == 2 and not is_nullish(value):
                with suppress(ValueError):
                    value = finite(as_number(value))
            json = with_field(json, await current.text(name), value, self._dots)
        current.give(json, None if self._only_set else current.binary)
