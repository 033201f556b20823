"""JSON-RPC, HTTP+JSON and gRPC behind one seam: a request goes in, and JSON-RPC-shaped responses come out."""

from __future__ import annotations

from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from connector.a2a.bindings.base import Binding
from connector.a2a.bindings.jsonrpc import JsonRpc
from connector.a2a.bindings.rest import Rest
from connector.errors import missing_extra

if TYPE_CHECKING:
    from connector.net.http import Network


@cache
def has_grpc() -> bool:
    return bool(find_spec("grpc") and find_spec("a2a"))


class Bindings:
    """One of each for a connector, so that a binding can keep its connections."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._bindings: dict[str, Binding] = {"jsonrpc": JsonRpc(network), "rest": Rest(network)}

    def __getitem__(self, name: str) -> Binding:
        if name not in self._bindings:
            try:
                from connector.a2a.bindings.grpc import Grpc
            except ImportError:
                raise missing_extra("grpc", "Calling an agent over gRPC") from None
            self._bindings[name] = Grpc(self._network)
        return self._bindings[name]

    async def close(self) -> None:
        for binding in self._bindings.values():
            await binding.close()
