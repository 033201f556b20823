"""One worker's turn at an execution: each item is claimed, sent at most once, and followed to its end."""

from __future__ import annotations

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, replace

from connector.errors import ConnectorError, amended
from connector.executions import stored
from connector.executions.gate import Gate
from connector.executions.stored import CLAIM, OUTCOME, Json
from connector.executor import Executor, gather
from connector.items import Item, item_json
from connector.jobs import Job, Outcome, cancel_quietly, failure
from connector.nodes.base import Background, Call

_LAST_LOOK_SECONDS = 30
"""An item whose time ran out while no worker was alive still gets this long to fetch its answer."""
_CANCEL_GRACE_SECONDS = 5
"""A message on its way gets this long to bring back the task's id, without which the task cannot be cancelled."""


@dataclass(slots=True)
class Journal:
    """The items' checkpoints. `write` returns once one is committed; `urgent` ones go ahead of the others."""

    claims: dict[int, Json]
    outcomes: dict[int, Json]
    write: Callable[[str, Json, bool], Awaitable[None]]


class _CanceledError(Exception):
    pass


class Run:
    def __init__(self, executor: Executor, gate: Gate, background: Callable[[int], Background]) -> None:
        self._executor = executor
        self._gate = gate
        self._background = background
        self._cancel_requested = False
        self._active: dict[int, Attempt] = {}
        self._items: defaultdict[int, list[Item]] = defaultdict(list)

    def cancel(self) -> None:
        self._cancel_requested = True
        for attempt in self._active.values():
            attempt.cancel()

    def wake(self, index: int) -> None:
        if attempt := self._active.get(index):
            attempt.wake.set()

    async def result(self, job: Job, journal: Journal) -> Json:
        """Goes on from where the journal ends."""
        try:
            calls = await self._executor.open(job, self._keep, Background())
            outcomes = await self._outcomes(job, calls, journal)
            if self._cancel_requested and None in outcomes:
                items = gather(replace(job, continue_on_fail=True), outcomes)
                return stored.result("canceled", items, claims=journal.claims)
            return stored.result("succeeded", gather(job, outcomes), claims=journal.claims)
        except ConnectorError as error:
            # It can come from `open` too, if a stored credential or a node has gone since the first turn.
            sent = any(journal.outcomes.get(index, {"sent": True})["sent"] for index in journal.claims)
            error = amended(error, retryable=error.retryable and not sent)
            return stored.result("failed", error.items, error, journal.claims)

    async def _keep(self, items: list[Item]) -> None:
        for item in items:
            self._items[item["pairedItem"]["item"]].append(item_json(item))

    async def _outcomes(self, job: Job, calls: list[Call | ConnectorError], journal: Journal) -> list[Outcome | None]:
        outcomes: list[Outcome | None] = [None] * len(calls)
        for index, outcome in journal.outcomes.items():
            outcomes[index] = stored.outcome_of(outcome)
        failed = any(outcome and outcome.error for outcome in outcomes)
        waiting = ((index, call) for index, call in enumerate(calls) if outcomes[index] is None)

        async def work() -> None:
            nonlocal failed
            for index, call in waiting:
                stopped = self._cancel_requested or (failed and not job.continue_on_fail)
                if stopped and index not in journal.claims:
                    continue
                if outcome := await self._outcome(job, index, call, journal):
                    outcomes[index], failed = outcome, failed or outcome.error is not None
                    journal.outcomes[index] = stored.outcome(outcome)
                    if len(calls) > 1:  # a lone item's outcome is stored as the result, a moment later
                        await journal.write(stored.checkpoint_name(OUTCOME, index), journal.outcomes[index], True)

        await _together(work, min(job.concurrency, len(calls)))
        return outcomes

    async def _outcome(self, job: Job, index: int, call: Call | ConnectorError, journal: Journal) -> Outcome | None:
        """None if it was cancelled."""
        if isinstance(call, ConnectorError):
            return Outcome([], call, sent=index in journal.claims)
        background = call.context.background = self._background(index)
        attempt = self._active[index] = Attempt(call, index, journal, self._gate, background.wake)
        if self._cancel_requested:
            attempt.cancel()
        began, error = time.monotonic(), None
        try:
            await call.context.emit(await attempt.items())
        except _CanceledError:
            return None
        except Exception as exception:
            error = failure(call, exception)
        finally:
            del self._active[index]
            await call.close()
        if self._executor.observer:
            self._executor.observer(job.node, call.context.parameters, error, time.monotonic() - began)
        return Outcome(self._items.pop(index, []), error, call.sent)


async def _together(work: Callable[[], Coroutine[None, None, None]], count: int) -> None:
    if count == 1:  # a task group would only add to the memory of an execution that waits
        return await work()
    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(count):
                group.create_task(work())
    except BaseExceptionGroup as broken:
        raise broken.exceptions[0] from None  # the engine knows its own exception only when it comes alone


class Attempt:
    """One item's way through the three phases. A cancellation is its deadline, brought forward."""

    def __init__(self, call: Call, index: int, journal: Journal, gate: Gate, wake: asyncio.Event) -> None:
        self.wake = wake
        self._call = call
        self._index = index
        self._journal = journal
        self._gate = gate
        self._began: float = journal.claims[index]["began"] if index in journal.claims else time.time()
        self._limit: asyncio.Timeout | None = None
        self._canceled = False
        self._finding_task = False

    def cancel(self) -> None:
        if not self._canceled:
            self._canceled = True
            self._cut_short()

    def _cut_short(self) -> None:
        if self._canceled and self._limit and not self._limit.expired():
            grace = _CANCEL_GRACE_SECONDS if self._finding_task else 0
            self._limit.reschedule(asyncio.get_running_loop().time() + grace)

    async def items(self) -> list[Item]:
        call, claim = self._call, self._journal.claims.get(self._index)
        allowed = call.options["timeout"] / 1000
        left = max(self._began + allowed - time.time(), _LAST_LOOK_SECONDS) if claim else allowed
        call.retry.began = time.monotonic() + left - allowed
        try:
            async with asyncio.timeout(left) as self._limit:
                await (self._resume(claim) if claim else self._send())
                self._finding_task = False
                if not call.finished:
                    self._cut_short()
                return await call.follow()
        except TimeoutError:
            if self._canceled or call.options.get("cancelOnAbort"):
                await cancel_quietly(call)
            if self._canceled:
                raise _CanceledError from None
            raise
        finally:
            self._limit = None

    async def _send(self) -> None:
        await self._call.prepare()
        async with self._gate:
            await self._record(urgent=False)
            if self._canceled:
                raise _CanceledError
            self._finding_task = True
            await self._call.start()
            if not self._call.finished:
                await self._record(urgent=True)
        self._note_task()

    async def _resume(self, claim: Json) -> None:
        self._call.retry.sent = self._finding_task = True
        self._cut_short()
        await self._call.resume(claim["handle"])
        if not claim["taskId"]:
            await self._record(urgent=True)

    async def _record(self, *, urgent: bool) -> None:
        self._note_task()
        await self._journal.write(stored.checkpoint_name(CLAIM, self._index), self._journal.claims[self._index], urgent)

    def _note_task(self) -> None:
        known = self._call.explain(ConnectorError("timeout", "", ""))  # how any node tells what it knows of its task
        ids = {"taskId": known.task_id, "contextId": known.context_id}
        self._journal.claims[self._index] = {"handle": self._call.handle(), "began": self._began, **ids}
