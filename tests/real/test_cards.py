"""Cards, finding the version, and raw requests, on every real pair."""

import json
from urllib.request import urlopen

import pytest
from aiohttp import web
from joserfc.jwk import ECKey

from tests.real.pairs import only
from tests.support.agents import unique
from tests.support.relay import Relay

SIGNING = ("python-1.0", "js-1.0", "go-1.0", "python-0.3")
SIGNING_JSONRPC = [f"{sdk}/jsonrpc" for sdk in SIGNING]


def served_card(pair):
    name = "agent.json" if pair.version < "0.3" else "agent-card.json"
    with urlopen(f"{pair.agent.url}/.well-known/{name}") as response:
        return json.load(response)


async def test_the_card_is_given_as_served(pair):
    assert await pair.call("getAgentCard") == served_card(pair)


@only("jsonrpc")
async def test_json_rpc_is_preferred(pair):
    assert (await pair.send("hi", binding="auto", includeMetadata=True))["metadata"]["binding"] == "jsonrpc"


@only("jsonrpc")
@pytest.mark.parametrize("operation", ["send", "sendSubscribe"])
async def test_the_version_is_found_with_no_card(pair, operation):
    text = unique("hi")
    answer = await pair.call(
        operation, message=text, agentUrl=pair.agent.cardless_url, binding="auto", includeMetadata=True
    )
    assert answer["text"] == text
    # With no card, 0.2 and 0.3 cannot be told apart, and need not be: their JSON-RPC is the same.
    assert answer["metadata"]["protocolVersion"] in (("0.2", "0.3") if pair.among("0.2", "0.3") else (pair.version,))
    assert pair.agent.runs(text) == 1


async def test_a_pinned_route_needs_no_card(pair):
    route = {"protocolVersion": pair.version, "endpointUrl": pair.agent.endpoints[pair.binding]}
    assert (await pair.send("hi", agentUrl=pair.agent.cardless_url, **route))["text"] == "hi"


async def test_the_endpoint_serves_as_the_agents_url(pair):
    endpoint = pair.agent.endpoints["jsonrpc" if pair.binding == "grpc" else pair.binding]
    assert (await pair.send("hi", agentUrl=endpoint))["text"] == "hi"


@only("1.0", "0.3", "0.2")
async def test_the_extended_card(pair):
    assert (await pair.call("getAgentCard", extended=True))["name"] == "Test agent, extended"


@only("0.1")
async def test_0_1_has_no_extended_card(pair):
    assert (await pair.error("getAgentCard", extended=True)).code == "unsupported"


@only(*SIGNING)
@pytest.mark.parametrize("extended", [False, True])
async def test_a_card_signed_by_the_sdk_is_trusted(pair, extended):
    card = await pair.call("getAgentCard", trustedKeys=pair.agent.keys, extended=extended)
    assert card["name"] == ("Test agent, extended" if extended else "Test agent")


@only(*SIGNING_JSONRPC)
async def test_a_signed_card_is_given_less_what_its_signature_leaves_out(pair):
    card = await pair.call("getAgentCard", agentUrl=f"{pair.agent.url}/secured", trustedKeys=pair.agent.keys)
    assert ("securitySchemes" in card) == (not pair.among("js-1.0"))


@only(*SIGNING_JSONRPC)
async def test_an_api_key_goes_where_the_sdks_card_says(pair):
    async with Relay(pair.agent.endpoints["jsonrpc"], "x-agent-key: a-key\r\n") as relay:
        await pair.send("hi", agentUrl=f"{pair.agent.url}/secured", endpointUrl=relay.endpoint, apiKey="a-key")
    assert b'"hi"' in relay.delivered


async def test_a_card_that_is_unsigned_or_signed_by_another_is_refused(pair):
    stranger = ECKey.generate_key("P-256", {"kid": "test"}).as_dict(private=False)
    error = await pair.error("getAgentCard", trustedKeys={"keys": [stranger]})
    assert "sign" in error.message


@only(*SIGNING_JSONRPC)
async def test_a_card_that_was_changed_after_signing_is_refused(pair, aiohttp_server):
    card = served_card(pair)

    async def serve(request):
        return web.json_response(card | {"description": "Changed"} if request.match_info["copy"] == "changed" else card)

    app = web.Application()
    app.router.add_get("/{copy}/.well-known/agent-card.json", serve)
    server = await aiohttp_server(app)
    assert await pair.call("getAgentCard", agentUrl=str(server.make_url("/same")), trustedKeys=pair.agent.keys) == card
    error = await pair.error("getAgentCard", agentUrl=str(server.make_url("/changed")), trustedKeys=pair.agent.keys)
    assert "sign" in error.message


@only("jsonrpc")
async def test_a_custom_request_gives_the_response_untouched(pair):
    task_id = (await pair.send("hi"))["taskId"]
    method, state = ("GetTask", "TASK_STATE_COMPLETED") if pair.version == "1.0" else ("tasks/get", "completed")
    response = await pair.call("customRequest", customMethod=method, customParameters={"id": task_id})
    assert response.keys() == {"jsonrpc", "id", "result"}
    assert (response["result"]["id"], response["result"]["status"]["state"]) == (task_id, state)


@only("rest", "grpc")
async def test_a_custom_request_needs_json_rpc(pair):
    assert (await pair.error("customRequest", customMethod="GetTask")).code == "unsupported"
