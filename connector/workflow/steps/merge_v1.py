"""The first version of Merge, whose modes have other names and never merge deeply."""

from collections.abc import Iterable
from itertools import product, zip_longest

from connector.expressions.values import is_nullish, to_text
from connector.workflow.fields import get_field
from connector.workflow.load.form import Form
from connector.workflow.run.history import Traced
from connector.workflow.run.node_run import Turn
from connector.workflow.steps.base import Step

_BY_KEY = ("mergeByKey", "keepKeyMatches", "removeKeyMatches")


class FirstMerge(Step):
    inputs = 2

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        self._mode = form.choice("mode", "append", "mergeByIndex", "multiplex", "passThrough", "wait", *_BY_KEY)
        self._join = form.choice("join", "left", "inner", "outer")
        self._passed = int(form.choice("output", "input1", "input2") == "input2")
        self._keys = [(form.required if self._mode in _BY_KEY else form.value)(f"propertyName{side}") for side in "12"]
        form.choice("overwrite", "always")

    async def run(self, turn: Turn) -> None:
        first, second = turn.inputs
        if self._mode in ("append", "passThrough"):
            turn.pass_on(first + second if self._mode == "append" else turn.inputs[self._passed])
        elif self._mode == "wait":
            turn.give({}, first)
        elif self._mode in _BY_KEY:
            await self._by_key(turn)
        else:
            for left, right in product(first, second) if self._mode == "multiplex" else zip_longest(first, second):
                if (left and right) or self._join == "outer" or (left and self._join == "left"):
                    _give_joined(turn, filter(None, (left, right)), left, right)

    async def _by_key(self, turn: Turn) -> None:
        names = [await turn.at(0).text(key) for key in self._keys]
        seconds = {_key(one, names[1]): one for one in turn.inputs[1]}
        seconds.pop(None, None)
        for one in turn.inputs[0]:
            other = seconds.get(_key(one, names[0]))
            if self._mode == "mergeByKey":
                _give_joined(turn, [one], one, other)
            elif bool(other) == (self._mode == "keepKeyMatches"):
                turn.pass_on([one])


def _key(one: Traced, name: str) -> str | None:
    value = get_field(one.item["json"], name)
    return None if is_nullish(value) or isinstance(value, dict | list) else to_text(value)


def _give_joined(turn: Turn, parents: Iterable[Traced], *row: Traced | None) -> None:
    items = [one for one in row if one]
    json = {key: value for one in items for key, value in one.item["json"].items()}
    turn.give(json, parents, {name: file for one in items for name, file in one.item.get("binary", {}).items()})
