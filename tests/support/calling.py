"""Fixtures for calling fake agents through the public API."""

import asyncio
import socket
from contextlib import AsyncExitStack

import pytest

from connector import Connector, ConnectorError
from tests.support.fake_agent import FakeAgent

_FOLLOWING = ("send", "sendSubscribe", "wait", "subscribe")


class Caller:
    """`agent` is a fake or a URL. Keywords are the node's parameters and options."""

    def __init__(self, connector):
        self.connector = connector

    async def items(self, agent, operation="send", *, credential=None, given=None, **parameters):
        resource, _, operation = operation.rpartition(".")
        usual = {"resource": resource or "agent", "operation": operation, "agentUrl": getattr(agent, "url", agent)}
        usual |= {"retryDelay": 1, "timeout": 60_000} | ({"pollInterval": 10} if operation in _FOLLOWING else {})
        if operation.startswith("send") and "customJsonMessage" not in parameters:
            usual["message"] = "hi"
        return await self.connector.execute("a2a", usual | parameters, given, credential=credential)

    async def __call__(self, agent, operation="send", **parameters):
        (item,) = await self.items(agent, operation, **parameters)
        return item["json"]

    async def events(self, agent, operation="sendSubscribe", **parameters):
        return [item["json"] for item in await self.items(agent, operation, streamProcessing="all", **parameters)]

    async def error(self, agent, operation="send", **parameters):
        with pytest.raises(ConnectorError) as raised:
            await self.items(agent, operation, **parameters)
        return raised.value


@pytest.fixture
async def call():
    async with Connector() as connector:
        yield Caller(connector)


@pytest.fixture
async def start():
    """Starts a FakeAgent with the given arguments."""
    async with AsyncExitStack() as stack:
        yield lambda *arguments, **keywords: stack.enter_async_context(FakeAgent(*arguments, **keywords).running())


@pytest.fixture
async def agent(start):
    return await start()


@pytest.fixture
def dead_url():
    """A port that is held, so that nothing else takes it, and not listened on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.005)
