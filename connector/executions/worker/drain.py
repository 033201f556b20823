"""Counts the work that a shutdown should wait for."""

import asyncio
from contextlib import suppress


class Drain:
    """Work calls `enter` before it sends something, and `leave` once another worker could go on from what is stored."""

    def __init__(self) -> None:
        self._closed = False
        self._count = 0
        self._empty = asyncio.Event()

    async def enter(self) -> None:
        if self._closed:
            await asyncio.Future()  # until the shutdown cancels it; the next worker does the work
        self._count += 1

    def leave(self) -> None:
        self._count -= 1
        if self._closed and not self._count:
            self._empty.set()

    async def close(self, seconds: float) -> None:
        """Lets no more work begin, and waits for the work that has begun."""
        self._closed = True
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds if self._count else 0):
                await self._empty.wait()
