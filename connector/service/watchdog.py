"""Ends the requests of callers who send their body, or read their reply, too slowly."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass

from aiohttp import web

from connector.errors import ConnectorError
from connector.service.settings import Settings
from connector.service.telemetry.logs import log_event
from connector.service.telemetry.requests import RequestRecord

_MIN_BYTES_PER_SECOND = 1024
_CHECKS_PER_LIMIT = 4


class SlowRequest(ConnectorError):
    """Raised by the read of a body that arrives too slowly."""

    def __init__(self) -> None:
        hint = "Send the whole body without pauses, or raise --read-seconds."
        super().__init__("timeout", "The request's body arrived too slowly", hint, retryable=True)


@dataclass(slots=True)
class _Transfer:
    """The progress of one direction of a request."""

    limit_seconds: float
    position: int = 0
    waited_seconds: float = 0

    def is_too_slow(self, position: int, elapsed: float, *, pending: bool) -> bool:
        if not pending or position - self.position >= _MIN_BYTES_PER_SECOND * self.limit_seconds:
            self.position, self.waited_seconds = position, 0
        else:
            self.waited_seconds += elapsed
        return self.waited_seconds > self.limit_seconds


class Watchdog:
    """Checks all running requests at intervals, so that a request needs no timer of its own.

    It counts intervals, not clock time, so a pause of the service itself is not held against a caller.
    """

    def __init__(self, settings: Settings) -> None:
        self._read_seconds, self._write_seconds = settings.read_seconds, settings.write_seconds
        self._interval = min(self._read_seconds, self._write_seconds) / _CHECKS_PER_LIMIT
        self._requests: dict[int, tuple[web.Request, RequestRecord, _Transfer, _Transfer]] = {}

    def add(self, request: web.Request, record: RequestRecord) -> None:
        self._requests[id(request)] = request, record, _Transfer(self._read_seconds), _Transfer(self._write_seconds)

    def remove(self, request: web.Request) -> None:
        del self._requests[id(request)]

    async def running(self, _: web.Application) -> AsyncIterator[None]:
        """For the application's `cleanup_ctx`."""
        task = asyncio.create_task(self._run())
        yield
        task.cancel()

    async def _run(self) -> None:
        while True:
            await asyncio.sleep(self._interval)
            for watched in list(self._requests.values()):
                self._check(*watched)

    def _check(self, request: web.Request, record: RequestRecord, read: _Transfer, write: _Transfer) -> None:
        if (transport := request.transport) is None:
            return
        body, unsent = request.content, transport.get_write_buffer_size()
        if not body.is_eof() and read.is_too_slow(body.total_bytes, self._interval, pending=True):
            body.set_exception(SlowRequest())
        if write.is_too_slow(request.writer.output_size - unsent, self._interval, pending=unsent > 0):
            log_event("slow_reader", {**record.fields(), "route": record.route, "limit": "--write-seconds"})
            transport.abort()
