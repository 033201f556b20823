"""The operations that read or cancel tasks."""

from typing import Any

from connector.a2a.answer.assembly import Assembly
from connector.errors import ConnectorError, copy_error
from connector.items import Item
from connector.net.faults import Fault
from connector.nodes.agenthub import schema, wire
from connector.nodes.agenthub.broker import status_of
from connector.nodes.agenthub.call import BrokerCall
from connector.nodes.base import Read


class _TaskRead(BrokerCall, Read):
    def item(self, task: Any) -> Item:
        assembly = Assembly(self.options["textSource"])
        assembly.apply(wire.as_task(task))
        return self.answer(assembly, task)

    async def fetch(self) -> Any:
        return await self.retry.read(lambda: self.broker.task(self.parameters["taskId"]))

    def explain(self, error: ConnectorError) -> ConnectorError:
        return copy_error(error, task_id=self.parameters.get("taskId"))


class Get(_TaskRead):
    """Fetches one task."""

    async def follow(self) -> list[Item]:
        return [self.item(await self.fetch())]


class Cancel(_TaskRead):
    """Cancels one task. It is safe to repeat."""

    async def follow(self) -> list[Item]:
        try:
            task = await self.retry.read(lambda: self.broker.task(self.parameters["taskId"], schema.CANCEL_TASK))
        except Fault as fault:
            if status_of(fault) != "FAILED_PRECONDITION":
                raise
            task = await self.fetch()
            if (state := wire.as_task(task).status.state) != "canceled":  # which an earlier try may have done
                cause = f"The task is already {state}, and cannot be canceled"
                raise ConnectorError("remote_error", cause, "task.get gives its outcome.", state=state) from None
        return [self.item(task)]


class GetMany(_TaskRead):
    """Lists tasks, the most recently changed first."""

    async def follow(self) -> list[Item]:
        """The broker lists its tasks all at once, in no order, so they are sorted for `limit` to mean something."""
        state = self.parameters["state"]
        wanted = schema.LIST_TASKS.request(
            context_id=self.parameters["sessionId"], states=[wire.state_name(state)] if state else []
        )
        listed = await self.retry.read(lambda: self.broker.request(schema.LIST_TASKS, wanted))
        tasks = sorted(listed.tasks, key=_last_change, reverse=True)[: self.parameters.get("limit")]
        self.context.network.limits.check_item_count(len(tasks))
        return list(map(self.item, tasks))


def _last_change(task: Any) -> tuple[int, int, str]:
    return task.status.timestamp.seconds, task.status.timestamp.nanos, task.id
