"""HTTP Request, through the connector's egress policy."""

import asyncio
from contextlib import closing
from typing import Any

from connector.errors import ConnectorError, cause_of, copy_error, error_json
from connector.items import Item
from connector.net import faults
from connector.net.faults import Fault
from connector.net.http import Reply
from connector.net.redaction import redact
from connector.net.urls import display_url
from connector.workflow.load.form import Form
from connector.workflow.run.node_run import Current, Turn
from connector.workflow.steps.base import Step
from connector.workflow.steps.http.reply import items_of
from connector.workflow.steps.http.request import Request, build_request
from connector.workflow.steps.http.settings import read_first_settings, read_settings

_AT_ONCE = 32

_Result = list[Item] | ConnectorError


class HttpRequest(Step):
    versions = (1, 2, 3, 4, 4.1, 4.2, 4.3, 4.4, 4.5)
    calls_out = True

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        self._settings = read_first_settings(form) if self.version < 3 else read_settings(form)

    async def run(self, turn: Turn) -> None:
        requests = [await self._request(current) async for current in turn.each()]
        if size := self._settings.batch_size:
            turn.history.count_waiting((len(requests) - 1) // size * self._settings.batch_seconds)
        slots = asyncio.Semaphore(_AT_ONCE)
        calls: list[asyncio.Task[_Result]] = []
        async with asyncio.TaskGroup() as group:
            for index, request in enumerate(requests):
                await self._pause(index)
                await slots.acquire()
                calls.append(group.create_task(self._with_retries(turn.at(index), request)))
                calls[-1].add_done_callback(lambda _: slots.release())
        turn.give_results([(turn.at(index), *_parts(call.result())) for index, call in enumerate(calls)], _json)

    async def _request(self, current: Current) -> Request | ConnectorError:
        """Every item's, before the first is sent."""
        try:
            request = await build_request(self._settings, current)
        except ConnectorError as error:
            if not current.turn.continues or error.code == "unsupported":
                raise current.blame(error) from None
            return error
        current.turn.history.count_bytes(request.size)
        return request

    async def _pause(self, started: int) -> None:
        size, seconds = self._settings.batch_size, self._settings.batch_seconds
        if started and size and started % size == 0:
            await asyncio.sleep(seconds)

    async def _with_retries(self, current: Current, request: Request | ConnectorError) -> _Result:
        if isinstance(request, ConnectorError):
            return request
        result: _Result = []
        async for _ in current.turn.tries():
            result = await self._attempt(current, request)
            if not _worth_repeating(request, result):
                break
        if isinstance(result, ConnectorError):
            return copy_error(result, cause=redact(cause_of(result), request.secrets()))
        return result

    async def _attempt(self, current: Current, request: Request) -> _Result:
        history = current.turn.history
        history.writes += not request.is_read
        try:
            reply, body = await _exchange(current.turn, request)
            if not 200 <= reply.status < 300 and not self._settings.never_error:
                raise faults.status_fault(display_url(reply.url), reply.status, reply.headers, body)
            return items_of(self._settings, current, reply, body)
        except ConnectorError as error:
            history.writes -= not request.is_read and _was_turned_away(error)
            return error


async def _exchange(turn: Turn, request: Request) -> tuple[Reply, bytes]:
    """As in n8n, the time limit is on silence."""
    try:
        async with asyncio.timeout(request.seconds) as silence:
            reply = await turn.executor.network.request(
                request.method,
                request.url,
                request.access,
                headers=request.headers,
                body=request.body,
                redirects=request.redirects,
            )
            with closing(reply):
                chunks = []
                while not reply.at_end:
                    silence.reschedule(asyncio.get_running_loop().time() + request.seconds)
                    chunks.append(await reply.chunk())
                    turn.history.count_bytes(len(chunks[-1]))
        return reply, b"".join(chunks)
    except TimeoutError:
        cause = f"{display_url(request.url)} was silent for {request.seconds:g} s"
        raise ConnectorError("timeout", cause, "Raise the node's timeout option.", retryable=True) from None


def _was_turned_away(error: ConnectorError) -> bool:
    """No connection, or a busy server. Other statuses say nothing sure: a connector's 424 may follow a message."""
    return isinstance(error, Fault) and error.code == "unreachable" and not error.accepted


def _worth_repeating(request: Request, result: _Result) -> bool:
    if isinstance(result, ConnectorError):
        return result.code not in ("forbidden_target", "too_large") and (request.repeatable or _was_turned_away(result))
    return request.repeatable and bool(result) and result[0]["json"].get("error") not in (None, False)


def _parts(result: _Result) -> tuple[list[Item], ConnectorError | None]:
    return ([], result) if isinstance(result, ConnectorError) else (result, None)


def _json(error: ConnectorError) -> Any:
    return error_json(error) | {"status": error.status if isinstance(error, Fault) else None}
