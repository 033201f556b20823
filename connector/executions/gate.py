"""Marks the stretches of work that a shutdown should not cut."""

import asyncio
from contextlib import suppress


class Gate:
    def __init__(self) -> None:
        self._closed = False
        self._inside = 0
        self._empty = asyncio.Event()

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
