"""The HTTP+JSON binding, for 0.3 and 1.0."""

from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

from yarl import URL

from connector.a2a.bindings.http import STREAMING, HttpResponses, error_of, request_headers
from connector.a2a.endpoint import Endpoint
from connector.a2a.model import Json
from connector.a2a.quirks.servers import for_dotnet_list, for_java_rest
from connector.a2a.wire.errors import with_envelope
from connector.a2a.wire.writing import Request, Verb
from connector.net.auth.access import Access
from connector.net.body import json_body
from connector.net.faults import Fault
from connector.net.http import Network

_PATHS: dict[Verb, tuple[str, str]] = {
    "send": ("POST", "message:send"),
    "stream": ("POST", "message:stream"),
    "get": ("GET", "tasks/{task}"),
    "list": ("GET", "tasks"),
    "cancel": ("POST", "tasks/{task}:cancel"),
    "subscribe": ("GET", "tasks/{task}:subscribe"),  # one SDK refuses POST, so GET is tried first
    "set_push": ("POST", "tasks/{task}/pushNotificationConfigs"),
    "get_push": ("GET", "tasks/{task}/pushNotificationConfigs/{config}"),
    "list_push": ("GET", "tasks/{task}/pushNotificationConfigs"),
    "delete_push": ("DELETE", "tasks/{task}/pushNotificationConfigs/{config}"),
    "card": ("GET", "{card}"),
}
_IN_THE_PATH = ("id", "name", "parent", "taskId")


class Rest:
    """Sends each request to the path of its operation."""

    def __init__(self, network: Network) -> None:
        self._network = network

    async def open(self, endpoint: Endpoint, request: Request, access: Access, extensions: list[str]) -> HttpResponses:
        endpoint.dialect.method(request.verb)  # raises if this version lacks the operation
        if endpoint.is_java_rest:
            request = replace(request, params=for_java_rest(request.params))
        try:
            return await self._open(_PATHS[request.verb][0], endpoint, request, access, extensions)
        except Fault as fault:
            if request.verb == "subscribe" and fault.status in (400, 404, 405, 501):
                return await self._open("POST", endpoint, request, access, extensions)
            if request.verb == "list" and (params := for_dotnet_list(request.params, fault.message)):
                return await self._open("GET", endpoint, replace(request, params=params), access, extensions)
            raise

    async def _open(
        self, method: str, endpoint: Endpoint, request: Request, access: Access, extensions: list[str]
    ) -> HttpResponses:
        reply = await self._network.request(
            method,
            request.location or _url(endpoint, request, with_query=method != "POST"),
            access,
            headers=request_headers(endpoint, request, extensions),
            body=json_body(request.params) if method == "POST" else None,
            once=request.once,
        )
        if reply.status >= 300:
            raise await error_of(reply, self._network.limits)
        return HttpResponses(reply, self._network.limits, partial(_as_responses, streaming=request.verb in STREAMING))


def _url(endpoint: Endpoint, request: Request, *, with_query: bool) -> URL:
    dialect, task, config = endpoint.dialect, _segment(request.task_id), _segment(request.config_id)
    path = _PATHS[request.verb][1].format(task=task, config=config, card=dialect.rest_card_path)
    base = endpoint.url.raw_path.rstrip("/").removesuffix(dialect.rest_prefix) + dialect.rest_prefix
    if endpoint.tenant and dialect.has_tenant:
        base += "/" + _segment(endpoint.tenant)
    params = request.params if with_query else {}
    query = urlencode({name: _query_value(value) for name, value in params.items() if name not in _IN_THE_PATH})
    query = "&".join(filter(None, (endpoint.url.raw_query_string, query)))
    return URL(f"{endpoint.url.origin()}{base}/{path}{'?' if query else ''}{query}", encoded=True)


def _segment(value: str | None) -> str:
    escaped = quote(value or "", safe="")
    return escaped.replace(".", "%2E") if escaped in (".", "..") else escaped


def _query_value(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _as_responses(values: list[Any], *, streaming: bool) -> list[Json]:
    responses = []
    for value in values:
        if streaming and type(value) is list:  # a stream as one JSON array, as gRPC gateways send it
            responses += _as_responses(value, streaming=False)
        elif type(value) is dict and (value.get("error") or "jsonrpc" in value):
            responses.append(value)
        elif type(value) in (dict, list):
            responses.append(with_envelope(value) if type(value) is dict else {"result": value})
    return responses
