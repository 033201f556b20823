"""Loop Over Items (Split in Batches)."""

from collections import deque

from connector.expressions.values import is_truthy
from connector.workflow.load.form import Form
from connector.workflow.run.history import Outputs, Traced
from connector.workflow.run.node_run import Turn
from connector.workflow.steps.base import Step


class SplitInBatches(Step):
    versions = (1, 2, 3)

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        self.outputs = 1 if self.version == 1 else 2
        self._loop_output = int(self.version == 3)
        self._size = form.value("batchSize", 1 if self.version == 3 else 10)
        self._reset = form.group("options").value("reset", False)
        self._left: deque[Traced] | None = None
        self._returned: list[Traced] = []
        self._index = self._batches = 0

    async def run(self, turn: Turn) -> None:
        size = int(await turn.at(0).number(self._size, least=1))
        if self._left is None or is_truthy(await turn.at(0).value(self._reset)):
            self._left, self._returned = deque(turn.input), []
            self._index, self._batches = 0, -(-len(turn.input) // size)
        else:
            self._returned += turn.input
            self._index += 1
        batch = [self._left.popleft() for _ in range(min(size, len(self._left)))]
        if batch:
            turn.pass_on(batch, self._loop_output)
        elif self.version > 1:
            turn.pass_on(self._returned, 1 - self._loop_output)
        turn.history.contexts[turn.node.name] = {
            "currentRunIndex": self._index,
            "maxRunIndex": self._batches,
            "noItemsLeft": not self._left,
            "done": not batch,
        }

    def result(self, runs: list[Outputs]) -> list[Traced]:
        """What came back from the loop, without the batches that went into it."""
        return super().result(runs[-1:])
