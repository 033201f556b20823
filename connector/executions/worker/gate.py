"""Marks the stretches of work that a shutdown should not cut, and lets a burst of messages out a few at a time."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from weakref import WeakValueDictionary

_SENDS_AT_ONCE = 64
_SLOW_SECONDS = 2


class Gate:
    def __init__(self) -> None:
        self._closed = False
        self._inside = 0
        self._empty = asyncio.Event()
        self._turns: WeakValueDictionary[object, asyncio.Semaphore] = WeakValueDictionary()

    async def in_turn(
        self, target: object, claim: Callable[[], Awaitable[None]], send: Callable[[], Awaitable[None]]
    ) -> None:
        """Each message between its claim and its reply holds a connection, and is in doubt after a crash.

        Each target has its own turns. A slow message gives its turn up: some agents reply only when the task has ended.
        """
        turns, held = self._turns.setdefault(target, asyncio.Semaphore(_SENDS_AT_ONCE)), True

        def give_up() -> None:
            nonlocal held
            if held:
                held = False
                turns.release()

        await turns.acquire()
        try:
            await claim()
            slow = asyncio.get_running_loop().call_later(_SLOW_SECONDS, give_up)
            await send()
            slow.cancel()
        finally:
            give_up()

    async def enter(self) -> None:
        if self._closed:
            await asyncio.Future()  # until the shutdown cancels it; the next worker does the work
        self._inside += 1

    def leave(self) -> None:
        self._inside -= 1
        if self._closed and not self._inside:
            self._empty.set()

    async def __aenter__(self) -> None:
        await self.enter()

    async def __aexit__(self, *_exception: object) -> None:
        self.leave()

    async def close(self, seconds: float) -> None:
        """Lets nobody else in, and waits for those inside."""
        self._closed = True
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds if self._inside else 0):
                await self._empty.wait()
