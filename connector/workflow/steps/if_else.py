"""If, and Filter, which is an If without the second output."""

from connector.errors import ConnectorError
from connector.workflow.load.form import Form
from connector.workflow.run.node_run import Current
from connector.workflow.steps.base import EachItem
from connector.workflow.steps.shared.conditions import read_conditions
from connector.workflow.steps.shared.conditions_v1 import read_first_conditions


class If(EachItem):
    versions = (1, 2, 2.1, 2.2, 2.3)
    outputs = 2

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        if self.version == 1:
            self._conditions = read_first_conditions(form.group("conditions"), self._needs_all(form))
        else:
            ignore_copied_options(form)
            self._conditions = read_conditions(form.group("conditions"))

    def _needs_all(self, form: Form) -> bool:
        return form.choice("combineOperation", "all", "any") == "all"

    async def run_item(self, current: Current) -> None:
        if await self._conditions.holds(current):
            current.pass_on()
        else:
            self._reject(current)

    def give_failure(self, current: Current, error: ConnectorError) -> None:
        if self.version == 1:
            raise error
        self._reject(current)

    def _reject(self, current: Current) -> None:
        current.pass_on(1)


class Filter(If):
    outputs = 1

    def _needs_all(self, form: Form) -> bool:
        return form.choice("combineConditions", "AND", "OR") == "AND"

    def _reject(self, current: Current) -> None:
        """The item is dropped."""


def ignore_copied_options(form: Form) -> Form:
    """Gives the node's options, of which these two act through their copy in each condition."""
    form.ignore("looseTypeValidation")
    options = form.group("options")
    options.ignore("ignoreCase", "looseTypeValidation")
    return options
