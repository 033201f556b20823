"""A TCP relay on loopback that cuts one reply short, as a proxy or a bad network would."""

import asyncio
import re
from contextlib import suppress

_PORT = re.compile(r"(?<=127\.0\.0\.1:)\d+")


class Relay:
    """Use it with `async with`, and call `relay.endpoint` in place of `endpoint` (a URL or `host:port`).

    Once a request that holds the text `marker` has passed, that connection carries `cut_after` more bytes of reply and
    is then closed at both ends. Every other connection is left alone, and with `cut_after=None` that one is too.
    `cut_when` is awaited between the last byte and the closing.
    """

    def __init__(self, endpoint, marker, cut_after=None, cut_when=None):
        self._target = endpoint
        self._marker = marker.encode()
        self._cut_after = cut_after
        self._cut_when = cut_when
        self._marked = None
        self._connections = []
        self.reply_size = 0
        """The bytes that were let through since the marker passed."""
        self.delivered = bytearray()
        """All that the client got on that connection."""

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.endpoint = _PORT.sub(str(self._server.sockets[0].getsockname()[1]), self._target)
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    @property
    def was_cut(self):
        return self._marked is not None and self.reply_size == self._cut_after

    def _accept(self, reader, writer):
        self._connections.append(asyncio.create_task(self._connect(reader, writer)))

    async def _connect(self, from_client, to_client):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", int(_PORT.search(self._target)[0]))
        delivered = bytearray()
        pumps = [
            asyncio.create_task(self._pass_requests(from_client, to_server, delivered)),
            asyncio.create_task(self._pass_replies(from_server, to_client, delivered)),
        ]
        try:
            await asyncio.wait(pumps, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for pump in pumps:
                pump.cancel()
            to_client.close()
            to_server.close()

    async def _pass_requests(self, reader, writer, delivered):
        seen = bytearray()
        with suppress(ConnectionError):
            while data := await reader.read(65536):
                seen += data
                if self._marked is None and self._marker in seen:
                    self._marked = self.delivered = delivered
                writer.write(data)

    async def _pass_replies(self, reader, writer, delivered):
        with suppress(ConnectionError):
            while data := await reader.read(65536):
                marked = self._marked is delivered
                if marked:
                    data = data if self._cut_after is None else data[: self._cut_after - self.reply_size]
                    self.reply_size += len(data)
                delivered += data
                writer.write(data)
                if marked and self.was_cut:
                    if self._cut_when:
                        await self._cut_when()
                    return
