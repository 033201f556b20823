"""The rules of the a2a node, all the way from a card that offers only gRPC."""

from itertools import count

import grpc
import pytest
from aiohttp import web

from connector import Connector, ConnectorError
from tests.a2a.bindings.grpc.calls import aborting, finish, serving

BEARER = {"type": "bearer", "token": "s3cret-token"}


@pytest.fixture
def card_for(aiohttp_raw_server):
    """Serves a card on 127.0.0.1 that names a gRPC address, and gives the agent's URL."""

    async def serve(address):
        interface = {"url": address, "protocolBinding": "GRPC", "protocolVersion": "1.0"}
        card = {"name": "Agent", "supportedInterfaces": [interface], "capabilities": {"streaming": True}}

        async def answer(request):
            return web.json_response(card, status=200 if request.path.endswith("agent-card.json") else 404)

        return str((await aiohttp_raw_server(answer)).make_url(""))

    return serve


async def send(url, credential=None, **settings):
    async with Connector(**settings) as connector:
        return await connector.send(url, "hello", credential=credential, retry_delay=0.01)


async def error_of(call):
    with pytest.raises(ConnectorError) as caught:
        await call
    return caught.value


def messages(server):
    return [call for call in server.calls if b"hello" in call.request]


async def test_a_stored_credential_goes_to_the_grpc_port_of_its_host(card_for):
    async with serving() as server:
        url = await card_for(server.endpoint.url.authority)
        answer = await send(url, "agent", credentials={"agent": BEARER | {"origins": [url]}})
    assert answer.state == "completed"
    assert [call.headers["authorization"] for call in messages(server)] == ["Bearer s3cret-token"]


async def test_a_card_cannot_lead_a_credential_to_another_host(card_for):
    async with serving(host="127.0.0.2") as server:
        url = await card_for(server.endpoint.url.authority)
        error = await error_of(send(url, BEARER))
        assert (error.code, server.calls) == ("forbidden_target", [])
        assert "endpointUrl" in error.hint
        assert (await send(url)).state == "completed"


@pytest.mark.parametrize("policy", [{"deny": ["127.0.0.2"]}, {"allow": ["127.0.0.1"]}])
async def test_a_card_cannot_lead_past_the_egress_policy(card_for, policy):
    async with serving(host="127.0.0.2") as server:
        error = await error_of(send(await card_for(server.endpoint.url.authority), **policy))
    assert (error.code, server.calls) == ("forbidden_target", [])


async def test_a_credential_that_the_agent_echoes_is_hidden(card_for):
    async with serving(aborting("UNAUTHENTICATED", "s3cret-token has expired")) as server:
        error = await error_of(send(await card_for(server.endpoint.url.authority), BEARER))
    assert error.code == "remote_auth"
    assert "has expired" in error.message
    assert "s3cret" not in f"{error.message} {error.details}"


@pytest.mark.parametrize("status", ["UNAVAILABLE", "UNKNOWN", "DEADLINE_EXCEEDED", "CANCELLED", "ABORTED"])
async def test_a_message_that_may_have_run_is_not_sent_again(card_for, status):
    async with serving(aborting(status)) as server:
        error = await error_of(send(await card_for(server.endpoint.url.authority)))
    assert (error.code, error.retryable, len(messages(server))) == ("outcome_unknown", False, 1)


async def test_a_message_that_a_busy_agent_refused_is_sent_again(card_for):
    tries = count()

    async def busy_at_first(context):
        if next(tries) < 2:
            await context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "quota used up")
        await finish(context)

    async with serving(busy_at_first) as server:
        answer = await send(await card_for(server.endpoint.url.authority))
    assert (answer.state, len(messages(server))) == ("completed", 3)
