"""One worker's turn at an execution: its items, from where the last turn left them, and its result."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from connector.core.executor import Executor
from connector.core.jobs import Job, Outcome, failure, gather
from connector.core.loop import _in_tasks
from connector.errors import ConnectorError, copy_error
from connector.executions import stored
from connector.executions.stored import OUTCOME, Json
from connector.executions.worker.attempt import Attempt, CanceledError, Journal
from connector.executions.worker.gate import Gate
from connector.items import Item, item_json
from connector.nodes.base import Background, Call


class Run:
    def __init__(self, executor: Executor, gate: Gate, background: Callable[[int], Background]) -> None:
        self._executor = executor
        self._gate = gate
        self._background = background
        self._cancel_requested = False
        self._stopped = False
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
            calls = await self._open(job, journal)
            outcomes = await self._outcomes(job, calls, journal)
            if self._cancel_requested and any(map(_was_cut, outcomes)):
                items = gather(replace(job, continue_on_fail=True), outcomes)
                return stored.result("canceled", items, claims=journal.claims)
            return stored.result("succeeded", gather(job, outcomes), claims=journal.claims)
        except ConnectorError as error:
            sent = any(journal.outcomes.get(index, {"sent": True})["sent"] for index in journal.claims)
            error = copy_error(error, retryable=error.retryable and not sent)
            return stored.result("failed", error.items, error, journal.claims)

    async def _open(self, job: Job, journal: Journal) -> list[Call | ConnectorError]:
        try:
            return await self._executor.open(job, self._keep, Background())
        except ConnectorError as error:  # a stored credential or a node has gone since the execution was accepted
            finished = [item for _, outcome in sorted(journal.outcomes.items()) for item in outcome["items"]]
            raise copy_error(error, items=finished) from None

    async def _keep(self, items: list[Item]) -> None:
        for item in items:
            self._items[item["pairedItem"]["item"]].append(item_json(item))

    async def _outcomes(self, job: Job, calls: list[Call | ConnectorError], journal: Journal) -> list[Outcome | None]:
        outcomes: list[Outcome | None] = [None] * len(calls)
        for index, outcome in journal.outcomes.items():
            outcomes[index] = stored.outcome_of(outcome)
        self._stopped = not job.continue_on_fail and any(outcome and outcome.error for outcome in outcomes)
        waiting = enumerate(calls)

        async def work() -> None:
            for index, call in waiting:
                wanted = index in journal.claims or not (self._cancel_requested or self._stopped)
                if wanted and outcomes[index] is None:
                    outcomes[index] = await self._settle(job, index, call, journal)

        await _in_tasks(work, min(job.concurrency, len(calls)))
        return outcomes

    async def _settle(self, job: Job, index: int, call: Call | ConnectorError, journal: Journal) -> Outcome | None:
        """The item's outcome, stored; or None if it was cancelled."""
        if isinstance(call, ConnectorError):
            return Outcome([], call, sent=index in journal.claims)
        background = call.context.background = self._background(index)
        attempt = self._active[index] = Attempt(call, index, journal, self._gate, background.wake)
        if self._cancel_requested:
            attempt.cancel()
        try:
            if outcome := await self._outcome(job, index, call, attempt):
                self._stopped |= bool(outcome.error) and not job.continue_on_fail
                journal.outcomes[index] = stored.outcome(outcome)
                await _store(index, attempt, journal, alone=len(job.items) == 1)
            return outcome
        finally:
            attempt.release()

    async def _outcome(self, job: Job, index: int, call: Call, attempt: Attempt) -> Outcome | None:
        began, error = time.monotonic(), None
        try:
            await call.context.emit(await attempt.items())
        except CanceledError:
            return None
        except Exception as exception:
            error = failure(call, exception)
        finally:
            del self._active[index]
            await call.close()
        if self._executor.shared.observer:
            self._executor.shared.observer(job.node, call.context.parameters, error, time.monotonic() - began)
        return Outcome(self._items.pop(index, []), error, call.sent)


async def _store(index: int, attempt: Attempt, journal: Journal, *, alone: bool) -> None:
    """A lone item's outcome is stored as the result a moment later. That will do if its task can be fetched again."""
    if attempt.unrecorded or not alone:
        await journal.write(stored.checkpoint_name(OUTCOME, index), journal.outcomes[index], True)
    if attempt.unrecorded and not alone and journal.claims[index]["taskId"]:
        await attempt.record(urgent=True)  # for the execution's `tasks`


def _was_cut(outcome: Outcome | None) -> bool:
    return outcome is None or (outcome.error is not None and outcome.error.code == "outcome_unknown")
