"""The JSON-RPC binding, for every version."""

import re
from itertools import count
from typing import Any

from yarl import URL

from connector.a2a.bindings.http import HttpResponses, refusal, request_headers
from connector.a2a.discovery.card import PYTHON_A2A_SEND
from connector.a2a.endpoint import Endpoint
from connector.a2a.model import Json
from connector.a2a.wire.writing import Request
from connector.net.auth.access import Access
from connector.net.body import json_body
from connector.net.http import Network
from connector.net.urls import at_path

_AGNO_PATHS = ("/message:send", "/message:stream")
_PROBES = ("GetTask", "tasks/pushNotificationConfig/get")


class JsonRpc:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._ids = count(1)

    async def open(self, endpoint: Endpoint, request: Request, access: Access, extensions: list[str]) -> HttpResponses:
        method = request.method or endpoint.dialect.method(request.verb)
        params = (
            {"tenant": endpoint.tenant} | request.params
            if endpoint.tenant and endpoint.version == "1.0"
            else request.params
        )
        if request.context_id and endpoint.url.raw_path.endswith(_AGNO_PATHS):
            params = params | {"contextId": request.context_id}  # Agno finds a task only by way of its context
        call: Json = {"jsonrpc": "2.0", "id": str(next(self._ids)), "method": method}
        if params or request.verb != "card":
            call["params"] = params
        headers = request_headers(endpoint, request, extensions)
        url = _url_for(method, endpoint.url)
        reply = await self._network.request("POST", url, access, headers=headers, body=json_body(call))
        if reply.status >= 300:
            raise await refusal(reply, self._network.limits)
        return HttpResponses(reply, self._network.limits, _as_responses)

    async def close(self) -> None:
        pass


def _url_for(method: str, url: URL) -> URL:
    """Some agents have a path for each method, and their card names one of them."""
    path = url.raw_path
    if path.endswith(_AGNO_PATHS) and method in ("message/send", "message/stream", "tasks/get", "tasks/cancel"):
        return at_path(url, f"{path.rpartition('/')[0]}/{method.replace('/', ':')}")
    if path.endswith(PYTHON_A2A_SEND):  # which would take any other request, a probe too, for a message
        tail = "tasks/get" if method in _PROBES else re.sub("[^A-Za-z/]", "", method)
        return at_path(url, path.removesuffix("tasks/send") + tail)
    return url


def _as_responses(values: list[Any]) -> list[Json]:
    """Some agents leave the envelope off their events, and some answer with a batch."""
    responses = []
    for value in values:
        if type(value) is dict:
            responses.append(
                value if "result" in value or "error" in value or "jsonrpc" in value else {"result": value}
            )
        elif type(value) is list:
            responses += _as_responses(value)
    return responses
