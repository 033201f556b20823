"""The gRPC client that all outgoing calls use. It turns gRPC's exceptions into `Fault`."""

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

from connector import memory
from connector.errors import ConnectorError, invalid
from connector.net.auth.access import Access
from connector.net.faults import Fault
from connector.net.grpc.connecting import name_of
from connector.net.grpc.pool import Pool, PooledChannel
from connector.net.grpc.statuses import fault_after_start, status_fault, status_json
from connector.net.http import TRACE_HEADERS, Network
from node_schema.values import Json

_METADATA_NAME = re.compile(r"[a-z0-9_.-]+")


class Method(NamedTuple):
    """A method of a gRPC service, with its message classes."""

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
    """Credentials go to any port of a named host, since gRPC has its own, but never from TLS to plain text."""
    return not access.confidential or any(
        host == url.raw_host and scheme in ("http", url.scheme) for scheme, host, _ in access.origins
    )


class Rpc:
    """One gRPC call. Read it to its end, or close it."""

    def __init__(self, client: "Client", url: URL, access: Access, method: Method, request: bytes) -> None:
        self.ended = False
        self.status: Json | None = None
        """What the call failed with, if it got as far as the server."""
        self.room: float = client.network.limits.max_bytes
        """How many more bytes of replies are allowed."""
        self._client, self._url, self._access, self._method, self._request = client, url, access, method, request
        self._headers: Mapping[str, str] = {}
        self._answered = self._once = False
        self._pooled: PooledChannel | None = None
        self._call: Any = None

    async def start(self, headers: Mapping[str, str], *, once: bool) -> None:
        """Whatever it raises, nothing was sent. Unless `once`, the call is repeated if its token is refused."""
        self._headers, self._once = headers, once
        url, fetch = self._url.origin(), self._client.network.fetch
        request = await self._access.apply("POST", url, headers, self._request, fetch)
        # A call has no URL, so a key that the card wants in the query goes as metadata of that name.
        metadata = _metadata({**(TRACE_HEADERS.get() or {}), **request.url.query, **request.headers})
        self._pooled, channel = await self._client.pool.take(self._url, self._access)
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
                raise self._as_fault(error) from None
            self._release()
            await self.start(self._headers, once=True)
            return await self._next()
        return self._parsed(data) if isinstance(data, bytes) else None

    def _needs_new_token(self, error: AioRpcError) -> bool:
        refused = error.code() is StatusCode.UNAUTHENTICATED and not self._answered
        return refused and not self._once and self._access.renew()

    def _as_fault(self, error: AioRpcError) -> ConnectorError:
        self.status, limits = status_json(error), self._client.network.limits
        if self._answered:
            return fault_after_start(name_of(self._url), error, limits)
        return status_fault(name_of(self._url), error, len(self._request), limits)

    def _parsed(self, data: bytes) -> Message:
        self._answered = True
        self.room -= len(data)
        if self.room < 0:
            raise self._client.network.limits.too_large(f"The reply from {name_of(self._url)}")
        memory.hold(int(max(len(data), self._client.network.limits.max_bytes - self.room)))
        try:
            return self._method.reply.FromString(data)
        except DecodeError:
            cause = f"{name_of(self._url)} answered with something that is not a {self._method.reply.__name__}"
            hint = "Check the address and the protocol version. Data nested beyond about 30 levels also causes this."
            raise Fault("invalid_response", cause, hint, accepted=True) from None

    def close(self) -> None:
        self.ended = True
        self._release()

    def _release(self) -> None:
        if pooled := self._pooled:
            self._pooled = None
            self._call.cancel()
            pooled.release()


class Client:
    """Makes gRPC calls on pooled channels."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.pool = Pool(network)

    async def call(
        self,
        url: URL,
        access: Access,
        method: Method,
        request: Message,
        headers: Mapping[str, str],
        *,
        once: bool = False,
    ) -> Rpc:
        """Sends the request once. Whatever this raises, nothing was sent."""
        if not may_reach(access, url):
            raise access.refusal(url)
        rpc = Rpc(self, url, access, method, request.SerializeToString())
        await rpc.start(headers, once=once)
        return rpc

    async def close(self) -> None:
        await self.pool.close()


def _metadata(headers: Mapping[str, str]) -> list[tuple[str, str | bytes]]:
    named = {name.lower(): value for name, value in headers.items()}
    for name, value in named.items():
        if not _METADATA_NAME.fullmatch(name) or not (value.isascii() and value.isprintable()):
            hint = "gRPC takes only letters, digits, dots, dashes and underscores in a name, and ASCII in a value."
            raise invalid("additionalOptions.headers", f"{name} cannot be sent over gRPC", hint)
    return [(name, value.encode() if name.endswith("-bin") else value) for name, value in named.items()]
