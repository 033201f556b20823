"""`execute` with `expressions`, through the library and over HTTP."""

import asyncio
import sys

import pytest

from connector import Connector, ConnectorError
from connector.limits import Limits
from tests.support.fake_agent import FakeAgent
from tests.support.service import EXECUTE, SEND, running_service

ITEMS = [{"json": {"name": "Ada", "tags": ["a", "b"]}}, {"json": {"name": "={{ 1 + 1 }}", "tags": []}}]
MESSAGE = "=Hi {{ $json.name }} ({{ $itemIndex }}): {{ $json.tags.join('+') }}"
ANSWERS = ["Hi Ada (0): a+b", "Hi ={{ 1 + 1 }} (1): "]
ENDLESS = "={{ (() => { while ($json.name === 'Ada'); return 'done'; })() }}"
BOMB = "={{ 'x'.repeat(2 ** 29) }}"


@pytest.fixture
async def agent():
    def echo(params):
        return {"kind": "message", "role": "agent", "messageId": "m", "parts": params["message"]["parts"]}

    async with FakeAgent().on("send", echo).running() as agent:
        yield agent


@pytest.fixture
async def connector():
    async with Connector(limits=Limits(expression_seconds=0.3)) as connector:
        yield connector


def texts(items):
    return [item["json"].get("text") for item in items]


async def test_each_item_gets_its_own_values(connector, agent):
    parameters = {"agentUrl": agent.url, "message": MESSAGE, "data": {"count": "={{ $json.tags.length * 2 }}"}}
    items = await connector.execute("a2a", parameters, ITEMS, expressions=True)
    assert texts(items) == ANSWERS
    assert [item["json"]["data"] for item in items] == [[{"count": 4}], [{"count": 0}]]


async def test_expressions_are_not_evaluated_by_default(connector, agent):
    parameters = {"agentUrl": agent.url, "message": MESSAGE}
    assert texts(await connector.execute("a2a", parameters, ITEMS)) == [MESSAGE] * 2
    async with running_service() as service:
        assert (await service.post(SEND, parameters))[1]["text"] == MESSAGE


async def test_a_wrong_expression_names_its_item_and_parameter_and_nothing_is_sent(connector, agent):
    parameters = [{"agentUrl": agent.url, "message": message} for message in ("hi", "={{ $json.name.toNumber() }}")]
    with pytest.raises(ConnectorError, match=r"^Item 1: message: .* is not a number"):
        await connector.execute("a2a", parameters, ITEMS, expressions=True)
    assert agent.messages == []


async def test_a_large_batch_stops_at_its_first_endless_loop(connector, agent):
    with pytest.raises(ConnectorError, match=r"^Item 0: message: was stopped at the time limit"):
        async with asyncio.timeout(60):
            await connector.execute("a2a", {"agentUrl": agent.url, "message": ENDLESS}, ITEMS * 2500, expressions=True)


async def test_with_continue_on_fail_an_endless_loop_fails_only_its_item(connector, agent):
    parameters = {"agentUrl": agent.url, "message": ENDLESS}
    items = await connector.execute("a2a", parameters, ITEMS, expressions=True, continue_on_fail=True)
    assert "time limit" in items[0]["json"]["error"]["message"]
    assert texts(items) == [None, "done"]


async def test_over_http_runaway_code_is_a_400_and_other_calls_are_answered(agent):
    async with running_service() as service:

        def execute(message):
            parameters = {"agentUrl": agent.url, "message": message}
            return service.post(EXECUTE, {"parameters": parameters, "items": ITEMS, "expressions": True})

        endless, bomb, good = await asyncio.gather(execute(ENDLESS), execute(BOMB), execute(MESSAGE))

    assert (endless[0], bomb[0], good[0]) == (400, 400, 200)
    assert "time limit of 1 s" in endless[1]["error"]["message"]
    assert "memory at the limit of 128 MB" in bomb[1]["error"]["message"]
    assert bomb[1]["error"]["details"][0]["path"] == "message"
    assert texts(good[1]["items"]) == ANSWERS


async def test_without_the_extra_plain_paths_work_and_the_rest_names_it(connector, agent, monkeypatch):
    monkeypatch.setitem(sys.modules, "quickjs", None)
    plain = {"agentUrl": agent.url, "message": "={{ $json.name }} has {{ $json.tags.length }}: {{ $json.tags[0] }}"}
    assert texts(await connector.execute("a2a", plain, ITEMS[:1], expressions=True)) == ["Ada has 2: a"]
    with pytest.raises(ConnectorError, match="`javascript` extra") as raised:
        await connector.execute("a2a", plain | {"message": MESSAGE}, ITEMS, expressions=True)
    assert raised.value.code == "unsupported"
