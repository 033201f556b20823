"""Merge. The runner gathers its inputs, some of which may be empty."""

from itertools import product, zip_longest

from connector.workflow.load.form import Form
from connector.workflow.run.history import Outputs
from connector.workflow.run.node_run import Turn
from connector.workflow.steps.base import Step
from connector.workflow.steps.merge_by_fields import ByFields
from connector.workflow.steps.shared.clashes import Clashes

_MOST_INPUTS = 10
_SECOND_VERSION = {
    "mergeByFields": "combineByFields",
    "mergeByPosition": "combineByPosition",
    "multiplex": "combineAll",
}


class Merge(Step):
    versions = (2, 2.1, 3, 3.1, 3.2)

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        form.ignore("combineBy", "combinationMode", "chooseBranchMode", "output", "useDataOfInput", "numberInputs")
        form.ignore("advanced", "fieldsToMatchString", "mergeByFields", "joinMode", "outputDataFrom", "options")
        self._mode = self._read_mode(form)
        self.inputs = 2 if self._mode in ("combineByFields", "combineAll") else form.fixed("numberInputs", 2)
        if not 2 <= self.inputs <= _MOST_INPUTS:
            form.invalid("numberInputs", f"must be from 2 to {_MOST_INPUTS}")
            self.inputs = 2
        if self._mode == "chooseBranch":
            self._chosen = self._read_chosen(form)
        elif self._mode == "combineByFields":
            self._by_fields = ByFields(form)
        elif self._mode != "append":
            options = form.group("options")
            options.ignore("fuzzyCompare")  # nothing is compared here
            self._clashes = Clashes(options, self.inputs)
            self._unpaired = options.flag("includeUnpaired")

    def _read_mode(self, form: Form) -> str:
        mode = form.choice("mode", "append", "combine", "chooseBranch")
        if mode != "combine":
            return mode
        if self.version < 3:
            return _SECOND_VERSION[form.choice("combinationMode", *_SECOND_VERSION)]
        return form.choice("combineBy", *_SECOND_VERSION.values())

    def _read_chosen(self, form: Form) -> int | None:
        if self.version < 3:
            return {"input1": 0, "input2": 1}.get(form.choice("output", "input1", "input2", "empty"))
        number: int = form.fixed("useDataOfInput", 1)
        if not 1 <= number <= self.inputs:
            form.invalid("useDataOfInput", f"must be from 1 to {self.inputs}")
        return None if form.choice("output", "specifiedInput", "empty") == "empty" else number - 1

    def can_run(self, inputs: Outputs) -> bool:
        return self._mode != "chooseBranch" or all(inputs[:2])

    async def run(self, turn: Turn) -> None:
        everything = [one for items in turn.inputs for one in items]
        lacks_partner = self._mode == "combineByPosition" and self.version < 3 and not all(turn.inputs)
        if self._mode == "append" or lacks_partner:
            turn.pass_on(everything)
        elif self._mode == "chooseBranch" and self._chosen is not None:
            turn.pass_on(turn.inputs[self._chosen])
        elif self._mode == "chooseBranch":
            turn.give({}, everything)
        elif self._mode == "combineByFields":
            await self._by_fields.run(turn)
        else:
            self._combine(turn)

    def _combine(self, turn: Turn) -> None:
        if self._mode == "combineByPosition":
            for row in zip_longest(*turn.inputs):
                if self._unpaired or all(row):
                    # From version 3, n8n keeps the last input's fields under their own names as well.
                    last = row[-1] if self._clashes.suffixes and self.version >= 3 else None
                    self._clashes.give(turn, row, last.item["json"] if last else None)
        elif self._clashes.preferred == 0:  # n8n then takes the second input's items in turn
            for second, first in product(*reversed(turn.inputs)):
                self._clashes.give(turn, (first, second))
        else:
            for pair in product(*turn.inputs):
                self._clashes.give(turn, pair)
