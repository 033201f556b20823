"""This process's share of the work: what the engine hands it, and the chores in between."""

from __future__ import annotations

import asyncio
import logging
import time
import traceback
from collections.abc import Awaitable, Callable
from functools import partial
from weakref import WeakValueDictionary

from connector.core.executor import Executor
from connector.errors import ConnectorError
from connector.executions import callbacks, stored
from connector.executions.config import Config
from connector.executions.records import Delivery, Records
from connector.executions.stored import Json
from connector.executions.worker.attempt import Journal
from connector.executions.worker.engine import Engine
from connector.executions.worker.gate import Gate
from connector.executions.worker.peers import BEAT_SECONDS, Peers
from connector.executions.worker.run import Run
from connector.net.http import TRACE_HEADERS
from connector.nodes.base import Background
from connector.store.database import Database, Unavailable
from connector.store.encryption import Cipher

logger = logging.getLogger("connector")

_MOST_STREAMING = 250
"""An open stream takes half as much memory again as the execution that waits on it."""
_DRAIN_SECONDS = 10
_NEWS_SECONDS = 0.25
_SWEEP_SECONDS = 30
_SWEEP_BATCH = 200
_BROKEN = ConnectorError(
    "internal",
    "The connector failed in the middle of this execution, and its messages may have been sent",
    "This is a bug: please report it with the log.",
)


class Worker:
    def __init__(self, executor: Executor, config: Config, database: Database, vault: Cipher) -> None:
        self._executor = executor
        self._config = config
        self._database = database
        self._vault = vault
        self._engine = Engine(database)
        self.records = Records(database, self._engine, vault)
        self._peers = Peers(database, self._engine) if database.shared else None
        self._gate = Gate()
        self._runs: dict[str, Run] = {}
        self._endings: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()
        self._chores: list[asyncio.Task[None]] = []

    async def start(self) -> None:
        if self._peers:
            await self._database.attempt(self._peers.beat)
            self._every(BEAT_SECONDS, partial(self._database.attempt, self._peers.beat))
        capacity = self._executor.limits.max_calls
        await self._database.attempt(self._engine.launch, self, asyncio.get_running_loop(), capacity)
        self._every(min(_SWEEP_SECONDS, max(1, self._config.retention_seconds)), self._sweep)
        if self._peers:
            self._every(BEAT_SECONDS, partial(self._database.attempt, self._peers.take_over))
            self._every(_NEWS_SECONDS, partial(self._hear_news, self._peers))

    async def stop(self) -> None:
        """Lets messages on their way be recorded, and leaves every task running for the next worker to follow."""
        await self._gate.close(_DRAIN_SECONDS)
        for chore in self._chores:
            chore.cancel()
        await asyncio.to_thread(self._engine.stop)
        if self._peers:
            await self._chore(partial(self._database.attempt, self._peers.leave))

    async def run(self, execution_id: str) -> str | None:
        # Known before the record is read, so that no cancellation falls in between.
        run = self._runs[execution_id] = Run(self._executor, self._gate, partial(self._background, execution_id))
        try:
            return await self._run(execution_id, run)
        except Exception as exception:
            _log_bug(exception)
            return self._vault.encrypt_text(stored.result("failed", error=_BROKEN))
        finally:
            if self._runs.get(execution_id) is run:  # a worker that was taken for dead can get its own work back
                del self._runs[execution_id]

    async def _run(self, execution_id: str, run: Run) -> str | None:
        taken = await self._database.in_turn(self.records.take_up, execution_id)
        if taken is None:
            return None
        if taken.cancel_requested:
            run.cancel()
        if taken.trace:
            TRACE_HEADERS.set(taken.trace)
        result = await run.result(taken.job, await self._journal(execution_id))
        return await self._database.attempt(self._vault.encrypt_text, result)

    async def _journal(self, execution_id: str) -> Journal:
        checkpoint = self._engine.checkpointer()

        def read() -> list[dict[int, Json]]:
            found = self._engine.checkpoints(execution_id)
            return [stored.by_item(found, kind, self._vault.decrypt) for kind in (stored.CLAIM, stored.OUTCOME)]

        async def write(name: str, value: Json, urgent: bool) -> None:
            store = self._database.insist if urgent else self._database.in_turn
            await store(lambda: checkpoint(name, self._vault.encrypt_text(value)))

        claims, outcomes = await self._database.in_turn(read)
        return Journal(claims, outcomes, write)

    def _background(self, execution_id: str, item: int) -> Background:
        base = self._config.public_url
        push_url = f"{base}/v1/push/{self._vault.push_secret(execution_id, item)}" if base else None
        return Background(push_url, may_stream=len(self._runs) <= _MOST_STREAMING)

    async def finish(self, execution_id: str, result: str) -> None:
        await self._database.insist(self.records.finish, execution_id, result)
        self._announce(execution_id)

    async def deliver(self, execution_id: str, attempt: int) -> None:
        delivery = await self._database.in_turn(self.records.delivery, execution_id, attempt)
        if delivery is None:
            return
        async with self._gate:
            error = await self._post(delivery)
            pause = callbacks.pause_after(attempt, time.time() - delivery.finished_at) if error else None
            await self._database.insist(self.records.note_attempt, execution_id, attempt, error, pause)
        if error and pause is None:
            logger.warning("Gave up the callback of execution %s after %d attempts", execution_id, attempt)

    async def _post(self, delivery: Delivery) -> str | None:
        try:
            return await callbacks.post(self._executor.network, delivery.callback, delivery.execution)
        except Exception as exception:  # the callback would stay pending, with no further attempt
            _log_bug(exception)
            return f"The connector failed with {type(exception).__name__}"

    def ending(self, execution_id: str) -> asyncio.Event:
        """Set when the execution ends, on whichever worker, for as long as the caller holds on to it."""
        return self._endings.setdefault(execution_id, asyncio.Event())

    def release_waiters(self) -> None:
        for execution_id in list(self._endings):
            self._announce(execution_id)

    def _announce(self, execution_id: str) -> None:
        if ending := self._endings.pop(execution_id, None):
            ending.set()

    async def cancel(self, execution_id: str) -> None:
        if await self._database.attempt(self.records.request_cancel, execution_id):
            self._announce(execution_id)
        elif run := self._runs.get(execution_id):
            run.cancel()

    async def push(self, execution_id: str, item: int) -> None:
        if run := self._runs.get(execution_id):
            run.wake(item)
        elif self._peers:
            await self._database.attempt(self._peers.pass_on_push, execution_id, item)

    async def _hear_news(self, peers: Peers) -> None:
        if not self._runs and not self._endings:
            return
        runs = dict(self._runs)
        news = await self._database.attempt(peers.news, runs, list(self._endings))
        for execution_id in news.to_cancel:
            runs[execution_id].cancel()
        for execution_id, item in news.to_wake:
            runs[execution_id].wake(item)
        for execution_id in news.ended:
            self._announce(execution_id)

    async def _sweep(self) -> None:
        for execution_id in await self._database.in_turn(self._engine.broken_runs):
            await self.finish(execution_id, self._vault.encrypt_text(stored.result("failed", error=_BROKEN)))
            await self._database.in_turn(self._engine.forget, [execution_id])
        expired = partial(self.records.delete_expired, time.time() - self._config.retention_seconds)
        for delete in (expired, self._engine.forget_finished):
            while await self._database.in_turn(delete, _SWEEP_BATCH) == _SWEEP_BATCH:
                pass
        if self._peers:
            await self._database.in_turn(self._peers.drop_stale_pushes)

    def _every(self, seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
        async def repeat() -> None:
            while True:
                await self._chore(chore)
                await asyncio.sleep(seconds)

        self._chores.append(asyncio.create_task(repeat()))

    async def _chore(self, chore: Callable[[], Awaitable[None]]) -> None:
        try:
            await chore()
        except Unavailable as error:
            self._database.report(error)
        except Exception as exception:
            _log_bug(exception)


def _log_bug(exception: Exception) -> None:
    """The exception's own text may quote a message or a secret, so only its place is logged."""
    frames = "".join(traceback.format_tb(exception.__traceback__))
    logger.error("Unexpected %s in executions\n%s", type(exception).__name__, frames)
