"""The one way out by gRPC. No gRPC exception gets past it."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from google.protobuf.descriptor import ServiceDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass
from grpc import StatusCode
from grpc.aio import AioRpcError
from yarl import URL

from connector.errors import ConnectorError, invalid
from connector.net.auth.access import Access
from connector.net.faults import Fault
from connector.net.grpc.connecting import name_of
from connector.net.grpc.pool import Line, Pool
from connector.net.grpc.statuses import broken, status_fault, status_json
from connector.net.http import TRACE_HEADERS, Network
from node_schema.values import Json

_METADATA_NAME = re.compile(r"[a-z0-9_.-]+")


class Method(NamedTuple):
    path: str
    request: type[Any]
    reply: type[Message]
    streams: bool


@cache
def method_of(service: ServiceDescriptor, name: str) -> Method:
    method = service.methods_by_name[name]
    request, reply = GetMessageClass(method.input_type), GetMessageClass(method.output_type)
    return Method(f"/{service.full_name}/{name}", request, reply, method.server_streaming)


def may_reach(access: Access, url: URL) -> bool:
    """gRPC has a port of its own, so credentials go to any port of a named host; but never out of TLS."""
    return not access.confidential or any(
        host == url.raw_host and scheme in ("http", url.scheme) for scheme, host, _ in access.origins
    )


class Rpc:
    """One call. Read it to its end, or close it."""

    def __init__(self, client: "Client", url: URL, access: Access, method: Method, request: bytes) -> None:
        self.ended = False
        self.status: Json | None = None
        """What the call failed with, if it got as far as the server."""
        self.room: float = client.network.limits.max_bytes
        """How many more bytes of replies are allowed."""
        self._client, self._url, self._access, self._method, self._request = client, url, access, method, request
        self._headers: Mapping[str, str] = {}
        self._proof: dict[str, str] = {}
        self._answered = self._renewed = False
        self._line: Line | None = None
        self._call: Any = None

    async def start(self, headers: Mapping[str, str]) -> None:
        """Whatever it raises, nothing was sent."""
        self._headers = headers
        if self._access.confidential:
            self._proof = await self._client.network.credential_headers(self._access, refused=self._proof or None)
        metadata = _metadata({**(TRACE_HEADERS.get() or {}), **headers, **_query_key(self._access), **self._proof})
        self._line, channel = await self._client.pool.take(self._url, self._access)
        make: Any = channel.unary_stream if self._method.streams else channel.unary_unary
        self._call = make(self._method.path)(self._request, metadata=metadata)

    async def read(self) -> Message | None:
        """The next reply, or None at the end. Cancelling this ends the call."""
        try:
            reply = None if self.ended else await self._next()
        except BaseException:
            self.close()
            raise
        if reply is None or not self._method.streams:
            self.close()
        return reply

    async def _next(self) -> Message | None:
        try:
            data = await (self._call.read() if self._method.streams else self._call)
        except AioRpcError as error:
            if not self._needs_new_token(error):
                raise self._explained(error) from None
            self._renewed = True
            self._hang_up()
            await self.start(self._headers)
            return await self._next()
        return self._parsed(data) if isinstance(data, bytes) else None

    def _needs_new_token(self, error: AioRpcError) -> bool:
        refused = error.code() is StatusCode.UNAUTHENTICATED and not self._answered
        return refused and self._access.oauth is not None and not self._renewed

    def _explained(self, error: AioRpcError) -> ConnectorError:
        self.status, limits = status_json(error), self._client.network.limits
        if self._answered:
            return broken(name_of(self._url), error, limits)
        return status_fault(name_of(self._url), error, len(self._request), limits)

    def _parsed(self, data: bytes) -> Message:
        self._answered = True
        self.room -= len(data)
        if self.room < 0:
            raise self._client.network.limits.too_large(f"The reply from {name_of(self._url)}")
        try:
            return self._method.reply.FromString(data)
        except DecodeError:
            cause = f"{name_of(self._url)} answered with something that is not a {self._method.reply.__name__}"
            hint = "Check the address and the protocol version. Data nested beyond about 30 levels also causes this."
            raise Fault("invalid_response", cause, hint, accepted=True) from None

    def close(self) -> None:
        self.ended = True
        self._hang_up()

    def _hang_up(self) -> None:
        if line := self._line:
            self._line = None
            self._call.cancel()
            line.release()


class Client:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.pool = Pool(network)

    async def call(self, url: URL, access: Access, method: Method, request: Message, headers: Mapping[str, str]) -> Rpc:
        """Sends the request once. Whatever this raises, nothing was sent."""
        if not may_reach(access, url):
            raise access.refusal(url)
        rpc = Rpc(self, url, access, method, request.SerializeToString())
        await rpc.start(headers)
        return rpc

    async def close(self) -> None:
        await self.pool.close()


def _query_key(access: Access) -> dict[str, str]:
    """A call has no URL, so a key that the card wants in the query goes as metadata of that name."""
    location, name = access.key_place
    return {name: access.api_key} if access.api_key and location == "query" else {}


def _metadata(headers: Mapping[str, str]) -> list[tuple[str, str | bytes]]:
    named = {name.lower(): value for name, value in headers.items()}
    for name, value in named.items():
        if not _METADATA_NAME.fullmatch(name) or not (value.isascii() and value.isprintable()):
            hint = "gRPC takes only letters, digits, dots, dashes and underscores in a name, and ASCII in a value."
            raise invalid("additionalOptions.headers", f"{name} cannot be sent over gRPC", hint)
    return [(name, value.encode() if name.endswith("-bin") else value) for name, value in named.items()]
