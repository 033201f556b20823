"""Agents on the official SDKs run a message once, whatever error follows it."""

import asyncio

import aiohttp
import pytest
from aiohttp import web

from connector import ConnectorError
from connector.a2a.sending import policy
from tests.executions.support import ended, message, running_gateway, submit
from tests.real.pairs import only
from tests.support.agents import shared_agent, unique
from tests.support.service import running_service

OWN_ERRORS = ("UnsupportedOperationError", "InvalidRequestError", "InvalidParamsError", "MethodNotFoundError")


@only("python-1.0", "python-0.3")
@pytest.mark.parametrize("mode", ["auto", "blocking", "poll"])
async def test_an_agents_own_error_causes_no_second_run(pair, mode):
    for name in OWN_ERRORS:
        text = unique(f"raise {name}")
        error = await pair.error("send", message=text, waitMode=mode)
        assert (pair.agent.runs(text), error.retryable) == (1, False), name
        cuts_the_stream = mode == "auto" and pair.name == "python-0.3/rest"  # in place of sending the error
        assert error.code == "outcome_unknown" if cuts_the_stream else "shredder" in error.message, name


@pytest.mark.slow
async def test_an_agents_own_error_causes_no_second_run_in_the_background():
    async with running_gateway() as gateway, running_service(public_url=gateway.url) as service:
        gateway.target = service.url
        for agent in map(shared_agent, ("python-1.0", "python-0.3")):
            for name in OWN_ERRORS:
                text = unique(f"raise {name}")
                execution = await ended(service, await submit(service, message(agent, text)))
                assert (agent.runs(text), "shredder" in str(execution)) == (1, True), name


@pytest.mark.parametrize(("sdk", "outcome"), [("python-1.0", "done"), ("python-0.3", "outcome_unknown")])
async def test_a_late_503_from_a_gateway_causes_no_second_run(connector, aiohttp_raw_server, monkeypatch, sdk, outcome):
    monkeypatch.setattr(policy, "QUICK_503_SECONDS", 0.1)
    agent, text = shared_agent(sdk), unique("work 0.2")

    async def gateway(request):
        body, headers = await request.read(), {"A2A-Version": request.headers.get("A2A-Version", "0.3")}
        async with aiohttp.request("POST", agent.endpoints["jsonrpc"], data=body, headers=headers) as reply:
            answer = await reply.json()
        return web.Response(status=503) if text.encode() in body else web.json_response(answer)

    url = str((await aiohttp_raw_server(gateway)).make_url("/"))
    try:
        result = (await connector.send(agent.url, text, endpoint_url=url, wait_mode="blocking")).text
    except ConnectorError as error:
        result = error.code
    assert (result, await asyncio.to_thread(agent.runs, text)) == (outcome, 1)


@only("go-", "rust")
@pytest.mark.parametrize("mode", ["auto", "blocking"])
@pytest.mark.parametrize("name", ["UnsupportedOperation", "InvalidRequest"])
async def test_a_go_or_rust_agents_own_error_causes_no_second_run(pair, mode, name):
    text = unique(f"raise {name}")
    error = await pair.error("send", message=text, waitMode=mode)
    assert (pair.agent.runs(text), error.retryable) == (1, False)
    assert "The agent raised this." in error.message
