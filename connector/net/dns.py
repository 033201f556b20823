"""DNS lookups on their own threads, so that one agent's slow name server does not delay calls to others."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor

from connector.net.cache import SharedCache

Found = list[tuple[socket.AddressFamily, str]]

_THREADS = 64  # a lookup cannot be interrupted, and an event loop has only a few threads for them
_KEEP_SECONDS = 1


class DnsCache:
    """Resolves host names. Concurrent calls for one name share a lookup."""

    def __init__(self) -> None:
        self._threads: ThreadPoolExecutor | None = None
        self._found: SharedCache[Found] = SharedCache(1024, lambda _: _KEEP_SECONDS)

    async def find(self, host: str) -> Found:
        return await self._found.get(host, lambda: self._in_thread(host))

    async def _in_thread(self, host: str) -> Found:
        self._threads = self._threads or ThreadPoolExecutor(_THREADS, "lookup")
        return await asyncio.get_running_loop().run_in_executor(self._threads, _look_up, host)

    def close(self) -> None:
        threads, self._threads = self._threads, None
        if threads:
            threads.shutdown(wait=False)


def _look_up(host: str, flags: int = socket.AI_ADDRCONFIG) -> Found:
    try:
        found = socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM, flags=flags)
    except socket.gaierror:
        if host != "localhost" or not flags:
            raise
        return _look_up(host, 0)  # with that flag, a Windows machine that is offline does not know its own name
    return [(family, address[0]) for family, _, _, _, address in found if isinstance(address[0], str)]
