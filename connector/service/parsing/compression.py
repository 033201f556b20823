"""Decompresses a request's body.

aiohttp could, but it would then also decompress the rest of a refused request, without giving other calls a turn.
"""

import asyncio
import zlib

from connector.errors import ConnectorError, invalid
from connector.limits import Limits

_STEP = 256 * 1024


async def decompressed(body: bytearray, encoding: str, limits: Limits) -> bytearray:
    encoding = encoding.lower()
    if encoding in ("br", "zstd"):
        raise invalid("Content-Encoding", f"{encoding} is not supported", "Use gzip, deflate or no compression.")
    if encoding not in ("gzip", "deflate") or not body:  # some clients put the charset there
        return body
    try:
        return await _inflate(body, _window_bits(body, encoding), limits)
    except zlib.error:
        raise mismatch() from None


def mismatch() -> ConnectorError:
    return invalid("body", "does not match its Content-Encoding or its length", "Check both headers.")


def _window_bits(body: bytearray, encoding: str) -> int:
    if encoding == "gzip":
        return 16 + zlib.MAX_WBITS
    has_header = body[0] & 0x0F == zlib.DEFLATED  # clients disagree on whether "deflate" has zlib's
    return zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS


async def _inflate(body: bytearray, bits: int, limits: Limits) -> bytearray:
    plain, inflater = bytearray(), zlib.decompressobj(bits)
    for start in range(0, len(body), _STEP):
        waiting = bytes(body[start : start + _STEP])
        while waiting:
            if inflater.eof:  # gzip files may be joined
                inflater = zlib.decompressobj(bits)
            plain += inflater.decompress(waiting, _STEP)
            waiting = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            if len(plain) > limits.max_bytes:
                raise limits.too_large("The request")
            await asyncio.sleep(0)
    plain += inflater.flush()
    if not inflater.eof:
        raise mismatch()
    return plain
