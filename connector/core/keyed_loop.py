"""What a key adds to the item loop: a repeat waits for the first run, and a late reply is still taken."""

from __future__ import annotations

import asyncio
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from connector.core.item_run import ItemRun
from connector.core.jobs import Job, Outcome, failure, stopped_error
from connector.core.loop import ItemLoop
from connector.core.progress import Claim, Progress
from connector.core.stored_progress import Json, StoredProgress, claim_of
from connector.errors import ConnectorError, copy_error
from connector.items import Item
from connector.nodes.base import NO_TASK, Call, Emit

if TYPE_CHECKING:
    from connector.core.executor import Executor
    from connector.store.items import JobKey, Lease
    from connector.store.store import Store

ENDED = ("completed", "failed", "canceled", "rejected")
_LATE_REPLY_SECONDS = 3600
_CANCEL = ("task", "cancel")


class KeyedProgress(StoredProgress):
    """The stored progress of a keyed call. A claim also says how any process can cancel its task."""

    loop: KeyedLoop

    def __init__(self, store: Store, job: JobKey, step: str = "", indexes: Sequence[int] | None = None) -> None:
        super().__init__(store, job, step)
        self._indexes = indexes
        self._is_repeat = False
        self.replayed: set[int] = set()
        self.waiting: set[int] = set()
        """The items that wait for another run, or for the store."""

    def place(self, index: int) -> int:
        return self._indexes[index] if self._indexes else index

    async def take(self, index: int) -> Lease:
        self.waiting.add(index)
        try:
            lease = await super().take(self.place(index))
        finally:
            self.waiting.remove(index)
        lease.on_cancel = self.loop.cancel
        if lease.outcome is not None:
            self.replayed.add(index)
        if lease.claim is not None and not self._is_repeat and self.loop.has_several_items:
            self._is_repeat = True
            try:
                last = await self.store.items.last_item(self.job, self.step)
            except BaseException:
                lease.release()
                raise
            self.last_claimed = bisect_right(self._indexes, last) - 1 if self._indexes else last
        return lease

    def claim_json(self, index: int, claim: Claim) -> Json:
        stored = super().claim_json(index, claim)
        if claim.task.task_id and claim.task.state not in ENDED:
            stored["cancel"] = self.loop.cancel_request(index)
        return stored


class KeyedLoop(ItemLoop):
    """Runs each item in a task, so that the caller's timeout can end the wait without ending the item."""

    def __init__(self, executor: Executor, job: Job, progress: KeyedProgress, emit: Emit | None) -> None:
        super().__init__(executor.shared, job, progress, emit)
        progress.loop = self
        self.has_several_items = len(job.items) > 1
        self._executor = executor
        self._keyed = progress
        self._calls: dict[int, Call] = {}
        self._tasks: dict[int, asyncio.Task[Outcome | None]] = {}

    def interrupt(self) -> None:
        super().interrupt()
        for index, task in self._tasks.items():
            if index in self._keyed.waiting:
                task.cancel()

    def cancel_request(self, index: int) -> Json | None:
        """The job that cancels the item's task, but for the task's id. A workflow's credentials are not kept."""
        job = self._job
        operation = self._executor.registry.schema(job.node).operations.get(_CANCEL)
        if operation is None or index not in self._calls or not isinstance(job.credential, str | dict | None):
            return None
        given = self._calls[index].context.parameters
        parameters = {name: given[name] for name in operation.form.names if name in given}
        return {"node": job.node, "parameters": parameters, "credential": job.credential}

    async def _stored(self, index: int, call: Call | ConnectorError, progress: Progress) -> Outcome | None:
        if isinstance(call, ConnectorError):
            return await super()._stored(index, call, progress)
        self._calls[index] = call
        task = self._tasks[index] = self._executor.keys.spawn(self._run_item(index, call))
        try:
            await asyncio.wait([task], timeout=call.options["timeout"] / 1000)
            if not task.done() and self._leaves_at_timeout(index, task):
                return self._stop_on_error(await self._timed_out(index, call))
            if not task.done():
                await asyncio.wait([task])
        except asyncio.CancelledError:
            task.cancel()
            raise
        finally:
            del self._tasks[index]
        return Outcome([], stopped_error(sent=True), sent=True) if task.cancelled() else task.result()

    async def _run_item(self, index: int, call: Call) -> Outcome | None:
        try:
            outcome = await super()._stored(index, call, self._keyed)
        finally:
            del self._calls[index]
        if (watch := self._job.watch) and outcome and outcome.items and index in self._keyed.replayed:
            await watch([_whole_answer_event(outcome.items[-1])])
        return outcome

    def _leaves_at_timeout(self, index: int, task: asyncio.Task[Outcome | None]) -> bool:
        """An item that waits for another run is given up. One that waits for a blocking agent goes on alone."""
        if index in self._keyed.waiting:
            return task.cancel()
        run = self.running.get(index)
        if run is None or run.call.options.get("cancelOnAbort") or not run.wait_for_late_reply(_LATE_REPLY_SECONDS):
            return False
        run.call.context.emit.disconnect()
        self._executor.keys.spawn(self._end_if_found(run))
        return True

    async def _end_if_found(self, run: ItemRun) -> None:
        """If the agent can find the task, a repeat can too, and need not wait for a reply that may never come."""
        twin = self._executor.registry.open(self._executor.registry.schema(self._job.node), run.call.context)
        try:
            with suppress(ConnectorError):
                await twin.resume(run.call.handle())
                run.interrupt()
        finally:
            await twin.close()

    async def _timed_out(self, index: int, call: Call) -> Outcome:
        """The error has the task's id, if the run that has the item has stored it."""
        task = NO_TASK
        if not call.sent:
            store, job, step = self._keyed.store, self._keyed.job, self._keyed.step
            claim = await store.items.claim_at((job.id, step, self._keyed.place(index)))
            task = claim_of(claim).task if claim else NO_TASK
        error = failure(call, TimeoutError())
        ids = {"task_id": task.task_id or error.task_id, "context_id": task.context_id or error.context_id}
        return Outcome([], copy_error(error, retryable=False, **ids), sent=True)


def _whole_answer_event(answer: Item) -> Item:
    """Only the answer of a watched stream is stored, so a repeat sees it as one event."""
    event = {"event": "task", "delta": answer["json"].get("text", ""), "reset": True, "artifactId": None, "final": True}
    return {**answer, "json": answer["json"] | event}
