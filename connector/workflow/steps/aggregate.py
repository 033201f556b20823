"""Aggregate."""

from typing import Any

from connector.errors import invalid
from connector.expressions.values import UNDEFINED, is_nullish
from connector.workflow.fields import get_field, names_in, with_field
from connector.workflow.load.form import Form, Value
from connector.workflow.run.history import Traced
from connector.workflow.run.node_run import Current, Turn
from connector.workflow.steps.base import Step


class Aggregate(Step):
    def __init__(self, form: Form) -> None:
        super().__init__(form)
        form.ignore("fieldsToExclude", "fieldsToInclude")
        self._whole = (
            form.choice("aggregate", "aggregateIndividualFields", "aggregateAllItemData") == "aggregateAllItemData"
        )
        self._fields = [_field(row) for row in form.group("fieldsToAggregate").rows("fieldToAggregate")]
        self._destination = form.value("destinationFieldName", "data")
        self._include = form.choice("include", "allFields", "specifiedFields", "allFieldsExcept")
        self._names = form.value("fieldsToInclude" if self._include == "specifiedFields" else "fieldsToExclude")
        options = form.group("options")
        self._dots = not options.flag("disableDotNotation")
        self._merges_lists = options.flag("mergeLists")
        self._keeps_missing = options.flag("keepMissing")
        self._keeps_binaries = options.flag("includeBinaries")
        if options.flag("keepOnlyUnique"):
            options.unsupported("keepOnlyUnique")
        if not self._whole and not self._fields:
            form.invalid("fieldsToAggregate", "names no field")

    async def run(self, turn: Turn) -> None:
        first, parents = turn.at(0), turn.input
        if self._whole:
            kept = await self._whole_items(first)
            json, parents = {await first.text(self._destination): list(kept.values())}, list(kept)
        else:
            json = await self._single_fields(first)
        turn.give(json, parents, self._binaries(turn) if self._keeps_binaries else None)

    async def _whole_items(self, first: Current) -> dict[Traced, Any]:
        values = {one: one.item["json"] for one in first.turn.input}
        if self._include != "allFields" and (names := set(names_in(await first.value(self._names)))):
            wanted = self._include == "specifiedFields"
            for one, json in values.items():
                values[one] = {key: value for key, value in json.items() if (key in names) == wanted}
        return {one: json for one, json in values.items() if json}

    async def _single_fields(self, first: Current) -> Any:
        json: Any = {}
        taken = set()
        for field, renamed in self._fields:
            name, destination = await first.text(field), await first.text(renamed) if renamed else ""
            if (destination or name) in taken:
                raise invalid(field.path, f"gives the field {destination or name!r} a second time", "Rename one.")
            taken.add(destination or name)
            if name:
                destination = destination or (name.rpartition(".")[2] if self._dots else name)
                json = with_field(json, destination, self._values(first.turn, name), self._dots)
        return json

    def _values(self, turn: Turn, name: str) -> list[Any]:
        values: list[Any] = []
        for one in turn.input:
            value = get_field(one.item["json"], name, self._dots)
            if isinstance(value, list):
                members = [member for member in value if member is not None or self._keeps_missing]
                values += members if self._merges_lists else [members]
            elif self._keeps_missing or not is_nullish(value):
                values.append(None if value is UNDEFINED else value)
        return values

    def _binaries(self, turn: Turn) -> dict[str, Any]:
        """A name that is taken gets the next free number."""
        binaries: dict[str, Any] = {}
        numbers: dict[str, int] = {}
        for name, file in (pair for one in turn.input for pair in one.item.get("binary", {}).items()):
            key = name
            while key in binaries:
                numbers[name] = numbers.get(name, 0) + 1
                key = f"{name}_{numbers[name]}"
            binaries[key] = file
        return binaries


def _field(row: Form) -> tuple[Value, Value | None]:
    row.ignore("outputFieldName")
    return row.value("fieldToAggregate"), row.value("outputFieldName") if row.flag("renameField") else None
