"""Starts and stops executions with the service. It imports nothing heavy until there is something to run."""

from __future__ import annotations

import asyncio
from contextlib import AsyncExitStack
from contextvars import Context
from importlib.util import find_spec
from typing import TYPE_CHECKING

from connector.core.executor import Executor
from connector.errors import missing_extra
from connector.executions.config import Config

if TYPE_CHECKING:
    from connector.executions.manager import Executions

_EXTRA = ("dbos",)


class LazyExecutions:
    """Opens `Executions` at the start if there is stored work, and otherwise on first use."""

    def __init__(self, executor: Executor, config: Config) -> None:
        self._executor = executor
        self._config = config
        self._stack = AsyncExitStack()
        self._opening: asyncio.Task[Executions] | None = None
        self.running: Executions | None = None

    async def start(self) -> None:
        """On SQLite it takes the folder's lock, which keeps a second service out."""
        store = self._executor.store
        await store.start()
        if store.config.database_url:
            await self.executions()
        elif all(map(find_spec, _EXTRA)) and not store.folder_error:
            from connector.store.folder import Folder

            self._stack.enter_context(Folder(store.config.data_dir).locked())
            if store.opened and await store.opened.has_rows("executions"):
                await self.executions()

    async def executions(self) -> Executions:
        if self.running:
            return self.running
        if self._opening is None or self._opening.done():
            # The engine must not inherit the request that happens to come first, nor end with it.
            self._opening = asyncio.create_task(self._open(), context=Context())
        return await asyncio.shield(self._opening)

    async def _open(self) -> Executions:
        if not all(map(find_spec, _EXTRA)):
            raise missing_extra("executions", "Running in the background")
        if error := self._executor.store.folder_error:  # memory would not keep an execution through a restart
            raise error
        from connector.executions.manager import Executions
        from connector.executions.worker.worker import Worker

        store = await self._executor.store.open()
        worker = Worker(self._executor, self._config, store)
        async with AsyncExitStack() as started:
            started.push_async_callback(worker.stop)
            await worker.start()
            self._stack.push_async_exit(started.pop_all())
        self.running = Executions(self._executor, store, worker)
        return self.running

    async def stop(self) -> None:
        if self._opening:
            await asyncio.wait([self._opening])
        await self._stack.aclose()
