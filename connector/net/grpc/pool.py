"""A pool of gRPC channels."""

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


class PooledChannel:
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


class Pool:
    """Shares a channel between calls with the same target and TLS settings."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._channels: dict[Hashable, list[PooledChannel]] = {}
        """In order of use, the most recent last."""

    async def take(self, url: URL, access: Access) -> tuple[PooledChannel, Channel]:
        """A connected channel. Release it when the call has ended."""
        # The policy depends on who chose the host, so that is part of the key.
        key = (origin_of(url), access.tls, access.home.raw_host, access.origins)
        group = self._channels[key] = self._channels.pop(key, [])
        entry = next((one for one in group if one.users < CALLS_PER_CHANNEL and one.alive), None)
        if entry is None:
            group.append(entry := PooledChannel(asyncio.create_task(self._open(url, access))))
        entry.users += 1
        try:
            return entry, entry.channel or await asyncio.shield(entry.opening)
        except BaseException:
            entry.release()
            raise

    async def _open(self, url: URL, access: Access) -> Channel:
        for entry in self._remove_spare():
            if channel := entry.channel:
                await channel.close()
        return await connect(self._network, url, access)

    def _remove_spare(self) -> set[PooledChannel]:
        unused = [entry for group in self._channels.values() for entry in group if not entry.users]
        spare = set(unused) - set([entry for entry in unused if entry.alive][-IDLE_CHANNELS:])
        kept = {key: [entry for entry in group if entry not in spare] for key, group in self._channels.items()}
        self._channels = {key: group for key, group in kept.items() if group}
        return spare

    async def close(self) -> None:
        by_key, self._channels = self._channels, {}
        entries = [entry for group in by_key.values() for entry in group]
        for entry in entries:
            entry.opening.cancel()
        await asyncio.gather(*(entry.opening for entry in entries), return_exceptions=True)
        channels = [channel for entry in entries if (channel := entry.channel)]
        if channels:
            await _drain_completions(channels[0])
        for channel in channels:
            await channel.close()


async def _drain_completions(channel: Channel) -> None:
    """Waits until gRPC has reported the end of the calls that were canceled.

    One queue serves all event loops of a process, and a report for a loop that has closed raises in another loop.
    A watch for a state that the channel is not in ends at once, and passes through that queue behind those reports.
    """
    for _ in range(2):  # one report can start a call's last operation
        await channel.wait_for_state_change(ChannelConnectivity.SHUTDOWN)
