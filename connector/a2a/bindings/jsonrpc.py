"""The JSON-RPC binding, for every version."""

from itertools import count
from typing import Any

from yarl import URL

from connector.a2a.bindings.http import HttpResponses, refusal, request_headers
from connector.a2a.dialects.writing import Request
from connector.a2a.model import Json
from connector.a2a.route import Route
from connector.net.access import Access
from connector.net.body import json_body
from connector.net.http import Network
from connector.net.urls import at_path

_ONE_METHOD_ONLY = ("/message:send", "/message:stream")


class JsonRpc:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._ids = count(1)

    async def open(self, route: Route, request: Request, access: Access, extensions: list[str]) -> HttpResponses:
        method = request.method or route.dialect.method(request.verb)
        params = (
            {"tenant": route.tenant} | request.params if route.tenant and route.version == "1.0" else request.params
        )
        call: Json = {"jsonrpc": "2.0", "id": str(next(self._ids)), "method": method}
        if params or request.verb != "card":
            call["params"] = params
        headers = request_headers(route, request, extensions)
        url = _beside(route.url, method) if route.url.raw_path.endswith(_ONE_METHOD_ONLY) else route.url
        reply = await self._network.request("POST", url, access, headers=headers, body=json_body(call))
        if reply.status >= 300:
            raise await refusal(reply, self._network.limits)
        return HttpResponses(reply, self._network.limits, _as_responses)

    async def close(self) -> None:
        pass


def _beside(url: URL, method: str) -> URL:
    """Some agents have a path for each method, and their card names one of them."""
    if method not in ("message/send", "message/stream", "tasks/get", "tasks/cancel"):
        return url
    return at_path(url, f"{url.raw_path.rpartition('/')[0]}/{method.replace('/', ':')}")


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
