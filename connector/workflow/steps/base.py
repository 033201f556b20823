"""The seam between the runner and a kind of node."""

from abc import ABC, abstractmethod
from typing import ClassVar

from connector.errors import ConnectorError, cause_of
from connector.workflow.load.form import Form
from connector.workflow.run.history import Outputs, Traced
from connector.workflow.run.node_run import Current, Turn


class Step(ABC):
    """One node, for one run of its workflow. The constructor reads the form, and reports there what is wrong."""

    versions: ClassVar[tuple[float, ...]] = (1,)
    calls_out: ClassVar[bool] = False
    """It reaches another system, so it decides for itself what Retry On Fail may repeat."""
    inputs = 1
    outputs = 1

    def __init__(self, form: Form) -> None:
        self.version = form.node.version

    @abstractmethod
    async def run(self, turn: Turn) -> None:
        """The turn has at least one input item."""

    def can_run(self, inputs: Outputs) -> bool:
        return True

    def result(self, runs: list[Outputs]) -> list[Traced]:
        """The workflow's items, when this node is its last."""
        return [one for outputs in runs for output in outputs for one in output]


class EachItem(Step):
    """A step for which one item's failure need not be another's."""

    async def run(self, turn: Turn) -> None:
        async for current in turn.each():
            try:
                await self.run_item(current)
            except ConnectorError as error:
                if not turn.continues or stops_the_run(error):
                    raise current.blame(error) from None
                self.give_failure(current, error)

    @abstractmethod
    async def run_item(self, current: Current) -> None: ...

    def give_failure(self, current: Current, error: ConnectorError) -> None:
        current.give({"error": cause_of(error)})


def stops_the_run(error: ConnectorError) -> bool:
    """Our own limits are not the workflow's failures: to go on would give items that n8n would not."""
    return error.code in ("too_large", "unsupported")
