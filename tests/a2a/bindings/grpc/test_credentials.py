"""Where credentials go, OAuth, TLS and proxies, over real sockets."""

import asyncio
from itertools import count

import grpc
import pytest
import trustme
from aiohttp import web

from connector.net.faults import Fault
from connector.net.headers import KeyPlace, basic_auth
from connector.net.http import Network
from tests.a2a.bindings.grpc.calls import access_to, finish, grpc_endpoint, results, serving

AUTHORITY = trustme.CA()
CA = AUTHORITY.cert_pem.bytes().decode()


def server_tls(name="127.0.0.1", *, mutual=False):
    leaf = AUTHORITY.issue_cert(name)
    pair = (leaf.private_key_pem.bytes(), leaf.cert_chain_pems[0].bytes())
    return grpc.ssl_server_credentials([pair], CA.encode() if mutual else None, mutual)


async def refusal(binding, endpoint, access):
    with pytest.raises(Fault) as caught:
        await results(binding, endpoint, access=access)
    assert not caught.value.accepted
    return caught.value


async def test_credentials_go_to_another_port_of_the_named_host(binding):
    options = {"apiKey": "key", "headers": [{"name": "X-Team", "value": "blue"}]}
    access = access_to("http://127.0.0.1:9", options, type="bearer", token="secret")
    access.key_place = KeyPlace("query", "Api_Key")
    async with serving() as server:
        await results(binding, server.endpoint, access=access)
    expected = {"authorization": "Bearer secret", "api_key": "key", "x-team": "blue", "a2a-version": "1.0"}
    assert server.calls[0].headers.items() >= expected.items()


@pytest.mark.parametrize("named", ["http://localhost:9", "https://127.0.0.1:9"], ids=["other host", "downgrade"])
async def test_credentials_go_nowhere_else(binding, named):
    async with serving() as server:
        fault = await refusal(binding, server.endpoint, access_to(named, {"apiKey": "key"}))
    assert (fault.code, server.calls) == ("forbidden_target", [])


@pytest.mark.parametrize("header", [{"name": "x!", "value": "secret"}, {"name": "x", "value": "secret ü"}])
async def test_a_header_that_grpc_cannot_carry_is_named_without_its_value(binding, header):
    async with serving() as server:
        fault = await refusal(binding, server.endpoint, access_to(server.endpoint.url, {"headers": [header]}))
    assert fault.code == "invalid_parameters"
    assert "secret" not in fault.message


@pytest.mark.parametrize("operation", ["send", "sendSubscribe"])
async def test_an_oauth_token_is_renewed_once(call, aiohttp_raw_server, operation):
    serials, good = count(1), {"Bearer token-2"}

    async def issue(request):
        return web.json_response({"access_token": f"token-{next(serials)}"})

    async def check(context):
        if dict(context.invocation_metadata())["authorization"] not in good:
            await context.abort(grpc.StatusCode.UNAUTHENTICATED, "expired")
        await finish(context)

    client = {
        "clientId": "id",
        "clientSecret": "secret",
        "tokenUrl": str((await aiohttp_raw_server(issue)).make_url("/")),
    }
    async with serving(check) as server:
        options = {"binding": "grpc", "protocolVersion": "1.0", "endpointUrl": str(server.endpoint.url)}
        options |= {"credential": client | {"type": "oauth2"}}
        assert (await call(str(server.endpoint.url), operation, **options))["state"] == "completed"
        good.clear()
        assert (await call.error(str(server.endpoint.url), operation, **options)).code == "remote_auth"
    assert [one.headers["authorization"][-1] for one in server.calls if b"hi" in one.request] == ["1", "2", "2", "3"]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_a_private_ca_is_trusted_only_by_the_call_that_gives_it(binding, host):
    async with serving(credentials=server_tls(host)) as server:
        endpoint = grpc_endpoint(f"{host}:{server.port}", scheme="https")
        assert await results(binding, endpoint, access=access_to(endpoint.url, ca=CA.replace("\n", "\r\n")))
        fault = await refusal(binding, endpoint, access_to(endpoint.url))
    assert "private CA" in fault.message
    assert not fault.transient


async def test_the_systems_authorities_are_trusted(binding, monkeypatch):
    with AUTHORITY.cert_pem.tempfile() as path:
        monkeypatch.setenv("SSL_CERT_FILE", path)
        async with serving(credentials=server_tls()) as server:
            assert await results(binding, server.endpoint)


@pytest.mark.parametrize("name", ["other.test", "*.other.test"])
async def test_a_certificate_for_another_name_needs_validation_off(binding, name):
    async with serving(credentials=server_tls(name)) as server:
        assert "TLS with" in (await refusal(binding, server.endpoint, access_to(server.endpoint.url, ca=CA))).message
        assert await results(binding, server.endpoint, access=access_to(server.endpoint.url, {"validateSsl": False}))


async def test_mutual_tls(binding):
    leaf = AUTHORITY.issue_cert("client.test")
    ours = {"clientCert": leaf.cert_chain_pems[0].bytes().decode(), "clientKey": leaf.private_key_pem.bytes().decode()}
    async with serving(credentials=server_tls(mutual=True)) as server:
        assert await results(binding, server.endpoint, access=access_to(server.endpoint.url, ca=CA, **ours))
        await refusal(binding, server.endpoint, access_to(server.endpoint.url, ca=CA))
    assert len(server.calls) == 1


async def test_text_that_is_not_pem_is_explained(binding):
    async with serving(credentials=server_tls()) as server:
        fault = await refusal(binding, server.endpoint, access_to(server.endpoint.url, ca="nonsense"))
    assert fault.details[0]["path"] == "credential.ca"


@pytest.mark.parametrize("secure", [False, True])
async def test_a_call_goes_through_the_proxy_that_the_network_chooses(binding, monkeypatch, secure):
    greetings = []

    async def pipe(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def tunnel(from_client, to_client):
        greetings.append((await from_client.readuntil(b"\r\n\r\n")).decode())
        from_server, to_server = await asyncio.open_connection("127.0.0.1", server.port)
        to_client.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(pipe(from_client, to_server), pipe(from_server, to_client), return_exceptions=True)

    credentials = server_tls("localhost") if secure else None
    async with serving(credentials=credentials) as server, await asyncio.start_server(tunnel, "127.0.0.1", 0) as proxy:
        address = f"http://me:pass@127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
        monkeypatch.setattr(Network, "proxy_for", lambda *_: address)  # loopback is otherwise never proxied
        endpoint = grpc_endpoint(f"localhost:{server.port}", scheme=server.endpoint.url.scheme)
        assert await results(binding, endpoint, access=access_to(endpoint.url, ca=CA))
        await binding.close()
    assert greetings[0].startswith(f"CONNECT localhost:{server.port} ")
    assert basic_auth("me", "pass") in greetings[0]
