"""The egress policy: as a pure function, and on loopback."""

from ipaddress import ip_address

import pytest

from connector import Connector, ConnectorError
from connector.net import resolver
from connector.net.egress import Policy, parse_address
from tests.support.calling import Caller
from tests.support.fake_agent import CARD, Http
from tests.support.payloads import task

DONE = task("completed", a="Hello")


def allows(policy, host, address=None):
    return policy.refusal(host, parse_address(address or host)) is None


@pytest.mark.parametrize(
    "host",
    [
        *("169.254.169.254", "2852039166", "0xa9.0xfe.0xa9.0xfe", "0251.0376.0251.0376", "169.254.43518"),
        *("::ffff:169.254.169.254", "64:ff9b::a9fe:a9fe", "2002:a9fe:a9fe::", "fe80::1%eth0"),
        *("100.100.100.200", "fd00:ec2::254"),
    ],
)
def test_link_local_and_metadata_addresses_are_refused_in_any_spelling(host):
    assert not allows(Policy(), host)
    assert not allows(Policy(allow=["0.0.0.0/0", "::/0", "friendly.test"]), "friendly.test", host)


def test_allow_and_deny():
    policy = Policy(allow=["10.0.0.0/8", "*.Example.test"], deny=["10.1.0.0/16", "bad.example.test"])
    assert allows(policy, "inside.test", "10.2.0.1")
    assert allows(policy, "a.example.test.", "192.0.2.1")
    assert not allows(policy, "a.example.test", "10.1.0.1")
    assert not allows(policy, "bad.example.test", "10.2.0.1")
    assert not allows(policy, "notexample.test", "192.0.2.1")


@pytest.mark.parametrize("entry", ["https://agent.test", "10.0.0.0/99", "a b", ""])
def test_a_rule_that_could_never_match_is_refused(entry):
    with pytest.raises(ConnectorError, match="is not a host name"):
        Policy(deny=[entry])


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "0.0.0.0", "[::ffff:127.0.0.1]"])
async def test_a_denied_address_gets_no_request(agent, host):
    async with Connector(deny=["127.0.0.0/8", "::1"]) as connector:
        error = await Caller(connector).error(agent.url.replace("127.0.0.1", host))
    assert (error.code, agent.seen) == ("forbidden_target", [])


@pytest.mark.parametrize("steered_by", ["card", "redirect", "token"])
async def test_nothing_steers_a_call_past_the_policy(start, steered_by):
    denied = await start(host="127.0.0.2")
    agent = await start(card={"url": denied.url + "/elsewhere"} if steered_by == "card" else {})
    agent.on("send", Http(307, headers={"Location": denied.url}))
    oauth = {"type": "oauth2", "clientId": "me", "clientSecret": "secret", "tokenUrl": denied.url}
    async with Connector(allow=["127.0.0.1"]) as connector:
        error = await Caller(connector).error(agent, credential=oauth if steered_by == "token" else None)
    assert (error.code, denied.seen) == ("forbidden_target", [])


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_a_remote_card_cannot_steer_a_call_to_this_machine(start, call, monkeypatch, host):
    monkeypatch.setattr(resolver, "is_this_machine", lambda address: address != ip_address("127.0.0.2"))
    local = (await start()).on("send", DONE)
    remote = await start(host="127.0.0.2", card={"url": local.url.replace("127.0.0.1", host) + "/rpc"}, path="/unused")
    error = await call.error(remote)
    assert (error.code, local.seen) == ("forbidden_target", [])
    assert (await call(remote, endpointUrl=local.url + "/rpc"))["text"] == "Hello"


async def test_the_proxy_variables_are_honoured(start, monkeypatch):
    proxy = await start(card=None)
    proxy.pages = {CARD: Http(200, '{"name": "Far", "url": "/rpc", "protocolVersion": "0.3"}'), "/rpc": DONE}
    monkeypatch.setattr(resolver, "is_this_machine", lambda address: address != ip_address("127.0.0.2"))
    monkeypatch.setenv("http_proxy", proxy.url)
    async with Connector() as connector:
        assert (await Caller(connector)("http://127.0.0.2:9"))["text"] == "Hello"
    assert {one.headers["host"] for one in proxy.seen} == {"127.0.0.2:9"}
