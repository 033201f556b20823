"""Split Out."""

from typing import Any

from connector.errors import invalid
from connector.expressions.values import UNDEFINED
from connector.workflow.fields import get_field, names_in, with_field
from connector.workflow.load.form import Form
from connector.workflow.run.node_run import Current, Turn
from connector.workflow.steps.base import Step
from connector.workflow.steps.shared.casts import as_item

_FILES = "$binary"


class SplitOut(Step):
    def __init__(self, form: Form) -> None:
        super().__init__(form)
        self._fields = form.required("fieldToSplitOut")
        self._include = form.choice("include", "noOtherFields", "allOtherFields", "selectedOtherFields")
        self._included = form.value("fieldsToInclude")
        options = form.group("options")
        self._dots = not options.flag("disableDotNotation")
        self._destinations = options.value("destinationFieldName")
        self._keeps_binary = options.flag("includeBinary")

    async def run(self, turn: Turn) -> None:
        async for current in turn.each():
            await self._split(current)

    async def _split(self, current: Current) -> None:
        names = [name.removeprefix("$json.") for name in names_in(await current.text(self._fields))]
        destinations = names_in(await current.text(self._destinations))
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
            current.give(json, files[row] if row < len(files) else current.binary if self._keeps_binary else None)

    def _members(self, current: Current, name: str) -> list[Any]:
        if name == _FILES:
            return [{key: file} for key, file in current.binary.items()]
        value = get_field(current.json, name, self._dots)
        if isinstance(value, dict):
            return list(value.values())
        return value if isinstance(value, list) else [] if value is UNDEFINED else [value]

    async def _others(self, current: Current, split: list[str]) -> dict[str, Any]:
        if self._include == "selectedOtherFields":
            if not (names := names_in(await current.value(self._included))):
                raise invalid(self._included.path, "names no field")
            values = {name: get_field(current.json, name, self._dots) for name in names}
            return {name: value for name, value in values.items() if value is not UNDEFINED}
        json = current.json if self._include == "allOtherFields" else {}
        for name in split:
            json = with_field(json, name, UNDEFINED, self._dots)
        return json
