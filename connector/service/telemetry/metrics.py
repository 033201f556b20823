"""Prometheus metrics. Every label comes from a closed set: never a URL, an id or anything else that a caller wrote."""

import asyncio
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from aiohttp import hdrs, web
from prometheus_client import CollectorRegistry, Gauge, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector
from prometheus_client.utils import INF, floatToGoString

_BOUNDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 1800, INF)
_OF_A_CALL = ("node", "operation", "outcome")


@dataclass(slots=True)
class _Durations:
    by_bound: list[int] = field(default_factory=lambda: [0] * len(_BOUNDS))
    seconds: float = 0


class Metrics(Collector):
    """Counts in plain numbers until it is scraped: one event loop needs none of the locks in the library's counters."""

    def __init__(self) -> None:
        self._calls: defaultdict[tuple[str, str, str], _Durations] = defaultdict(_Durations)
        self._requests: Counter[tuple[str, str]] = Counter()
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)
        self.watch("a2a_connector_asyncio_tasks", "Live asyncio tasks.", lambda: len(asyncio.all_tasks()))

    def watch(self, name: str, meaning: str, read: Callable[[], float]) -> None:
        Gauge(name, meaning, registry=self._registry).set_function(read)

    def count_call(self, node: str, operation: str, outcome: str, seconds: float) -> None:
        durations = self._calls[node, operation, outcome]
        durations.by_bound[bisect_left(_BOUNDS, seconds)] += 1
        durations.seconds += seconds

    def count_request(self, route: str, outcome: str) -> None:
        self._requests[route, outcome] += 1

    def collect(self) -> Iterator[Metric]:
        calls = CounterMetricFamily("a2a_connector_calls", "Finished calls.", labels=_OF_A_CALL)
        seconds = HistogramMetricFamily("a2a_connector_call_seconds", "How long calls took.", labels=_OF_A_CALL)
        for of_a_call, durations in self._calls.items():
            buckets = zip(map(floatToGoString, _BOUNDS), accumulate(durations.by_bound), strict=True)
            calls.add_metric(of_a_call, sum(durations.by_bound))
            seconds.add_metric(of_a_call, list(buckets), durations.seconds)
        requests = CounterMetricFamily("a2a_connector_requests", "Finished requests.", labels=("route", "outcome"))
        for of_a_request, count in self._requests.items():
            requests.add_metric(of_a_request, count)
        yield from (calls, seconds, requests)

    async def serve(self, request: web.Request) -> web.Response:
        encode, content_type = choose_encoder(request.headers.get(hdrs.ACCEPT, ""))
        return web.Response(body=encode(self._registry), headers={hdrs.CONTENT_TYPE: content_type})
