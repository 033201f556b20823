import asyncio

import pytest

from connector.core.jobs import Job
from connector.errors import ConnectorError

PATIENT = {"pollInterval": 600_000, "artifactWait": 600_000}
"""With these a call ends only if the events lead it to its answer."""


class Hub:
    """Calls the node with one broker."""

    def __init__(self, executor, address):
        self.executor = executor
        self._address = address

    def job(self, operation, **parameters):
        resource, operation = operation.split(".")
        given = {"brokerUrl": self._address, "timeout": 60_000, "retryDelay": 20} | parameters
        return Job("agentHub", given | {"resource": resource, "operation": operation})

    async def all(self, operation, **parameters):
        return [item["json"] for item in await self.executor.run(self.job(operation, **parameters))]

    async def one(self, operation, **parameters):
        (only,) = await self.all(operation, **parameters)
        return only

    async def send(self, task_type, message="hello", **parameters):
        return await self.one("message.send", taskType=task_type, message=message, **PATIENT | parameters)


async def error_of(call):
    with pytest.raises(ConnectorError) as caught:
        await call
    return caught.value


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)
