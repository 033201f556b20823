"""The nodes that pass items on unchanged, loop, wait or stop the run."""

import asyncio
import time
from collections import deque

from connector.errors import ConnectorError, invalid
from connector.expressions.values import is_truthy
from connector.workflow.load.parameters import ParameterReader
from connector.workflow.run.history import Outputs, TracedItem
from connector.workflow.run.node_run import CurrentItem, NodeRun
from connector.workflow.steps.base import Step
from connector.workflow.steps.shared.casts import as_object, as_string
from connector.workflow.steps.shared.conditions import milliseconds

_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}
_STOP_HINT = "The workflow itself raised this error."


class NoOp(Step):
    """No Operation: passes its input on. A disabled node does the same."""

    async def run(self, node_run: NodeRun) -> None:
        node_run.forward(node_run.inputs[0])


class RespondToWebhook(NoOp):
    """Respond to Webhook: only passes its input on, since no request waits for a response."""

    versions = (1, 1.1, 1.2, 1.3, 1.4, 1.5)

    def __init__(self, params: ParameterReader) -> None:
        params.ignore("respondWith", "responseBody", "redirectURL", "payload", "responseDataSource", "inputFieldName")
        params.ignore("options")
        has_second_output = params.flag("enableResponseOutput") or params.version == 1.3
        if has_second_output and any(link.output == 1 for link in params.node.outgoing):
            params.unsupported("", "its Response output is not supported")


class SplitInBatches(Step):
    """Loop Over Items: sends its input into a loop, one batch at a time."""

    versions = (1, 2, 3)

    def __init__(self, params: ParameterReader) -> None:
        self.outputs = 1 if params.version == 1 else 2
        self._loop_output = int(params.version == 3)
        self._size = params.value("batchSize", 1 if params.version == 3 else 10)
        self._reset = params.group("options").value("reset", False)
        self._left: deque[TracedItem] | None = None
        self._returned: list[TracedItem] = []
        self._index = self._batches = 0

    async def run(self, node_run: NodeRun) -> None:
        size = int(await node_run.item_at(0).number(self._size, least=1))
        if self._left is None or is_truthy(await node_run.item_at(0).value(self._reset)):
            self._left, self._returned = deque(node_run.input), []
            self._index, self._batches = 0, -(-len(node_run.input) // size)
        else:
            self._returned += node_run.input
            self._index += 1
        batch = [self._left.popleft() for _ in range(min(size, len(self._left)))]
        if batch:
            node_run.forward(batch, self._loop_output)
        elif node_run.node.version > 1:
            node_run.forward(self._returned, 1 - self._loop_output)
        node_run.history.contexts[node_run.node.name] = {
            "currentRunIndex": self._index,
            "maxRunIndex": self._batches,
            "noItemsLeft": not self._left,
            "done": not batch,
        }

    def result(self, runs: list[Outputs]) -> list[TracedItem]:
        """The items that came back from the loop, without the batches that went into it."""
        return super().result(runs[-1:])


class Wait(Step):
    """Wait: pauses for an interval or until a time. Only n8n can wait for a webhook or a form."""

    versions = (1, 1.1)

    def __init__(self, params: ParameterReader) -> None:
        params.ignore("amount", "unit", "dateTime", "httpMethod", "responseMode", "responseCode")
        params.ignore("incomingAuthentication", "limitWaitTime", "options")
        self._until = params.choice("resume", "timeInterval", "specificTime") == "specificTime"
        amount, unit = (1, "hours") if params.version == 1 else (5, "seconds")
        self._time = params.required("dateTime") if self._until else params.value("amount", amount)
        self._unit = params.choice("unit", unit, *_SECONDS)
        if self._until:
            params.require_engine("dateTime")

    async def run(self, node_run: NodeRun) -> None:
        seconds = max(0, await self._seconds(node_run.item_at(0)))
        node_run.history.count_waiting(seconds)
        await asyncio.sleep(seconds)
        node_run.forward(node_run.input)

    async def _seconds(self, current: CurrentItem) -> float:
        if self._until:
            return await milliseconds(current, await current.value(self._time), self._time.path) / 1000 - time.time()
        return await current.number(self._time) * _SECONDS[self._unit]


class StopAndError(Step):
    """Stop and Error: ends the run with the workflow's own error."""

    def __init__(self, params: ParameterReader) -> None:
        params.ignore("errorMessage", "errorObject")
        self._kind = params.choice("errorType", "errorMessage", "errorObject")
        self._error = params.required(self._kind)

    async def run(self, node_run: NodeRun) -> None:
        if self._kind == "errorMessage":
            raise ConnectorError("workflow_failed", await node_run.item_at(0).text(self._error), _STOP_HINT)
        try:
            error = as_object(await node_run.item_at(0).value(self._error))
        except ValueError:
            raise invalid(self._error.path, "is not a JSON object") from None
        message = error.get("message") or error.get("description") or error.get("error") or error
        raise ConnectorError("workflow_failed", as_string(message), _STOP_HINT, details=error)
