"""The JSON-RPC binding, for every version."""

from itertools import count
from typing import Any

from connector.a2a.bindings.http import HttpResponses, error_of, request_headers
from connector.a2a.endpoint import Endpoint
from connector.a2a.model import Json
from connector.a2a.wire.errors import with_envelope
from connector.a2a.wire.writing import Request
from connector.net.auth.access import Access
from connector.net.body import json_body
from connector.net.http import Network
from connector.net.urls import at_path


class JsonRpc:
    """Sends each request as a JSON-RPC call."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._ids = count(1)

    async def open(self, endpoint: Endpoint, request: Request, access: Access, extensions: list[str]) -> HttpResponses:
        method = request.method or endpoint.dialect.method(request.verb)
        params, url, server = request.params, endpoint.url, endpoint.server
        if endpoint.tenant and endpoint.dialect.has_tenant:
            params = {"tenant": endpoint.tenant} | params
        if request.context_id and server.needs_context_id:
            params = params | {"contextId": request.context_id}
        if server.method_path:
            url = at_path(url, server.method_path(url.raw_path, method))
        call: Json = {"jsonrpc": "2.0", "id": str(next(self._ids)), "method": method, "params": params}
        headers = request_headers(endpoint, request, extensions)
        reply = await self._network.request(
            "POST", request.location or url, access, headers=headers, body=json_body(call), once=request.once
        )
        if reply.status >= 300:
            raise await error_of(reply, self._network.limits)
        return HttpResponses(reply, self._network.limits, _as_responses)


def _as_responses(values: list[Any]) -> list[Json]:
    """Some agents leave the envelope off their events, and some answer with a batch."""
    responses = []
    for value in values:
        if type(value) is dict:
            has_envelope = "result" in value or "error" in value or "jsonrpc" in value
            responses.append(value if has_envelope else with_envelope(value))
        elif type(value) is list:
            responses += _as_responses(value)
    return responses
