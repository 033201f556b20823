"""JSON request bodies whose files are base64-encoded slice by slice, as they are sent."""

import asyncio
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson
import pybase64
from aiohttp.abc import AbstractStreamWriter
from aiohttp.payload import Payload

from connector.errors import invalid

_SLICE = 3 * 128 * 1024  # a multiple of three, so that the encoded slices join without padding
_MARK = secrets.token_hex(16)  # stands in for a large file while the JSON around it is written


class Blob:
    """Bytes, in memory or in a file, that appear in JSON as base64 text."""

    __slots__ = ("_source", "size")

    def __init__(self, source: bytes | Path) -> None:
        self._source = source
        self.size = source.stat().st_size if isinstance(source, Path) else len(source)

    def read(self) -> bytes:
        return self._source.read_bytes() if isinstance(self._source, Path) else self._source

    def slices(self) -> Iterator[bytes | memoryview]:
        starts = range(0, self.size, _SLICE)
        if not isinstance(self._source, Path):
            view = memoryview(self._source)
            yield from (view[start : start + _SLICE] for start in starts)
            return
        with self._source.open("rb") as file:
            for start in starts:
                wanted = min(_SLICE, self.size - start)
                if len(piece := file.read(wanted)) < wanted:
                    raise OSError(f"{self._source.name} got shorter while it was being sent")
                yield piece


class SlicedBody(Payload):
    """A body of known length that can be sent again, and never holds a whole encoded file."""

    _autoclose = True

    def __init__(self, texts: list[bytes], blobs: list[Blob]) -> None:
        super().__init__(texts, content_type="application/json")
        self._texts, self._blobs = texts, blobs
        self._size = sum(map(len, texts)) + sum(4 * ((blob.size + 2) // 3) for blob in blobs)

    def _pieces(self) -> Iterator[bytes]:
        for text, blob in zip(self._texts, self._blobs, strict=False):
            yield text
            yield from map(pybase64.b64encode, blob.slices())
        yield self._texts[-1]

    async def write(self, writer: AbstractStreamWriter) -> None:
        for piece in self._pieces():
            await writer.write(piece)
            await asyncio.sleep(0)  # a fast reader never makes `write` wait, and other calls need their turn

    def decode(self, encoding: str = "utf-8", errors: str = "strict") -> str:
        return b"".join(self._pieces()).decode(encoding, errors)


def json_body(value: Any) -> bytes | SlicedBody:
    large: list[Blob] = []

    def encode(blob: object) -> str:
        if not isinstance(blob, Blob):
            raise TypeError
        if blob.size <= _SLICE:
            return pybase64.b64encode_as_string(blob.read())
        large.append(blob)
        return _MARK

    try:
        text = orjson.dumps(value, default=encode)
    except orjson.JSONEncodeError as error:
        reason = error.__cause__ if isinstance(error.__cause__, OSError) else error
        raise invalid("", f"The request cannot be written as JSON: {reason}") from None
    return SlicedBody(text.split(_MARK.encode()), large) if large else text
