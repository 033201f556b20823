"""Merge's way of combining two inputs by matching fields."""

from typing import Any

import orjson

from connector.errors import invalid
from connector.expressions.values import UNDEFINED, to_json
from connector.workflow.fields import get_field, names_in
from connector.workflow.load.form import Form
from connector.workflow.run.history import Traced
from connector.workflow.run.node_run import Turn
from connector.workflow.steps.shared.clashes import Clashes, with_suffix

_ENRICHED = {"enrichInput1": 0, "enrichInput2": 1}


class ByFields:
    def __init__(self, form: Form) -> None:
        in_pairs = form.node.version < 3 or form.flag("advanced")
        rows = form.group("mergeByFields").rows("values") if in_pairs else []
        self._pairs = [(row.required("field1"), row.required("field2")) for row in rows]
        self._shared = None if in_pairs else form.required("fieldsToMatchString")
        if in_pairs and not rows:
            form.invalid("mergeByFields", "names no fields to match")
        self._join = form.choice("joinMode", "keepMatches", "keepNonMatches", "keepEverything", *_ENRICHED)
        source = form.choice("outputDataFrom", "both", "input1", "input2")
        self._only = {"input1": 0, "input2": 1}.get(source) if self._join in ("keepMatches", "keepNonMatches") else None
        options = form.group("options")
        self._dots = not options.flag("disableDotNotation")
        self._first_only = options.choice("multipleMatches", "all", "first") == "first"
        self._clashes = Clashes(options, 2)
        if self._join == "enrichInput2" and not self._clashes.is_chosen:
            self._clashes.preferred = 0
        if options.flag("fuzzyCompare"):
            options.unsupported("fuzzyCompare")

    async def run(self, turn: Turn) -> None:
        names = await self._names(turn)
        if turn.node.version == 2:
            self._require_fields(turn, names)
        pairs = self._matches(turn, names)
        matched = {one for pair in pairs for one in enumerate(pair)}
        if self._join != "keepNonMatches" and self._only is None:
            for pair in pairs:
                self._clashes.give(turn, pair)
        for side, items in enumerate(turn.inputs):
            if self._join == "keepMatches" and side == self._only:
                turn.pass_on(one for one in items if (side, one) in matched)
            elif self._join != "keepMatches" and _ENRICHED.get(self._join, self._only) in (side, None):
                self._give_unmatched(turn, side, [one for one in items if (side, one) not in matched])

    def _give_unmatched(self, turn: Turn, side: int, items: list[Traced]) -> None:
        for one in items:
            json = one.item["json"]
            if all(turn.inputs) and self._join == "keepNonMatches" and self._only is None:
                json = json | {"_source": f"input{side + 1}"}
            elif all(turn.inputs) and self._join != "keepNonMatches" and self._clashes.suffixes:
                json = with_suffix(json, side)
            turn.give(json, [one], one.item.get("binary"))

    async def _names(self, turn: Turn) -> list[list[str]]:
        first = turn.at(0)
        if self._shared:
            return [names_in(await first.text(self._shared))] * 2
        return [[await first.text(pair[side]) for pair in self._pairs] for side in (0, 1)]

    def _require_fields(self, turn: Turn, names: list[list[str]]) -> None:
        for side, items in enumerate(turn.inputs):
            for name in names[side]:
                if all(self._key(one, [name]) is None for one in items):
                    raise invalid("mergeByFields", f"no item of input {side + 1} has the field {name!r}")

    def _matches(self, turn: Turn, names: list[list[str]]) -> list[tuple[Traced, Traced]]:
        seconds: dict[bytes | None, list[Traced]] = {}
        for one in turn.inputs[1]:
            seconds.setdefault(self._key(one, names[1]), []).append(one)
        seconds.pop(None, None)
        pairs: list[tuple[Traced, Traced]] = []
        for one in turn.inputs[0]:
            found = seconds.get(self._key(one, names[0]), [])
            pairs += [(one, other) for other in (found[:1] if self._first_only else found)]
            turn.executor.limits.check_item_count(len(pairs))
        return pairs

    def _key(self, one: Traced, names: list[str]) -> bytes | None:
        """The same for equal values, whatever the order of their keys. A missing field matches nothing."""
        values: list[Any] = [get_field(one.item["json"], name, self._dots) for name in names]
        if any(value is UNDEFINED for value in values):
            return None
        return orjson.dumps(orjson.loads(to_json(values)), option=orjson.OPT_SORT_KEYS)
