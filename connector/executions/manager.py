"""What callers can do with executions."""

from __future__ import annotations

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

from connector.core.executor import Executor
from connector.core.jobs import Job
from connector.errors import ConnectorError
from connector.executions import callbacks, stored
from connector.executions.config import Config
from connector.executions.stored import Json
from connector.executions.worker.service import Worker
from connector.net.http import TRACE_HEADERS
from connector.store.database import Database
from connector.store.encryption import Cipher

_ID = re.compile(r"[0-9a-f]{32}")
_UNFINISHED = ("queued", "running")
_CANCEL_WAIT_SECONDS = 12


class Executions:
    def __init__(self, executor: Executor, database: Database, vault: Cipher, worker: Worker) -> None:
        self._executor = executor
        self._attempt = database.attempt
        self._vault = vault
        self._worker = worker
        self._records = worker.records

    async def submit(self, job: Job, callback: Any = None) -> Json:
        """Returns once the execution is stored. What a direct call would refuse before sending is refused here."""
        checked = callbacks.read_callback(callback)
        await self._executor.open(replace(job, defaults=stored.DEFAULTS))
        if checked:
            await callbacks.check_target(self._executor.network, checked)
        trace = dict(TRACE_HEADERS.get() or {})
        return await self._attempt(self._records.accept, stored.request(job), checked, job.key, trace)

    async def get(self, execution_id: str, wait: float = 0) -> Json:
        """As soon as it has ended, or as it stands after `wait` seconds."""
        ending = self._worker.ending(_checked(execution_id))
        if wait and await self._attempt(self._records.status, execution_id) in _UNFINISHED:
            with suppress(TimeoutError):
                await asyncio.wait_for(ending.wait(), wait)
        execution = await self._attempt(self._records.get, execution_id)
        if execution is None:
            raise _not_found()
        return execution

    async def page(self, status: str | None, before: str | None, limit: int) -> Json:
        return await self._attempt(self._records.page, status, before, limit)

    async def cancel(self, execution_id: str) -> Json:
        # Once the wish is stored the run must hear of it, even if the caller has left.
        await asyncio.shield(self._worker.cancel(_checked(execution_id)))
        return await self.get(execution_id, _CANCEL_WAIT_SECONDS)

    async def delete(self, execution_id: str) -> None:
        if await self._attempt(self._records.delete, _checked(execution_id)):
            return
        if await self._attempt(self._records.status, execution_id) is None:
            raise _not_found()
        raise ConnectorError("conflict", "The execution has not ended", "Cancel it first, or wait for it.")

    def push_target(self, secret: str) -> tuple[str, int] | None:
        return self._vault.push_target(secret)

    async def push(self, execution_id: str, item: int) -> None:
        await self._worker.push(execution_id, item)

    def release_waiters(self) -> None:
        """Answers every long poll now, so that none holds up a shutdown."""
        self._worker.release_waiters()


@asynccontextmanager
async def open_executions(executor: Executor, config: Config) -> AsyncIterator[Executions]:
    """Takes up the stored work. On SQLite, the caller holds the folder's lock."""
    store = await executor.store.open()
    worker = Worker(executor, config, store.database, store.cipher)
    try:
        await worker.start()
        yield Executions(executor, store.database, store.cipher, worker)
    finally:
        await worker.stop()


def _checked(execution_id: str) -> str:
    if not _ID.fullmatch(execution_id):
        raise _not_found()
    return execution_id


def _not_found() -> ConnectorError:
    hint = "Check the id. An execution is deleted when its retention time is over."
    return ConnectorError("not_found", "There is no such execution", hint)
