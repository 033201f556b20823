"""The Merge node."""

from collections.abc import Iterable, Sequence
from itertools import product, zip_longest
from typing import Any

import orjson

from connector.errors import invalid
from connector.expressions.values import UNDEFINED, is_nullish, to_json, to_text
from connector.workflow.fields import field_names, get_field
from connector.workflow.load.parameters import ParameterReader
from connector.workflow.run.history import Outputs, TracedItem
from connector.workflow.run.node_run import NodeRun
from connector.workflow.steps.base import Step

_MAX_INPUTS = 10
_V1_KEY_MODES = ("mergeByKey", "keepKeyMatches", "removeKeyMatches")
_V2_MODES = {
    "mergeByFields": "combineByFields",
    "mergeByPosition": "combineByPosition",
    "multiplex": "combineAll",
}
_ENRICHED = {"enrichInput1": 0, "enrichInput2": 1}


class Merge(Step):
    """Merge, from version 2: appends or combines the items of its inputs, or chooses one input."""

    versions = (2, 2.1, 3, 3.1, 3.2)

    def __init__(self, params: ParameterReader) -> None:
        params.ignore("combineBy", "combinationMode", "chooseBranchMode", "output", "useDataOfInput", "numberInputs")
        params.ignore("advanced", "fieldsToMatchString", "mergeByFields", "joinMode", "outputDataFrom", "options")
        self._mode = self._read_mode(params)
        self.inputs = 2 if self._mode in ("combineByFields", "combineAll") else params.constant("numberInputs", 2)
        if not 2 <= self.inputs <= _MAX_INPUTS:
            params.invalid("numberInputs", f"must be from 2 to {_MAX_INPUTS}")
            self.inputs = 2
        if self._mode == "chooseBranch":
            self._chosen = self._read_chosen(params)
        elif self._mode == "combineByFields":
            self._by_fields = _MergeByFields(params)
        elif self._mode != "append":
            options = params.group("options")
            options.ignore("fuzzyCompare")  # nothing is compared here
            self._merger = _ItemMerger(options, self.inputs)
            self._unpaired = options.flag("includeUnpaired")

    def _read_mode(self, params: ParameterReader) -> str:
        mode = params.choice("mode", "append", "combine", "chooseBranch")
        if mode != "combine":
            return mode
        if params.version < 3:
            return _V2_MODES[params.choice("combinationMode", *_V2_MODES)]
        return params.choice("combineBy", *_V2_MODES.values())

    def _read_chosen(self, params: ParameterReader) -> int | None:
        if params.version < 3:
            return {"input1": 0, "input2": 1}.get(params.choice("output", "input1", "input2", "empty"))
        number: int = params.constant("useDataOfInput", 1)
        if not 1 <= number <= self.inputs:
            params.invalid("useDataOfInput", f"must be from 1 to {self.inputs}")
        return None if params.choice("output", "specifiedInput", "empty") == "empty" else number - 1

    def can_run(self, inputs: Outputs) -> bool:
        return self._mode != "chooseBranch" or all(inputs[:2])

    async def run(self, node_run: NodeRun) -> None:
        everything = [one for items in node_run.inputs for one in items]
        lacks_partner = self._mode == "combineByPosition" and node_run.node.version < 3 and not all(node_run.inputs)
        if self._mode == "append" or lacks_partner:
            node_run.forward(everything)
        elif self._mode == "chooseBranch" and self._chosen is not None:
            node_run.forward(node_run.inputs[self._chosen])
        elif self._mode == "chooseBranch":
            node_run.add_output({}, everything)
        elif self._mode == "combineByFields":
            await self._by_fields.run(node_run)
        else:
            self._combine(node_run)

    def _combine(self, node_run: NodeRun) -> None:
        if self._mode == "combineByPosition":
            for row in zip_longest(*node_run.inputs):
                if self._unpaired or all(row):
                    # From version 3, n8n keeps the last input's fields under their own names as well.
                    last = row[-1] if self._merger.suffixes and node_run.node.version >= 3 else None
                    self._merger.add_output(node_run, row, last.item["json"] if last else None)
        elif self._merger.preferred == 0:  # n8n then has the second input in its outer loop
            for second, first in product(*reversed(node_run.inputs)):
                self._merger.add_output(node_run, (first, second))
        else:
            for pair in product(*node_run.inputs):
                self._merger.add_output(node_run, pair)


class _MergeByFields:
    """Joins the items of two inputs whose fields match."""

    def __init__(self, params: ParameterReader) -> None:
        in_pairs = params.version < 3 or params.flag("advanced")
        rows = params.group("mergeByFields").rows("values") if in_pairs else []
        self._pairs = [(row.required("field1"), row.required("field2")) for row in rows]
        self._shared = None if in_pairs else params.required("fieldsToMatchString")
        if in_pairs and not rows:
            params.invalid("mergeByFields", "names no fields to match")
        self._join = params.choice("joinMode", "keepMatches", "keepNonMatches", "keepEverything", *_ENRICHED)
        source = params.choice("outputDataFrom", "both", "input1", "input2")
        self._only = {"input1": 0, "input2": 1}.get(source) if self._join in ("keepMatches", "keepNonMatches") else None
        options = params.group("options")
        self._dots = not options.flag("disableDotNotation")
        self._first_only = options.choice("multipleMatches", "all", "first") == "first"
        self._merger = _ItemMerger(options, 2)
        if self._join == "enrichInput2" and not self._merger.is_chosen:
            self._merger.preferred = 0
        if options.flag("fuzzyCompare"):
            options.unsupported("fuzzyCompare")

    async def run(self, node_run: NodeRun) -> None:
        names = await self._names(node_run)
        if node_run.node.version == 2:
            self._require_fields(node_run, names)
        pairs = self._matches(node_run, names)
        matched = {one for pair in pairs for one in enumerate(pair)}
        if self._join != "keepNonMatches" and self._only is None:
            for pair in pairs:
                self._merger.add_output(node_run, pair)
        for side, items in enumerate(node_run.inputs):
            if self._join == "keepMatches" and side == self._only:
                node_run.forward(one for one in items if (side, one) in matched)
            elif self._join != "keepMatches" and _ENRICHED.get(self._join, self._only) in (side, None):
                self._add_unmatched(node_run, side, [one for one in items if (side, one) not in matched])

    def _add_unmatched(self, node_run: NodeRun, side: int, items: list[TracedItem]) -> None:
        for one in items:
            json = one.item["json"]
            if all(node_run.inputs) and self._join == "keepNonMatches" and self._only is None:
                json = json | {"_source": f"input{side + 1}"}
            elif all(node_run.inputs) and self._join != "keepNonMatches" and self._merger.suffixes:
                json = _with_suffix(json, side)
            node_run.add_output(json, [one], one.item.get("binary"))

    async def _names(self, node_run: NodeRun) -> list[list[str]]:
        first = node_run.item_at(0)
        if self._shared:
            return [field_names(await first.text(self._shared))] * 2
        return [[await first.text(pair[side]) for pair in self._pairs] for side in (0, 1)]

    def _require_fields(self, node_run: NodeRun, names: list[list[str]]) -> None:
        for side, items in enumerate(node_run.inputs):
            for name in names[side]:
                if all(self._key(one, [name]) is None for one in items):
                    raise invalid("mergeByFields", f"no item of input {side + 1} has the field {name!r}")

    def _matches(self, node_run: NodeRun, names: list[list[str]]) -> list[tuple[TracedItem, TracedItem]]:
        seconds: dict[bytes | None, list[TracedItem]] = {}
        for one in node_run.inputs[1]:
            seconds.setdefault(self._key(one, names[1]), []).append(one)
        seconds.pop(None, None)
        pairs: list[tuple[TracedItem, TracedItem]] = []
        for one in node_run.inputs[0]:
            found = seconds.get(self._key(one, names[0]), [])
            pairs += [(one, other) for other in (found[:1] if self._first_only else found)]
            node_run.executor.limits.check_item_count(len(pairs))
        return pairs

    def _key(self, one: TracedItem, names: list[str]) -> bytes | None:
        """A join key, which is the same for equal values, whatever their key order. None if a field is missing."""
        values: list[Any] = [get_field(one.item["json"], name, self._dots) for name in names]
        if any(value is UNDEFINED for value in values):
            return None
        return orjson.dumps(orjson.loads(to_json(values)), option=orjson.OPT_SORT_KEYS)


class _ItemMerger:
    """Makes one item of several, and decides which value wins when field names clash."""

    def __init__(self, options: ParameterReader, inputs: int) -> None:
        params = options.group("clashHandling").group("values")
        preferences = [f"preferInput{number + 1}" for number in range(inputs)]
        choice = params.choice("resolveClash", "", "preferLast", "addSuffix", *preferences)
        self.is_chosen = bool(choice)
        self.suffixes = choice == "addSuffix"
        self.preferred = preferences.index(choice) if choice in preferences else inputs - 1
        self._deep = params.choice("mergeMode", "deepMerge", "shallowMerge") == "deepMerge"
        self._ignores_empty = params.flag("overrideEmpty")

    def add_output(
        self, node_run: NodeRun, row: Sequence[TracedItem | None], also: dict[str, Any] | None = None
    ) -> None:
        """Merges `row`, which has an item or None for each input. The `also` fields are added unchanged."""
        present = [(number, one) for number, one in enumerate(row) if one]
        json: dict[str, Any] = {}
        binary: dict[str, Any] = {}
        for number, one in sorted(present, key=lambda pair: pair[0] == self.preferred):
            fields = one.item["json"]
            json = self._merged(json, _with_suffix(fields, number) if self.suffixes else fields)
            binary |= one.item.get("binary", {})
        node_run.add_output(json | (also or {}), [one for _, one in present], binary)

    def _merged(self, base: dict[Any, Any], override: dict[Any, Any]) -> dict[Any, Any]:
        return base | {key: self._member(base[key], value) if key in base else value for key, value in override.items()}

    def _member(self, base: Any, override: Any) -> Any:
        if self._ignores_empty and override in (None, ""):
            return base
        if self._deep and isinstance(base, dict) and isinstance(override, dict):
            return self._merged(base, override)
        if self._deep and isinstance(base, list) and isinstance(override, list):
            return list(self._merged(dict(enumerate(base)), dict(enumerate(override))).values())
        return override


def _with_suffix(json: dict[str, Any], input_number: int) -> dict[str, Any]:
    return {f"{key}_{input_number + 1}": value for key, value in json.items()}


class MergeV1(Step):
    """Merge, version 1: its modes have other names, and it never merges nested objects."""

    inputs = 2

    def __init__(self, params: ParameterReader) -> None:
        self._mode = params.choice("mode", "append", "mergeByIndex", "multiplex", "passThrough", "wait", *_V1_KEY_MODES)
        self._join = params.choice("join", "left", "inner", "outer")
        self._passed = int(params.choice("output", "input1", "input2") == "input2")
        read = params.required if self._mode in _V1_KEY_MODES else params.value
        self._keys = [read("propertyName1"), read("propertyName2")]
        params.choice("overwrite", "always")

    async def run(self, node_run: NodeRun) -> None:
        first, second = node_run.inputs
        if self._mode in ("append", "passThrough"):
            node_run.forward(first + second if self._mode == "append" else node_run.inputs[self._passed])
        elif self._mode == "wait":
            node_run.add_output({}, first)
        elif self._mode in _V1_KEY_MODES:
            await self._by_key(node_run)
        else:
            for left, right in product(first, second) if self._mode == "multiplex" else zip_longest(first, second):
                if (left and right) or self._join == "outer" or (left and self._join == "left"):
                    _add_joined(node_run, filter(None, (left, right)), left, right)

    async def _by_key(self, node_run: NodeRun) -> None:
        names = [await node_run.item_at(0).text(key) for key in self._keys]
        seconds = {_v1_key(one, names[1]): one for one in node_run.inputs[1]}
        seconds.pop(None, None)
        for one in node_run.inputs[0]:
            other = seconds.get(_v1_key(one, names[0]))
            if self._mode == "mergeByKey":
                _add_joined(node_run, [one], one, other)
            elif bool(other) == (self._mode == "keepKeyMatches"):
                node_run.forward([one])


def _v1_key(one: TracedItem, name: str) -> str | None:
    value = get_field(one.item["json"], name)
    return None if is_nullish(value) or isinstance(value, dict | list) else to_text(value)


def _add_joined(node_run: NodeRun, parents: Iterable[TracedItem], *row: TracedItem | None) -> None:
    items = [one for one in row if one]
    json = {key: value for one in items for key, value in one.item["json"].items()}
    binary = {name: file for one in items for name, file in one.item.get("binary", {}).items()}
    node_run.add_output(json, parents, binary)
