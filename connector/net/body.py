"""JSON request bodies whose files are base64-encoded slice by slice, as they are sent."""

import asyncio
import secrets
from collections.abc import Iterator
from typing import Any

import orjson
import pybase64
from aiohttp.abc import AbstractStreamWriter
from aiohttp.payload import Payload

from connector.errors import invalid
from connector.net.blob import SLICE_BYTES, Blob

_MARK = secrets.token_hex(16)  # stands in for a large file while the JSON around it is written


class SlicedBody(Payload):
    """A body of known length that can be sent again, and never holds a whole encoded file."""

    def __init__(self, texts: list[bytes], blobs: list[Blob]) -> None:
        super().__init__(texts, content_type="application/json")
        self._texts, self._blobs = texts, blobs

    @property
    def size(self) -> int:
        return sum(map(len, self._texts)) + sum(4 * ((blob.size + 2) // 3) for blob in self._blobs)

    @property
    def autoclose(self) -> bool:
        return True

    def pieces(self) -> Iterator[bytes]:
        for text, blob in zip(self._texts, self._blobs, strict=False):
            yield text
            yield from map(pybase64.b64encode, blob.slices())
        yield self._texts[-1]

    async def write(self, writer: AbstractStreamWriter) -> None:
        for piece in self.pieces():
            await writer.write(piece)
            await asyncio.sleep(0)  # a fast reader never makes `write` wait, so let other calls run

    def decode(self, encoding: str = "utf-8", errors: str = "strict") -> str:
        return b"".join(self.pieces()).decode(encoding, errors)


def json_body(value: Any) -> bytes | SlicedBody:
    large: list[Blob] = []

    def encode(blob: object) -> str:
        if not isinstance(blob, Blob):
            raise TypeError
        if blob.size <= SLICE_BYTES:
            return pybase64.b64encode_as_string(blob.read())
        large.append(blob)
        return _MARK

    try:
        text = orjson.dumps(value, default=encode)
    except orjson.JSONEncodeError as error:
        reason = error.__cause__ if isinstance(error.__cause__, OSError) else error
        raise invalid("", f"The request cannot be written as JSON: {reason}") from None
    return SlicedBody(text.split(_MARK.encode()), large) if large else text
