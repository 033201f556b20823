"""JSON-RPC, HTTP+JSON and gRPC behind one interface: a request goes in, and JSON-RPC responses come out."""

from contextlib import AsyncExitStack
from functools import cache
from importlib.util import find_spec

from connector.a2a.bindings.base import Binding
from connector.a2a.bindings.jsonrpc import JsonRpc
from connector.a2a.bindings.rest import Rest
from connector.errors import missing_extra
from connector.net.http import Network


@cache
def has_grpc() -> bool:
    return bool(find_spec("grpc") and find_spec("a2a"))


class Bindings:
    """A connector's bindings, by name. gRPC is loaded on first use."""

    def __init__(self, network: Network) -> None:
        self._network, self._closers = network, AsyncExitStack()
        self._bindings: dict[str, Binding] = {"jsonrpc": JsonRpc(network), "rest": Rest(network)}

    def __getitem__(self, name: str) -> Binding:
        if name not in self._bindings:
            try:
                from connector.a2a.bindings.grpc import Grpc
            except ImportError:
                raise missing_extra("grpc", "Calling an agent over gRPC") from None
            self._bindings[name] = grpc = Grpc(self._network)
            self._closers.push_async_callback(grpc.close)
        return self._bindings[name]

    async def close(self) -> None:
        await self._closers.aclose()
