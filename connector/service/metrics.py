"""Prometheus metrics. Every label comes from a closed set: never a URL, an id or anything else that a caller wrote."""

import asyncio
from collections.abc import Callable
from functools import cache

from aiohttp import hdrs, web
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.exposition import choose_encoder

_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 1800)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        of_a_call = ("node", "operation", "outcome")
        calls = Counter("a2a_connector_calls", "Finished calls.", of_a_call, registry=registry)
        seconds = Histogram(
            "a2a_connector_call_seconds", "How long calls took.", of_a_call, registry=registry, buckets=_SECONDS
        )
        requests = Counter("a2a_connector_requests", "Finished requests.", ("route", "outcome"), registry=registry)
        # `labels` checks its arguments and takes a lock each time.
        self._calls, self._seconds, self._requests = cache(calls.labels), cache(seconds.labels), cache(requests.labels)
        self.watch("a2a_connector_asyncio_tasks", "Live asyncio tasks.", lambda: len(asyncio.all_tasks()))

    def watch(self, name: str, meaning: str, read: Callable[[], float]) -> None:
        Gauge(name, meaning, registry=self._registry).set_function(read)

    def count_call(self, node: str, operation: str, outcome: str, seconds: float) -> None:
        self._calls(node, operation, outcome).inc()
        self._seconds(node, operation, outcome).observe(seconds)

    def count_request(self, route: str, outcome: str) -> None:
        self._requests(route, outcome).inc()

    async def serve(self, request: web.Request) -> web.Response:
        encode, content_type = choose_encoder(request.headers.get(hdrs.ACCEPT, ""))
        return web.Response(body=encode(self._registry), headers={hdrs.CONTENT_TYPE: content_type})
