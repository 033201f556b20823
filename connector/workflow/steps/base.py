"""The base classes of steps. A step implements one n8n node type."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, ClassVar, TypeVar

from connector.core.jobs import Outcome
from connector.errors import ConnectorError, cause_of, error_json
from connector.workflow.load.parameters import ParameterReader
from connector.workflow.run.history import Outputs, TracedItem
from connector.workflow.run.node_run import CurrentItem, NodeRun

T = TypeVar("T")


class Step(ABC):
    """Runs one node during one workflow run. Its constructor reads the parameters and reports their problems."""

    versions: ClassVar[tuple[float, ...]] = (1,)
    inputs = 1
    outputs = 1

    def __init__(self, params: ParameterReader) -> None: ...  # noqa: B027

    @abstractmethod
    async def run(self, node_run: NodeRun) -> None:
        """Adds the output for `node_run`, which has at least one input item."""

    def can_run(self, inputs: Outputs) -> bool:
        return True

    def result(self, runs: list[Outputs]) -> list[TracedItem]:
        """The workflow's items, when this node is its last."""
        return [one for outputs in runs for output in outputs for one in output]


class EachItem(Step):
    """A step that handles its items one by one, so that On Error can continue after a failed item."""

    async def run(self, node_run: NodeRun) -> None:
        async for current in node_run.each_item():
            try:
                await self.run_item(current)
            except ConnectorError as error:
                if not node_run.continue_on_fail or is_fatal(error):
                    raise current.with_item_index(error) from None
                self.handle_error(current, error)

    @abstractmethod
    async def run_item(self, current: CurrentItem) -> None: ...

    def handle_error(self, current: CurrentItem, error: ConnectorError) -> None:
        current.add_output({"error": cause_of(error)})


class RequestStep(Step):
    """A step that sends a request for each item. It applies Retry On Fail itself, so that nothing is sent twice."""

    async def prepare_all(
        self, node_run: NodeRun, prepare: Callable[[CurrentItem], Awaitable[T]], size_of: Callable[[T], int]
    ) -> list[T | ConnectorError]:
        """Evaluates the request of every item, once for all tries and before the first one is sent."""
        requests: list[T | ConnectorError] = []
        async for current in node_run.each_item():
            try:
                requests.append(request := await prepare(current))
            except ConnectorError as error:
                if not node_run.continue_on_fail or error.code == "unsupported":
                    raise current.with_item_index(error) from None
                requests.append(error)
            else:
                node_run.history.count_bytes(size_of(request))
        return requests

    def add_outcomes(self, node_run: NodeRun, outcomes: Sequence[Outcome | None]) -> None:
        """Adds each item's outcome to the output. An error that stops the run is raised after all are added."""
        errors = []
        for current, outcome in ((node_run.item_at(index), one) for index, one in enumerate(outcomes) if one):
            for item in outcome.items:
                current.add_output(item["json"], item.get("binary"))
            if outcome.error and node_run.continue_on_fail:
                current.add_output({"error": self.failure_json(outcome.error)})
            elif outcome.error:
                errors.append(current.with_item_index(outcome.error))
        if errors:
            raise errors[0]

    def failure_json(self, error: ConnectorError) -> Any:
        return error_json(error)


def is_fatal(error: ConnectorError) -> bool:
    """Whether the error is a limit of this runner. On Error does not apply, since n8n would not have failed."""
    return error.code in ("too_large", "unsupported")
