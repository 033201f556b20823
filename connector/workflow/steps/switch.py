"""Switch."""

from typing import NamedTuple

from connector.errors import ConnectorError, cause_of, invalid
from connector.workflow.load.form import Form
from connector.workflow.run.node_run import Current
from connector.workflow.steps.base import EachItem
from connector.workflow.steps.if_else import ignore_copied_options
from connector.workflow.steps.shared.conditions import Condition, read_conditions
from connector.workflow.steps.shared.conditions_v1 import DEFAULTS, Comparison

_MOST_OUTPUTS = 1000


class _Rule(NamedTuple):
    condition: Condition
    output: int


class Switch(EachItem):
    versions = (1, 2, 3, 3.1, 3.2, 3.3, 3.4)

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        form.ignore("rules", "options", "output", "numberOutputs", "looseTypeValidation")
        self._rules: list[_Rule] = []
        self._fallback: int | None = None
        self._all_matching = False
        self._computed = None
        if form.choice("mode", "rules", "expression") == "expression":
            form.ignore("dataType", "value1", "fallbackOutput")
            self._computed = form.value("output", 0)
            self.outputs = min(form.fixed("outputsAmount" if self.version == 2 else "numberOutputs", 4), _MOST_OUTPUTS)
        elif self.version < 3:
            self._read_first_rules(form)
        else:
            self._read_rules(form)
        chosen = [rule.output for rule in self._rules] + [self._fallback or 0]
        if not all(0 <= output < self.outputs for output in chosen):
            form.invalid("", f"names an output that is not among its {self.outputs}")

    def _read_rules(self, form: Form) -> None:
        for output, row in enumerate(form.group("rules").rows("values")):
            row.ignore("renameOutput", "outputKey")
            self._rules.append(_Rule(read_conditions(row.group("conditions")), output))
        options = ignore_copied_options(form)
        options.ignore("renameFallbackOutput")
        self._all_matching = options.flag("allMatchingOutputs")
        fallback = options.fixed("fallbackOutput", None)
        self.outputs = len(self._rules) + (fallback == "extra")
        if fallback == "extra" or type(fallback) is int:
            self._fallback = len(self._rules) if fallback == "extra" else fallback
        elif fallback not in (None, "none"):
            options.invalid("fallbackOutput", "must be none, extra or the number of an output")

    def _read_first_rules(self, form: Form) -> None:
        kind = form.choice("dataType", *DEFAULTS)
        left = form.value("value1", DEFAULTS[kind][1])
        for position, row in enumerate(form.group("rules").rows("rules")):
            row.ignore("outputKey")
            output = row.fixed("output", 0) if self.version == 1 else position
            self._rules.append(_Rule(Comparison(row, kind, left), output))
        self.outputs = 4 if self.version == 1 else len(self._rules)
        fallback = form.fixed("fallbackOutput", -1)
        self._fallback = None if fallback == -1 else fallback

    async def run_item(self, current: Current) -> None:
        for output in await self._outputs_for(current):
            current.pass_on(output)

    def give_failure(self, current: Current, error: ConnectorError) -> None:
        current.turn.give({"error": cause_of(error)}, [])

    async def _outputs_for(self, current: Current) -> list[int]:
        if self._computed:
            output = await current.number(self._computed)
            if output not in range(self.outputs):
                raise invalid("output", f"is {output}, but the outputs are 0 to {self.outputs - 1}")
            return [int(output)]
        outputs = []
        for condition, output in self._rules:
            if await condition.holds(current):
                outputs.append(output)
                if not self._all_matching:
                    break
        return outputs or ([] if self._fallback is None else [self._fallback])
