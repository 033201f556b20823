"""Reads a request's body in chunks: decompressed, within the size limit, and counted against the memory budget."""

import asyncio
import zlib
from collections.abc import AsyncIterator

from aiohttp import hdrs, web
from aiohttp.http import HttpProcessingError

from connector.errors import invalid
from connector.service.app_keys import EXECUTOR, SETTINGS

CHUNK_SIZE = 256 * 1024


async def read_chunks(request: web.Request) -> AsyncIterator[bytes]:
    limits, size = request.app[SETTINGS].limits, 0
    if (request.content_length or 0) > limits.max_bytes:
        raise limits.too_large("The request")
    encoding = request.headers.get(hdrs.CONTENT_ENCODING, "").lower()
    if encoding in ("br", "zstd"):
        raise invalid("Content-Encoding", f"{encoding} is not supported", "Use gzip, deflate or no compression.")
    chunks, account = request.content.iter_any(), request.app[EXECUTOR].memory.account()
    try:  # any other encoding is ignored, since some clients put the charset there
        async for chunk in _decompress(chunks) if encoding in ("gzip", "deflate") else chunks:
            size += len(chunk)
            if max(size, request.content.total_bytes) > limits.max_bytes:
                raise limits.too_large("The request")
            account.receive(len(chunk))
            yield chunk
    except (web.RequestPayloadError, HttpProcessingError, zlib.error):
        raise invalid("body", "does not match its Content-Encoding or its length", "Check both headers.") from None


async def _decompress(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """aiohttp can do this, but it then also decompresses the rest of a refused request, and blocks other calls."""
    inflater = None
    async for data in chunks:
        while data:
            if inflater is None or inflater.eof:  # gzip files may be joined
                has_header = data[0] == 0x1F or data[0] & 0x0F == zlib.DEFLATED  # some clients send raw deflate
                inflater = zlib.decompressobj(32 + zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
            yield inflater.decompress(data, CHUNK_SIZE)
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            await asyncio.sleep(0)
    if inflater:
        yield inflater.flush()
        if not inflater.eof:
            raise zlib.error
