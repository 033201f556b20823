"""The real pairs of an SDK and a binding, and how a test calls one."""

import asyncio
from dataclasses import dataclass

import pytest

from connector import Connector, ConnectorError
from tests.support.agents import SDKS, Agent, unique

NAMES = [f"{sdk}/{binding}" for sdk, spec in SDKS.items() for binding in spec.bindings]
POLL_MS = 50


def params(*words):
    """The pairs whose name holds any of the words, or all of them."""
    return [pytest.param(name, marks=marks(name)) for name in NAMES if not words or any(word in name for word in words)]


def marks(name):
    marker = SDKS[name.partition("/")[0]].marker
    return [getattr(pytest.mark, marker)] if marker else []


def only(*words):
    """Runs a test on some pairs. A sibling test says what happens on the rest."""
    return pytest.mark.parametrize("pair", params(*words), indirect=True)


@dataclass
class Pair:
    name: str
    version: str
    binding: str
    agent: Agent
    connector: Connector

    def among(self, *words):
        return any(word in self.name for word in words)

    async def items(self, operation, items=None, **parameters):
        resource, _, operation = operation.rpartition(".")
        chosen = {"resource": resource or "agent", "operation": operation, "agentUrl": self.agent.url}
        return await self.connector.execute("a2a", chosen | {"binding": self.binding} | parameters, items)

    async def call(self, operation, **parameters):
        [item] = await self.items(operation, **parameters)
        return item["json"]

    async def error(self, operation, **parameters):
        with pytest.raises(ConnectorError) as raised:
            await self.items(operation, **parameters)
        return raised.value

    async def send(self, text, **parameters):
        return await self.call("send", message=text, **parameters)

    def stream(self, text, **options):
        return self.connector.stream(self.agent.url, text, binding=self.binding, **options)

    async def state_becomes(self, task_id, state):
        async with asyncio.timeout(60):
            while (await self.call("task.get", taskId=task_id))["state"] != state:
                await asyncio.sleep(POLL_MS / 1000)


async def first_task_id(events):
    async for event in events:
        if event.task_id:
            return event.task_id
    raise AssertionError("The stream named no task.")


def shown(events):
    """What a screen holds after following the events' `delta` and `reset`."""
    text = ""
    for event in events:
        text = ("" if event["reset"] else text) + event["delta"]
    return text


def counting(count, pause=0):
    """A message that streams `count` chunks, and its whole answer."""
    return unique(f"stream {count} {pause}"), "".join(f"{index} " for index in range(count))
