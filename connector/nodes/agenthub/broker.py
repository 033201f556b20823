"""The gRPC methods of an AgentHub broker."""

from math import inf
from typing import Any

from yarl import URL

from connector.errors import ConnectorError, copy_error, invalid
from connector.net.auth.access import Access
from connector.net.faults import Fault, excerpt
from connector.net.grpc.client import Client, Method, Rpc
from connector.net.grpc.connecting import name_of
from connector.net.urls import http_url
from connector.nodes.agenthub import schema

_DEFAULT_PORT = 50051
_SCHEMES = {"": "http", "grpc": "http", "http": "http", "grpcs": "https", "https": "https"}
_HINTS = {
    "NOT_FOUND": "Check taskId: the broker keeps its tasks in memory, and forgets them when it restarts.",
    "UNIMPLEMENTED": "Check that brokerUrl is an AgentHub broker's. An agent with a URL of its own needs the a2a node.",
}


def broker_url(text: str) -> URL:
    scheme, _, address = text.rpartition("://")
    url = http_url(f"{_SCHEMES.get(scheme.lower())}://{address}")
    if url is None or url.raw_path_qs not in ("", "/") or url.raw_user:
        hint = "Write it like localhost:50051, or https://hub.example.com for TLS."
        raise invalid("brokerUrl", "is not a host and port", hint)
    return url if url.explicit_port or url.scheme == "https" else url.with_port(_DEFAULT_PORT)


def status_of(error: ConnectorError) -> object:
    """The name of the gRPC status that the broker answered with."""
    return error.details.get("status") if isinstance(error.details, dict) else None


class Broker:
    """A client for the broker at one address."""

    def __init__(self, client: Client, address: str) -> None:
        self.url = broker_url(address)
        self.name = name_of(self.url)
        self._client = client
        self._access = Access([self.url])

    async def request(self, method: Method, request: Any) -> Any:
        return await self.read(await self._client.call(self.url, self._access, method, request, {}))

    async def publish(self, method: Method, request: Any) -> str:
        """Publishes an event, and returns its id."""
        receipt = await self.request(method, request)
        if not receipt.success:  # the broker stores a task before it finds that it cannot route the event
            cause = f"The broker did not publish the event: {excerpt(receipt.error) or 'no reason given'}"
            raise Fault("remote_error", cause, "Check the broker's log.", accepted=True)
        return str(receipt.event_id)

    async def task(self, task_id: str, method: Method = schema.GET_TASK) -> Any:
        return await self.request(method, method.request(task_id=task_id))

    async def subscribe(self, agent_id: str) -> Rpc:
        """The broker does not say when the subscription has begun, and keeps nothing for it until then."""
        request = schema.SUBSCRIBE.request(agent_id=agent_id)
        rpc = await self._client.call(self.url, self._access, schema.SUBSCRIBE, request, {})
        rpc.room = inf  # most of what is broadcast is for others, and is not kept
        return rpc

    async def read(self, rpc: Rpc) -> Any:
        """The next reply. A subscription should never end, so its end is a fault too."""
        try:
            reply = await rpc.read()
        except Fault as fault:
            raise copy_error(fault, hint=_HINTS.get(str(status_of(fault)), fault.hint)) from None
        if reply is None:
            raise Fault("unreachable", f"{self.name} ended the subscription", "Check the broker's log.", transient=True)
        return reply
