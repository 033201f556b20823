"""No Operation, which is also what a disabled node does."""

from connector.workflow.run.node_run import Turn
from connector.workflow.steps.base import Step


class NoOp(Step):
    async def run(self, turn: Turn) -> None:
        turn.pass_on(turn.inputs[0])
