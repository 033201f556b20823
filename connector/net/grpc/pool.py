"""Channels, shared between the calls that may share a connection."""

import asyncio
from collections.abc import Hashable

from grpc import ChannelConnectivity
from grpc.aio import Channel
from yarl import URL

from connector.net.auth.access import Access
from connector.net.grpc.connecting import connect
from connector.net.http import Network
from connector.net.urls import origin_of

CALLS_PER_CHANNEL = 100  # many servers allow no more streams, and make further calls wait for a long one to end
IDLE_CHANNELS = 32


class Line:
    """A channel, from the moment that it begins to connect, and the count of the calls that hold it."""

    def __init__(self, opening: asyncio.Task[Channel]) -> None:
        self.opening = opening
        self.users = 0

    @property
    def channel(self) -> Channel | None:
        opening = self.opening
        return opening.result() if opening.done() and not opening.cancelled() and not opening.exception() else None

    @property
    def alive(self) -> bool:
        """A channel that lost its connection is replaced, so that its host is resolved and checked again."""
        if channel := self.channel:
            return channel.get_state() is ChannelConnectivity.READY
        return not self.opening.done() and not self.opening.cancelling()

    def release(self) -> None:
        self.users -= 1
        if not self.users:
            self.opening.cancel()

    async def close(self) -> None:
        self.opening.cancel()
        await asyncio.wait([self.opening])
        if channel := self.channel:
            await channel.close()


class Pool:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._lines: dict[Hashable, list[Line]] = {}
        """The key that was used last is last."""

    async def take(self, url: URL, access: Access) -> tuple[Line, Channel]:
        """A connected channel. Release its line when the call has ended."""
        # The policy depends on who chose the host, so a channel that one call was allowed is no pass for another.
        key = (origin_of(url), access.tls, access.home.raw_host, access.origins)
        lines = self._lines[key] = self._lines.pop(key, [])
        line = next((one for one in lines if one.users < CALLS_PER_CHANNEL and one.alive), None)
        if line is None:
            lines.append(line := Line(asyncio.create_task(self._open(url, access))))
        line.users += 1
        try:
            return line, line.channel or await asyncio.shield(line.opening)
        except BaseException:
            line.release()
            raise

    async def _open(self, url: URL, access: Access) -> Channel:
        for line in self._remove_spare():
            if channel := line.channel:
                await channel.close()
        return await connect(self._network, url, access)

    def _remove_spare(self) -> set[Line]:
        unused = [line for lines in self._lines.values() for line in lines if not line.users]
        spare = set(unused) - set([line for line in unused if line.alive][-IDLE_CHANNELS:])
        kept = {key: [line for line in lines if line not in spare] for key, lines in self._lines.items()}
        self._lines = {key: lines for key, lines in kept.items() if lines}
        return spare

    async def close(self) -> None:
        by_key, self._lines = self._lines, {}
        for lines in by_key.values():
            for line in lines:
                await line.close()
