"""What each request and each call leaves behind: a log line, metrics and a span. None holds message content."""

import random
import re
import time
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from aiohttp import web
from opentelemetry import trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from connector.errors import ConnectorError
from connector.net.http import TRACE_HEADERS
from connector.service.telemetry.logs import log_event
from connector.service.telemetry.metrics import Metrics

OK = "ok"
ABANDONED = "abandoned"
"""The outcome when the caller left. Any other outcome is an error's code."""

_REQUEST_ID = "X-Request-Id"
_USABLE_ID = re.compile(r"[\w.:@/+=-]{1,128}", re.ASCII)
_W3C = TraceContextTextMapPropagator()  # not the global one, which would hand a caller's baggage to agents


@dataclass(slots=True)
class Visit:
    """One request."""

    id: str
    route: str
    span: trace.Span | None
    outcome: str = OK
    last_logged: str = OK
    """The outcome of its last failed call."""

    def fields(self) -> dict[str, Any]:
        if self.span and (context := self.span.get_span_context()).is_valid:
            return {"requestId": self.id, "traceId": trace.format_trace_id(context.trace_id)}
        return {"requestId": self.id}


_VISIT: ContextVar[Visit | None] = ContextVar("visit", default=None)


class Telemetry:
    def __init__(self) -> None:
        self.metrics = Metrics()
        provider = trace.get_tracer_provider()
        self._tracer = provider.get_tracer("a2a-connector")
        self._exporting = not isinstance(provider, trace.ProxyTracerProvider | trace.NoOpTracerProvider)

    def begin(self, request: web.Request, route: str) -> Visit:
        """aiohttp gives each request a context of its own, so nothing set here needs to be reset."""
        given = request.headers.get(_REQUEST_ID)
        request_id = given if given and _USABLE_ID.fullmatch(given) else f"{random.getrandbits(64):016x}"
        traced = self._exporting or "traceparent" in request.headers
        visit = Visit(request_id, route, self._start_span(request, route) if traced else None)
        _VISIT.set(visit)
        return visit

    def _start_span(self, request: web.Request, route: str) -> trace.Span:
        """Without an SDK the span is the caller's own, so that `traceparent` is passed on unchanged."""
        parent = _W3C.extract(request.headers)
        span = trace.get_current_span(parent)
        if self._exporting:
            attributes = {"http.request.method": request.method, "http.route": route}
            span = self._tracer.start_span(f"{request.method} {route}", parent, trace.SpanKind.SERVER, attributes)
        headers: dict[str, str] = {}
        _W3C.inject(headers, trace.set_span_in_context(span))
        TRACE_HEADERS.set(headers)
        return span

    def end(self, visit: Visit) -> None:
        self.metrics.count_request(visit.route, visit.outcome)
        if visit.outcome not in (OK, visit.last_logged):  # otherwise a call's own line has said it all
            log_event("request", {**visit.fields(), "route": visit.route, "outcome": visit.outcome})
        if visit.span:
            _end_span(visit.span, visit.outcome)

    def observe(self, node: str, parameters: Mapping[str, Any], error: ConnectorError | None, seconds: float) -> None:
        """The executor's observer. A background execution has no visit."""
        operation, outcome = f"{parameters['resource']}.{parameters['operation']}", error.code if error else OK
        self.metrics.count_call(node, operation, outcome, seconds)
        visit = _VISIT.get()
        call = {"node": node, "operation": operation, "outcome": outcome, "durationMs": round(seconds * 1000, 1)}
        log_event("call", visit.fields() | call if visit else call)
        if visit and error:
            visit.last_logged = outcome
        if self._exporting:
            parent = trace.set_span_in_context(visit.span) if visit and visit.span else None
            attributes = {"a2a_connector.node": node, "a2a_connector.operation": operation}
            began = time.time_ns() - int(seconds * 1e9)
            span = self._tracer.start_span(
                f"{node} {operation}", parent, trace.SpanKind.CLIENT, attributes, start_time=began
            )
            _end_span(span, outcome)


def _end_span(span: trace.Span, outcome: str) -> None:
    if outcome != OK:
        span.set_attribute("error.type", outcome)
        span.set_status(trace.StatusCode.ERROR)
    span.end()


async def add_request_id(request: web.Request, response: web.StreamResponse) -> None:
    if visit := _VISIT.get():
        response.headers[_REQUEST_ID] = visit.id
