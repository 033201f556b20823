"""The nodes that turn items into a list, and a list into items."""

from typing import Any

from connector.errors import invalid
from connector.expressions.values import UNDEFINED, is_nullish
from connector.workflow.fields import field_names, get_field, with_field
from connector.workflow.load.parameters import Parameter, ParameterReader
from connector.workflow.run.history import TracedItem
from connector.workflow.run.node_run import CurrentItem, NodeRun
from connector.workflow.steps.base import Step
from connector.workflow.steps.shared.casts import as_item

_FILES = "$binary"


class Aggregate(Step):
    """Aggregate: collects fields or whole items into lists in one item."""

    def __init__(self, params: ParameterReader) -> None:
        params.ignore("fieldsToExclude", "fieldsToInclude")
        mode = params.choice("aggregate", "aggregateIndividualFields", "aggregateAllItemData")
        self._whole = mode == "aggregateAllItemData"
        self._fields = [_field(row) for row in params.group("fieldsToAggregate").rows("fieldToAggregate")]
        self._destination = params.value("destinationFieldName", "data")
        self._include = params.choice("include", "allFields", "specifiedFields", "allFieldsExcept")
        self._names = params.value("fieldsToInclude" if self._include == "specifiedFields" else "fieldsToExclude")
        options = params.group("options")
        self._dots = not options.flag("disableDotNotation")
        self._merges_lists = options.flag("mergeLists")
        self._keeps_missing = options.flag("keepMissing")
        self._keeps_binaries = options.flag("includeBinaries")
        if options.flag("keepOnlyUnique"):
            options.unsupported("keepOnlyUnique")
        if not self._whole and not self._fields:
            params.invalid("fieldsToAggregate", "names no field")

    async def run(self, node_run: NodeRun) -> None:
        current, parents = node_run.item_at(0), node_run.input
        if self._whole:
            kept = await self._whole_items(current)
            json, parents = {await current.text(self._destination): list(kept.values())}, list(kept)
        else:
            json = await self._single_fields(current)
        node_run.add_output(json, parents, self._binaries(node_run) if self._keeps_binaries else None)

    async def _whole_items(self, current: CurrentItem) -> dict[TracedItem, Any]:
        values = {one: one.item["json"] for one in current.node_run.input}
        if self._include != "allFields" and (names := set(field_names(await current.value(self._names)))):
            wanted = self._include == "specifiedFields"
            for one, json in values.items():
                values[one] = {key: value for key, value in json.items() if (key in names) == wanted}
        return {one: json for one, json in values.items() if json}

    async def _single_fields(self, current: CurrentItem) -> Any:
        json: Any = {}
        taken = set()
        for field, renamed in self._fields:
            name, destination = await current.text(field), await current.text(renamed) if renamed else ""
            if (destination or name) in taken:
                raise invalid(field.path, f"gives the field {destination or name!r} a second time", "Rename one.")
            taken.add(destination or name)
            if name:
                destination = destination or (name.rpartition(".")[2] if self._dots else name)
                json = with_field(json, destination, self._values(current.node_run, name), self._dots)
        return json

    def _values(self, node_run: NodeRun, name: str) -> list[Any]:
        values: list[Any] = []
        for one in node_run.input:
            value = get_field(one.item["json"], name, self._dots)
            if isinstance(value, list):
                members = [member for member in value if member is not None or self._keeps_missing]
                values += members if self._merges_lists else [members]
            elif self._keeps_missing or not is_nullish(value):
                values.append(None if value is UNDEFINED else value)
        return values

    def _binaries(self, node_run: NodeRun) -> dict[str, Any]:
        """The files of all items. A repeated name gets the next free number as a suffix."""
        binaries: dict[str, Any] = {}
        numbers: dict[str, int] = {}
        for name, file in (pair for one in node_run.input for pair in one.item.get("binary", {}).items()):
            key = name
            while key in binaries:
                numbers[name] = numbers.get(name, 0) + 1
                key = f"{name}_{numbers[name]}"
            binaries[key] = file
        return binaries


def _field(row: ParameterReader) -> tuple[Parameter, Parameter | None]:
    row.ignore("outputFieldName")
    return row.value("fieldToAggregate"), row.value("outputFieldName") if row.flag("renameField") else None


class SplitOut(Step):
    """Split Out: makes an item of each member of a list."""

    def __init__(self, params: ParameterReader) -> None:
        self._fields = params.required("fieldToSplitOut")
        self._include = params.choice("include", "noOtherFields", "allOtherFields", "selectedOtherFields")
        self._included = params.value("fieldsToInclude")
        options = params.group("options")
        self._dots = not options.flag("disableDotNotation")
        self._destinations = options.value("destinationFieldName")
        self._keeps_binary = options.flag("includeBinary")

    async def run(self, node_run: NodeRun) -> None:
        async for current in node_run.each_item():
            await self._split(current)

    async def _split(self, current: CurrentItem) -> None:
        names = [name.removeprefix("$json.") for name in field_names(await current.text(self._fields))]
        destinations = field_names(await current.text(self._destinations))
        if destinations and len(destinations) != len(names):
            raise invalid(self._destinations.path, "must name as many fields as are split out")
        columns = {name: self._members(current, name) for name in names}
        files = columns.pop(_FILES, [])
        targets = dict(zip(names, destinations or names, strict=True))
        as_items = self._include == "noOtherFields" and len(names) == 1 and not destinations
        others = await self._others(current, names)
        for row in range(max(map(len, [files, *columns.values()]))):
            json: dict[str, Any] = {}
            for name, members in columns.items():
                if row < len(members):
                    json |= as_item(members[row], name) if as_items else {targets[name]: members[row]}
            json = json | others if self._include == "selectedOtherFields" else others | json
            current.add_output(json, files[row] if row < len(files) else current.binary if self._keeps_binary else None)

    def _members(self, current: CurrentItem, name: str) -> list[Any]:
        if name == _FILES:
            return [{key: file} for key, file in current.binary.items()]
        value = get_field(current.json, name, self._dots)
        if isinstance(value, dict):
            return list(value.values())
        return value if isinstance(value, list) else [] if value is UNDEFINED else [value]

    async def _others(self, current: CurrentItem, split: list[str]) -> dict[str, Any]:
        if self._include == "selectedOtherFields":
            if not (names := field_names(await current.value(self._included))):
                raise invalid(self._included.path, "names no field")
            values = {name: get_field(current.json, name, self._dots) for name in names}
            return {name: value for name, value in values.items() if value is not UNDEFINED}
        json = current.json if self._include == "allOtherFields" else {}
        for name in split:
            json = with_field(json, name, UNDEFINED, self._dots)
        return json
