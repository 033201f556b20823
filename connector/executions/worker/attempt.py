"""One item's way through the three phases: it is claimed, sent at most once, and followed to its end."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from connector.core.item_run import _cancel_task
from connector.errors import ConnectorError
from connector.executions import stored
from connector.executions.stored import CLAIM, Json
from connector.executions.worker.gate import Gate
from connector.items import Item
from connector.nodes.base import Call

_LAST_LOOK_SECONDS = 30
"""An item whose time ran out while no worker was alive still gets this long to fetch its answer."""
_CANCEL_GRACE_SECONDS = 5
"""A message on its way gets this long to bring back the task's id, without which the task cannot be cancelled."""
_WATCH_SECONDS = 0.2


@dataclass(slots=True)
class Journal:
    """The items' checkpoints. `write` returns once one is committed; `urgent` ones go ahead of the others."""

    claims: dict[int, Json]
    outcomes: dict[int, Json]
    write: Callable[[str, Json, bool], Awaitable[None]]


class CanceledError(Exception):
    pass


class Attempt:
    """A cancellation is its deadline, brought forward."""

    def __init__(self, call: Call, index: int, journal: Journal, gate: Gate, wake: asyncio.Event) -> None:
        self.wake = wake
        self.unrecorded = False
        """Whether another worker could not go on from what is stored. A shutdown waits for that, until `release`."""
        self._call = call
        self._index = index
        self._journal = journal
        self._gate = gate
        self._began: float = journal.claims[index]["began"] if index in journal.claims else time.time()
        self._limit: asyncio.Timeout | None = None
        self._canceled = False
        self._resuming = False

    def cancel(self) -> None:
        if not self._canceled:
            self._canceled = True
            self._cut_short()

    def _cut_short(self) -> None:
        if self._canceled and self._limit and not self._limit.expired():
            grace = _CANCEL_GRACE_SECONDS if self.unrecorded or self._resuming else 0
            self._limit.reschedule(asyncio.get_running_loop().time() + grace)

    def release(self) -> None:
        if self.unrecorded:
            self.unrecorded = False
            self._gate.leave()

    async def items(self) -> list[Item]:
        call, claim = self._call, self._journal.claims.get(self._index)
        allowed = call.options["timeout"] / 1000
        left = max(self._began + allowed - time.time(), _LAST_LOOK_SECONDS) if claim else allowed
        call.retry.began = time.monotonic() + left - allowed
        try:
            async with asyncio.timeout(left) as self._limit:
                await (self._resume(claim) if claim else self._send())
                self._resuming = False
                if not call.finished:
                    self._cut_short()
                return await (self._follow_and_record() if self.unrecorded else call.follow())
        except TimeoutError:
            if self._canceled or call.options.get("cancelOnAbort"):
                await _cancel_task(call)
            if call.sent and not self._note_task() and self._canceled:
                raise _canceled_too_late() from None
            if self._canceled:
                raise CanceledError from None
            raise
        finally:
            self._limit = None

    async def _send(self) -> None:
        call = self._call
        await call.prepare()
        go_on = self._stop_the_clock()
        await self._gate.in_turn(call.context.parameters.get("agentUrl"), partial(self._claim, go_on), call.start)
        has_task = self._note_task()
        if not call.finished:
            await self.record(urgent=True)
            if has_task or not call.sent:
                self.release()

    def _stop_the_clock(self) -> Callable[[], None]:
        """Waiting for a turn does not count towards the timeout, but a cancellation still ends it."""
        limit, stopped = self._limit, time.monotonic()
        assert limit
        deadline = limit.when() or 0
        if not self._canceled:
            limit.reschedule(None)

        def go_on() -> None:
            waited = time.monotonic() - stopped
            self._began += waited
            self._call.retry.began += waited
            if not self._canceled:
                limit.reschedule(deadline + waited)

        return go_on

    async def _claim(self, start_the_clock: Callable[[], None]) -> None:
        start_the_clock()
        await self._gate.enter()
        self.unrecorded = True
        await self.record(urgent=False)
        if self._canceled:
            raise CanceledError

    async def _resume(self, claim: Json) -> None:
        self._resuming = True
        self._cut_short()
        await self._call.resume(claim["handle"])
        if not claim["taskId"]:
            await self.record(urgent=True)

    async def _follow_and_record(self) -> list[Item]:
        """A stream may begin with a message, and name its task only later."""
        following = asyncio.ensure_future(self._call.follow())
        try:
            while self.unrecorded and not (await asyncio.wait([following], timeout=_WATCH_SECONDS))[0]:
                if not self._call.finished and self._note_task():
                    await self.record(urgent=True)
                    self.release()
                    self._cut_short()
            return await following
        finally:
            following.cancel()
            await asyncio.gather(following, return_exceptions=True)
            self._note_task()

    async def record(self, *, urgent: bool) -> None:
        self._note_task()
        await self._journal.write(stored.checkpoint_name(CLAIM, self._index), self._journal.claims[self._index], urgent)

    def _note_task(self) -> bool:
        """Brings the claim up to date in memory, and tells whether it names a task."""
        known = self._call.explain(ConnectorError("timeout", "", ""))  # how any node tells what it knows of its task
        ids = {"taskId": known.task_id, "contextId": known.context_id}
        self._journal.claims[self._index] = {"handle": self._call.handle(), "began": self._began, **ids}
        return bool(known.task_id)


def _canceled_too_late() -> ConnectorError:
    return ConnectorError(
        "outcome_unknown",
        "The request had left when the execution was canceled, and no task is known that could be stopped",
        "It may still take effect: check on the remote side before you send it again.",
    )
