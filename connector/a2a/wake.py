"""A pause between polls that a push can cut short."""

import asyncio


class Wake:
    """Thousands of background calls each hold one, and an Event under a timeout would take over 1 kB more."""

    __slots__ = ("_is_set", "_sleeper")

    def __init__(self) -> None:
        self._is_set = False
        self._sleeper: asyncio.Future[None] | None = None

    def set(self) -> None:
        """Ends the current sleep, or else the next one."""
        if self._sleeper and not self._sleeper.done():
            self._sleeper.set_result(None)
        else:
            self._is_set = True

    async def sleep(self, seconds: float) -> None:
        if not self._is_set:
            loop = asyncio.get_running_loop()
            self._sleeper = loop.create_future()
            timer = loop.call_later(seconds, self.set)
            try:
                await self._sleeper
            finally:
                timer.cancel()
        self._is_set = False
