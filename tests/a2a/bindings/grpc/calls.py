"""Requests as the node makes them, and a gRPC server whose every call runs a test's own function."""

from contextlib import asynccontextmanager
from types import SimpleNamespace
from uuid import uuid4

import grpc
from a2a.types import a2a_pb2
from yarl import URL

from connector.a2a.endpoint import Endpoint
from connector.a2a.model import Draft, Part, SendOptions
from connector.a2a.wire.reading import without_data_wrappers
from connector.a2a.wire.writing import Request
from connector.net.auth.access import Access
from connector.net.auth.credentials import Credential
from connector.net.auth.types import auths_for

DONE = a2a_pb2.StreamResponse(task={"id": "t1", "status": {"state": "TASK_STATE_COMPLETED"}}).SerializeToString()


def grpc_endpoint(address, version="1.0", scheme="http", tenant=None):
    return Endpoint(URL(f"{scheme}://{address}"), "grpc", version, tenant)


def message(endpoint, text="hello", *parts, verb="send", blocking=True):
    draft = Draft(uuid4().hex, [Part("text", text), *parts])
    return Request(verb, endpoint.dialect.send(draft, SendOptions(blocking, [])))


def access_to(url, options=None, **credential):
    fields = {"type": "tls"} | credential
    return Access([URL(url)], Credential(fields, [], auths_for(fields)) if credential else None, options)


async def results(binding, endpoint, request=None, access=None, extensions=()):
    responses = await binding.open(
        endpoint, request or message(endpoint), access or Access([endpoint.url]), list(extensions)
    )
    found = []
    while not responses.ended:
        found += [response["result"] for response in await responses.read()]
    return found if endpoint.version == "1.0" else without_data_wrappers(found)


async def finish(context):
    await context.write(DONE)


def aborting(status, words="no", *, after_reply=False, trailers=()):
    async def act(context):
        if after_reply:
            await finish(context)
        await context.abort(grpc.StatusCode[status], words, tuple(trailers))

    return act


@asynccontextmanager
async def serving(act=finish, *, host="127.0.0.1", port=0, credentials=None, options=()):
    calls = []

    async def handle(request, context):
        calls.append(SimpleNamespace(request=request, peer=context.peer(), headers=dict(context.invocation_metadata())))
        await act(context)

    class Everything(grpc.GenericRpcHandler):
        def service(self, details):
            return grpc.unary_stream_rpc_method_handler(handle)

    server = grpc.aio.server(handlers=[Everything()], options=[("grpc.so_reuseport", 0), *options])
    address = f"{host}:{port}"
    port = server.add_secure_port(address, credentials) if credentials else server.add_insecure_port(address)
    await server.start()
    endpoint = grpc_endpoint(f"{host}:{port}", scheme="https" if credentials else "http")
    try:
        yield SimpleNamespace(port=port, endpoint=endpoint, calls=calls)
    finally:
        await server.stop(None)
