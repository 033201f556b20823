"""A read that is under way when the connector stops."""

import asyncio

import pytest

from connector import ConnectorError
from connector.core.executor import Executor
from connector.core.jobs import Job
from tests.support.calling import until
from tests.support.payloads import TASK_ID, task


async def test_a_wait_that_the_stop_ends_can_be_repeated(agent):
    agent.on("get", task("working"))
    parameters = {"resource": "task", "operation": "wait", "agentUrl": agent.url, "taskId": TASK_ID}
    executor = Executor()
    waiting = asyncio.create_task(executor.run(Job("a2a", parameters, [{"json": {}}])))
    await until(lambda: agent.count("get"))
    await executor.close()
    with pytest.raises(ConnectorError) as raised:
        await waiting
    assert (raised.value.retryable, raised.value.task_id) == (True, TASK_ID)
