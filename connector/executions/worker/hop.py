"""Awaits a coroutine on another thread's event loop."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Hop(Generic[T]):
    """`run_coroutine_threadsafe` would hold 3 kB of locks and callbacks for each execution that waits."""

    __slots__ = ("_home", "_outcome", "_task", "_there")

    def __init__(self, there: asyncio.AbstractEventLoop) -> None:
        self._there = there
        self._home = asyncio.get_running_loop()
        self._outcome: asyncio.Future[None] = self._home.create_future()

    async def run(self, action: Coroutine[Any, Any, T]) -> T:
        self._there.call_soon_threadsafe(self._start, action)
        try:
            await self._outcome
        except asyncio.CancelledError:
            _call_on(self._there, self._cancel)
            raise
        return self._task.result()

    def _start(self, action: Coroutine[Any, Any, T]) -> None:
        self._task = asyncio.create_task(action)
        self._task.add_done_callback(self._come_home)

    def _cancel(self) -> None:
        self._task.cancel()

    def _come_home(self, _task: object) -> None:
        _call_on(self._home, self._end)

    def _end(self) -> None:
        if not self._outcome.done():
            self._outcome.set_result(None)


def _call_on(loop: asyncio.AbstractEventLoop, callback: Callable[[], None]) -> None:
    with suppress(RuntimeError):  # at shutdown, either loop may be the first to close
        loop.call_soon_threadsafe(callback)
