"""The nodes that choose an output for each item."""

from connector.errors import ConnectorError, cause_of, invalid
from connector.workflow.load.parameters import ParameterReader
from connector.workflow.run.node_run import CurrentItem
from connector.workflow.steps.base import EachItem
from connector.workflow.steps.shared.conditions import (
    V1_DEFAULTS,
    ComparisonV1,
    Condition,
    read_conditions,
    read_conditions_v1,
)

_MAX_OUTPUTS = 1000


class If(EachItem):
    """If: sends each item to the true or the false output."""

    versions = (1, 2, 2.1, 2.2, 2.3)
    outputs = 2
    v1_combinator = ("combineOperation", "all", "any")
    """The parameter that combines the conditions in version 1, and its values for "and" and "or"."""

    def __init__(self, params: ParameterReader) -> None:
        if params.version == 1:
            need_all = params.choice(*self.v1_combinator) == self.v1_combinator[1]
            self._conditions = read_conditions_v1(params.group("conditions"), need_all)
        else:
            _ignore_copied_options(params)
            self._conditions = read_conditions(params.group("conditions"))

    async def run_item(self, current: CurrentItem) -> None:
        if await self._conditions.is_true(current):
            current.forward()
        elif self.outputs == 2:
            current.forward(1)

    def handle_error(self, current: CurrentItem, error: ConnectorError) -> None:
        if current.node_run.node.version == 1:
            raise error
        if self.outputs == 2:
            current.forward(1)


class Filter(If):
    """Filter: an If that has no false output, and so drops those items."""

    outputs = 1
    v1_combinator = ("combineConditions", "AND", "OR")


def _ignore_copied_options(params: ParameterReader) -> ParameterReader:
    """Returns the node's options. The ignored ones take effect through their copy in each condition."""
    params.ignore("looseTypeValidation")
    options = params.group("options")
    options.ignore("ignoreCase", "looseTypeValidation")
    return options


class Switch(EachItem):
    """Switch: sends each item to the outputs whose rules match, or to the one that an expression names."""

    versions = (1, 2, 3, 3.1, 3.2, 3.3, 3.4)

    def __init__(self, params: ParameterReader) -> None:
        params.ignore("rules", "options", "output", "numberOutputs", "looseTypeValidation")
        self._rules: list[tuple[Condition, int]] = []  # each with its output
        self._fallback: int | None = None
        self._all_matching = False
        self._computed = None
        if params.choice("mode", "rules", "expression") == "expression":
            params.ignore("dataType", "value1", "fallbackOutput")
            self._computed = params.value("output", 0)
            count = params.constant("outputsAmount" if params.version == 2 else "numberOutputs", 4)
            self.outputs = min(count, _MAX_OUTPUTS)
        elif params.version < 3:
            self._read_rules_v1(params)
        else:
            self._read_rules(params)
        chosen = [output for _, output in self._rules] + [self._fallback or 0]
        if not all(0 <= output < self.outputs for output in chosen):
            params.invalid("", f"names an output that is not among its {self.outputs}")

    def _read_rules(self, params: ParameterReader) -> None:
        for output, row in enumerate(params.group("rules").rows("values")):
            row.ignore("renameOutput", "outputKey")
            self._rules.append((read_conditions(row.group("conditions")), output))
        options = _ignore_copied_options(params)
        options.ignore("renameFallbackOutput")
        self._all_matching = options.flag("allMatchingOutputs")
        fallback = options.constant("fallbackOutput", None)
        self.outputs = len(self._rules) + (fallback == "extra")
        if fallback == "extra" or type(fallback) is int:
            self._fallback = len(self._rules) if fallback == "extra" else fallback
        elif fallback not in (None, "none"):
            options.invalid("fallbackOutput", "must be none, extra or the number of an output")

    def _read_rules_v1(self, params: ParameterReader) -> None:
        kind = params.choice("dataType", *V1_DEFAULTS)
        left = params.value("value1", V1_DEFAULTS[kind][1])
        for position, row in enumerate(params.group("rules").rows("rules")):
            row.ignore("outputKey")
            output = row.constant("output", 0) if params.version == 1 else position
            self._rules.append((ComparisonV1(row, kind, left), output))
        self.outputs = 4 if params.version == 1 else len(self._rules)
        fallback = params.constant("fallbackOutput", -1)
        self._fallback = None if fallback == -1 else fallback

    async def run_item(self, current: CurrentItem) -> None:
        for output in await self._outputs_for(current):
            current.forward(output)

    def handle_error(self, current: CurrentItem, error: ConnectorError) -> None:
        current.node_run.add_output({"error": cause_of(error)}, [])

    async def _outputs_for(self, current: CurrentItem) -> list[int]:
        if self._computed:
            output = await current.number(self._computed)
            if output not in range(self.outputs):
                raise invalid("output", f"is {output}, but the outputs are 0 to {self.outputs - 1}")
            return [int(output)]
        outputs = []
        for condition, output in self._rules:
            if await condition.is_true(current):
                outputs.append(output)
                if not self._all_matching:
                    break
        return outputs or ([] if self._fallback is None else [self._fallback])
