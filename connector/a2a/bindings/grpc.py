"""The gRPC binding, for 0.3 and 1.0. The messages' definitions are the official SDK's."""

import asyncio

import pybase64
from a2a.compat.v0_3 import a2a_v0_3_pb2
from a2a.types import a2a_pb2
from google.protobuf.message import Message

from connector.a2a.endpoint import Endpoint
from connector.a2a.model import Json
from connector.a2a.wire.errors import INVALID_PARAMS, METHOD_NOT_FOUND, TASK_NOT_FOUND, agent_error, protocol_code
from connector.a2a.wire.writing import Request
from connector.errors import ConnectorError, cause_of, invalid_all
from connector.net.auth.access import Access
from connector.net.faults import Fault
from connector.net.grpc.client import Client, Method, Rpc, method_of
from connector.net.grpc.messages import Reader, from_json, to_json
from connector.net.http import Network

_SERVICES = {one.full_name: one for pb in (a2a_pb2, a2a_v0_3_pb2) for one in pb.DESCRIPTOR.services_by_name.values()}
# For a status that does not name its protocol error.
_USUAL_MEANING = {"NOT_FOUND": TASK_NOT_FOUND, "UNIMPLEMENTED": METHOD_NOT_FOUND, "INVALID_ARGUMENT": INVALID_PARAMS}


class GrpcResponses:
    damaged = False

    def __init__(self, rpc: Rpc, read_bytes: Reader) -> None:
        self.ended = False
        self._rpc = rpc
        self._read_bytes = read_bytes
        self._pending: asyncio.Task[Message | None] | None = None

    @property
    def room(self) -> int:
        return int(self._rpc.room)

    @room.setter
    def room(self, size: int) -> None:
        self._rpc.room = size

    async def read(self) -> list[Json]:
        # gRPC ends a call whose read is cancelled, so the read is a task of its own that outlives this one.
        pending = self._pending = self._pending or asyncio.create_task(self._rpc.read())
        try:
            reply = await asyncio.shield(pending)
        except Fault as fault:
            raise _as_protocol_error(fault, self._rpc.status) or fault from None
        self._pending, self.ended = None, self._rpc.ended
        return [] if reply is None else [{"result": to_json(reply, self._read_bytes)}]

    def close(self) -> None:
        if self._pending:
            self._pending.cancel()  # which also keeps asyncio from logging a failure that nobody read
        self._rpc.close()


class Grpc:
    """Sends each request as a gRPC call."""

    def __init__(self, network: Network) -> None:
        self._client = Client(network)

    async def open(self, endpoint: Endpoint, request: Request, access: Access, extensions: list[str]) -> GrpcResponses:
        try:
            method = _method(endpoint, request)
            message = _message(endpoint, method, request.params)
            headers = endpoint.dialect.headers(extensions)
            rpc = await self._client.call(endpoint.url, access, method, message, headers, once=request.once)
        except Fault:
            raise
        except ConnectorError as error:  # only a Fault can say that nothing was accepted
            raise Fault(error.code, cause_of(error), error.hint, details=error.details) from None
        return GrpcResponses(rpc, _legacy_file if endpoint.dialect.wraps_data else pybase64.b64encode_as_string)

    async def close(self) -> None:
        await self._client.close()


def _method(endpoint: Endpoint, request: Request) -> Method:
    if request.method:
        problem = ("operation", "a custom method needs the JSON-RPC binding")
        raise invalid_all([problem], "Use an agent that offers JSON-RPC.", "unsupported")
    return method_of(_SERVICES[endpoint.dialect.grpc_service], endpoint.dialect.method(request.verb))


def _message(endpoint: Endpoint, method: Method, params: Json) -> Message:
    if endpoint.tenant and endpoint.dialect.has_tenant:
        params = {"tenant": endpoint.tenant} | params
    message = from_json(method.request, params)
    for part in message.request.content if isinstance(message, a2a_v0_3_pb2.SendMessageRequest) else ():
        if part.file.file_with_bytes:
            part.file.file_with_bytes = pybase64.b64encode(part.file.file_with_bytes)
    return message


def _legacy_file(content: bytes) -> str:
    """On 0.3 the Python, Go and Java SDKs all keep a file's base64 text where its bytes belong, and expect that."""
    try:
        pybase64.b64decode(content, validate=True)
    except ValueError:
        return pybase64.b64encode_as_string(content)
    return content.decode()


def _as_protocol_error(fault: Fault, status: Json | None) -> Fault | None:
    if status is None or fault.code != "remote_error" or fault.status:
        return None
    code = protocol_code(status) or (None if fault.accepted else _USUAL_MEANING.get(status["status"]))
    if code is None:
        return None
    error = agent_error({"error": status | {"code": code}})
    error.accepted = error.accepted or fault.accepted
    return error
