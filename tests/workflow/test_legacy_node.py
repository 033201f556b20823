"""Workflows saved with the legacy node, `n8n-nodes-a2a`."""

import json
from asyncio import to_thread

import pytest

from tests.n8n.building import node
from tests.support.agents import shared_agent, unique
from tests.support.bank import running_bank
from tests.support.fake_agent import Error
from tests.workflow.building import CONTINUE, core, in_a_row, values

CREDENTIALS = {"credentials": {"a2aApi": {"id": "1", "name": "A2A API"}}}


def legacy_node(name, kind="n8n-nodes-a2a", settings=None, **parameters):
    return node(name, kind, 1, parameters, **CREDENTIALS | (settings or {}))


def call(name, url, **parameters):
    return legacy_node(name, resource="agent", agentUrl=url, **parameters)


@pytest.mark.parametrize(("sdk", "completed"), [("python-0.1", "completed"), ("python-1.0", "TASK_STATE_COMPLETED")])
async def test_it_runs_against_a_real_agent(connector, sdk, completed):
    agent, first, second = await to_thread(shared_agent, sdk), unique("hello"), unique("again")
    options = {"role": "user", "timeout": 60000, "includeMetadata": True}
    options["headers"] = {"parameter": [{"name": "X-Team", "value": "a"}, {"name": "", "value": "b"}]}
    copied = [{"name": "name", "value": "={{ $('Card').item.json.name }}"}]
    flow = in_a_row(
        call("Card", agent.url, operation="getAgentCard"),
        call("Send", agent.url, message=first, sessionId="s-1", taskId=unique("made-up"), additionalOptions=options),
        call("Stream", agent.url, operation="sendSubscribe", message=second, taskId=unique("made-up")),
        call("Fails", agent.url, message="fail"),
        core("set", "Combine", 1, keepOnlySet=True, values={"string": copied}),
    )
    result = await connector.run_workflow(flow)
    [sent], [streamed], [failed] = (values(result["nodes"][name]) for name in ("Send", "Stream", "Fails"))

    assert values(result["items"]) == [{"name": "Test agent"}]
    assert sent.keys() == {"jsonrpc", "id", "result"}
    task = sent["result"].get("task", sent["result"])
    assert (task["status"]["state"], task["artifacts"][0]["parts"][0]["text"]) == (completed, first)
    assert second in json.dumps(streamed["events"])
    assert "The agent gave up." in json.dumps(failed["result"])
    assert (agent.runs(first), agent.runs(second)) == (1, 1)


@pytest.mark.parametrize("kind", ["n8n-nodes-a2a", "n8n-nodes-a2a.a2a", "n8n-nodes-base.a2a"])
async def test_an_agents_error_is_an_ordinary_item_and_no_credential_is_sent(connector, start, kind):
    agent = (await start("0.1")).on("send", Error(-32603, "Broken"))
    flow = in_a_row(call("Send", agent.url, kind=kind, message="hi"))
    given = {"A2A API": {"apiKey": "bank-key", "apiSecret": "bank-secret", "baseUrl": agent.url}}
    [reply] = values((await connector.run_workflow(flow, credentials=given))["items"])

    assert (reply["error"], len(agent.messages)) == ({"code": -32603, "message": "Broken"}, 1)
    assert "bank-" not in repr(agent.seen)
    assert not agent.messages[0].get("acceptedOutputModes")


async def test_with_continue_on_fail_an_error_is_its_message(connector, dead_url):
    away = call("Send", dead_url, message="hi", additionalOptions={"maxRetries": 0}, settings={"continueOnFail": True})
    [item] = values((await connector.run_workflow(in_a_row(away)))["items"])
    assert item["error"].startswith("Could not connect")


PAY = {"amount": 10.5, "fromAccountId": "acc-1", "toAccountId": "acc-2"}


async def test_a_transfer_is_the_default(connector):
    flow = in_a_row(
        legacy_node("Pay", **PAY), legacy_node("Look", operation="get", transferId="={{ $json.transfer_id }}")
    )
    async with running_bank() as bank:
        result = await connector.run_workflow(flow, credentials={"A2A API": bank.credential})
    assert (values(result["items"])[0]["currency"], bank.balances["acc-2"]) == ("USD", 10.5)


async def test_retry_on_fail_does_not_repeat_a_transfer_whose_reply_was_lost(connector):
    flow = in_a_row(legacy_node("Pay", settings=CONTINUE | {"retryOnFail": True, "waitBetweenTries": 1}, **PAY))
    async with running_bank() as bank:
        bank.faults = ["lose"]
        result = await connector.run_workflow(flow, credentials={"A2A API": bank.credential})
    assert ("may have arrived" in values(result["items"])[0]["error"], bank.balances["acc-2"]) == (True, 10.5)


async def test_a_transfer_needs_an_explicit_base_url(failure):
    given = {"A2A API": {"apiKey": "bank-key", "apiSecret": "bank-secret"}}
    assert "baseUrl: is required" in (await failure(in_a_row(legacy_node("Pay", **PAY)), credentials=given)).message
