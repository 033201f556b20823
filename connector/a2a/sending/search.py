"""Looks for the task of a message whose reply was lost."""

import asyncio
from contextlib import suppress

from connector.a2a.agent import Agent
from connector.a2a.model import Json, Task
from connector.a2a.sending.message import Outgoing
from connector.a2a.wire.errors import says_unsupported
from connector.a2a.wire.reading import objects, read_task
from connector.errors import ConnectorError

_REQUEST_SECONDS = 5
_HISTORY = 100


async def search(agent: Agent, outgoing: Outgoing, pauses: tuple[float, ...]) -> Task | None:
    """The task that the message reached. It asks after each pause, since an agent's store may lag."""
    dialect = agent.endpoint.dialect
    task_id, context_id = outgoing.task_id(dialect), outgoing.context_id(dialect)
    if not task_id and "list" not in dialect.methods:
        return None
    for pause in pauses:
        await asyncio.sleep(pause)
        try:
            for task in await _possible_tasks(agent, task_id, context_id):
                if outgoing.has_reached(task, dialect):
                    task.task_id = task.task_id or task_id
                    return task
        except ConnectorError as error:
            if says_unsupported(error):
                return None
    return None


async def answered_task(
    agent: Agent, outgoing: Outgoing, task_id: str, context_id: str | None
) -> tuple[Task, Json] | None:
    """The task and its response, if it has the message's answer although its stream ended with an error."""
    with suppress(ConnectorError, TimeoutError):
        async with asyncio.timeout(_REQUEST_SECONDS):
            task, response = await agent.fetch(task_id, outgoing.options.history_length, context_id)
        return (task, response) if outgoing.is_answered_by(task) else None
    return None


async def _possible_tasks(agent: Agent, task_id: str | None, context_id: str | None) -> list[Task]:
    endpoint = agent.endpoint
    with suppress(TimeoutError):
        async with asyncio.timeout(_REQUEST_SECONDS):
            if task_id:
                response = await agent.exchange.ask(endpoint, endpoint.dialect.task("get", task_id))
                return [agent.task_in(response.get("result"))]
            request = endpoint.dialect.tasks(context_id=context_id, state=None, pageSize=100, historyLength=_HISTORY)
            page = (await agent.exchange.ask(endpoint, request)).get("result")
            return list(map(read_task, objects(page.get("tasks") if type(page) is dict else page)))
    return []
