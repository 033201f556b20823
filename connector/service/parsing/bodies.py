"""Reads a request's body, within the limits: JSON, a form or multipart."""

import asyncio
import json
import re
from collections.abc import Iterable
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from aiohttp import BodyPartReader, MultipartReader, StreamReader, hdrs, web
from aiohttp.http import HttpProcessingError

from connector.errors import ConnectorError, invalid
from connector.items import OCTET_STREAM, guess_mime_type
from connector.limits import Limits
from connector.service.app_keys import SETTINGS
from connector.service.parsing.compression import decompressed, mismatch
from connector.service.parsing.disposition import names_in, readable
from connector.service.parsing.models import Body

Binaries = dict[str, dict[str, Any]]
Model = TypeVar("Model", bound=Body)

_FORM = "application/x-www-form-urlencoded"
_JSON_START = re.compile(rb"[^=&{]{0,4096}\{")  # a form has a name and `=` before any brace
_CHUNK = 256 * 1024
_MOST_FIELDS = 1000
_MOST_BETWEEN_PARTS = 128 * 1024  # the boundaries of that many fields, and a preamble
_UNREADABLE = (web.RequestPayloadError, HttpProcessingError, ValueError, LookupError, RuntimeError, AssertionError)
"""What aiohttp and the codecs raise for a malformed body."""


async def read_json(request: web.Request) -> dict[str, Any]:
    """A JSON object, whatever the Content-Type says. An empty body is an empty object."""
    limits = _limits(request)
    return _json_object(await _read(request, limits), limits)


async def read_body(request: web.Request, model: type[Model]) -> Model:
    values = await read_json(request)
    body = model.read(values)
    from_text = [value for name, value in body if isinstance(values.get(name), str)]
    _limits(request).check_depth(from_text, "The request")
    return body


async def read_fields(request: web.Request) -> tuple[dict[str, Any], Binaries]:
    """The values of a JSON object, a form or a multipart body, and the files of the last."""
    limits = _limits(request)
    kind = request.content_type
    if kind == "multipart/form-data":
        return await _multipart(request, limits)
    body = await _read(request, limits)
    if kind == _FORM and not _JSON_START.match(body):  # `curl -d` calls JSON a form too
        return _form(body, request.charset or "utf-8-sig"), {}
    return _json_object(body, limits), {}


def idempotency_key(request: web.Request) -> str | None:
    return request.headers.get("Idempotency-Key") or None


def _limits(request: web.Request) -> Limits:
    limits = request.app[SETTINGS].limits
    if (request.content_length or 0) > limits.max_bytes:
        raise limits.too_large("The request")
    return limits


async def _read(request: web.Request, limits: Limits) -> bytearray:
    """Unlike `request.read`, it leaves no copy on the request."""
    body = bytearray()
    try:
        while True:
            body += await request.content.readany()
            if len(body) > limits.max_bytes:
                raise limits.too_large("The request")
            if request.content.at_eof():
                break
    except _UNREADABLE:
        raise mismatch() from None
    encoding = request.headers.get(hdrs.CONTENT_ENCODING)
    return await decompressed(body, encoding, limits) if encoding else body


async def _plain_stream(request: web.Request, limits: Limits) -> StreamReader:
    if hdrs.CONTENT_ENCODING not in request.headers:
        return request.content
    body = await _read(request, limits)
    stream = StreamReader(request.protocol, len(body) + 1, loop=asyncio.get_running_loop())  # so it never pauses
    for start in range(0, len(body), _CHUNK):
        stream.feed_data(bytes(body[start : start + _CHUNK]))
    stream.feed_eof()
    return stream


def _json_object(body: bytearray, limits: Limits) -> dict[str, Any]:
    try:
        encoding = "utf-8" if body.startswith(b'{"') else json.detect_encoding(body)
        text = body if encoding == "utf-8" else body.decode(encoding).encode()
        value = limits.parse_json(text, "The request") if body else {}
    except ValueError as error:
        if "depth" in str(error) or "recursion" in str(error):
            raise limits.too_deep("The request") from None
        raise invalid("body", f"is not valid JSON: {error}", "Send one JSON object, in UTF-8.") from None
    if not isinstance(value, dict):
        raise invalid("body", "must be a JSON object")
    return value


def _form(body: bytearray, charset: str) -> dict[str, Any]:
    if body.count(b"&") >= _MOST_FIELDS:
        raise _too_many_fields()
    try:
        text = body.decode(charset).rstrip("\r\n")
        return _by_name(parse_qsl(text, keep_blank_values=True, encoding=charset, errors="strict"))
    except _UNREADABLE:
        raise invalid("body", "is not a form in its charset", "Send the form in UTF-8.") from None


def _by_name(pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """A name that is repeated gives a list."""
    lists: dict[str, list[str]] = {}
    for name, value in pairs:
        lists.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in lists.items()}


class _Parts(MultipartReader):
    """aiohttp would skip any amount of text before the first boundary, without giving other calls a turn."""

    _skipped = 0

    async def _readline(self) -> bytes:
        line = await super()._readline()
        self._skipped += len(line)
        if self._skipped > _MOST_BETWEEN_PARTS:
            raise ValueError("too much text outside the parts")
        return line


async def _multipart(request: web.Request, limits: Limits) -> tuple[dict[str, Any], Binaries]:
    pairs: list[tuple[str, str]] = []
    binaries: Binaries = {}
    stream = await _plain_stream(request, limits)
    try:
        reader = _Parts(request.headers, stream)
        for _ in range(_MOST_FIELDS + 1):
            if (part := await reader.next()) is None:
                return _by_name(pairs), binaries
            name, file_name = names_in(part.headers.get(hdrs.CONTENT_DISPOSITION, ""))
            if not isinstance(part, BodyPartReader) or not name:
                raise invalid("body", "has a part that is nested or has no name")
            content = await _read_part(part, request, limits)
            if file_name is None:
                pairs.append((name, content.decode(part.get_charset("utf-8-sig"))))
            elif file_name or content:  # a browser sends a file field that was left empty
                binaries[_free_name(name, binaries)] = _binary(part, file_name, content)
    except _UNREADABLE:
        hint = "Let your HTTP client write the Content-Type and its boundary, and send text in UTF-8."
        raise invalid("body", "is not valid multipart/form-data", hint) from None
    raise _too_many_fields()


async def _read_part(part: BodyPartReader, request: web.Request, limits: Limits) -> bytes:
    chunks = []
    while not part.at_eof():
        chunks.append(part.decode(await part.read_chunk(_CHUNK)))
        if request.content.total_bytes > limits.max_bytes:
            raise limits.too_large("The request")
        await asyncio.sleep(0)
    return b"".join(chunks)


def _binary(part: BodyPartReader, file_name: str, content: bytes) -> dict[str, Any]:
    mime_type = readable(part.headers.get(hdrs.CONTENT_TYPE, OCTET_STREAM))
    if mime_type == OCTET_STREAM:  # what curl says of most files
        mime_type = guess_mime_type(file_name)
    return {"data": content, "fileName": file_name or None, "mimeType": mime_type}


def _free_name(name: str, binaries: Binaries) -> str:
    """`file`, then `file_1`, `file_2` and so on."""
    names = (f"{name}_{index}" if index else name for index in range(len(binaries) + 1))
    return next(one for one in names if one not in binaries)


def _too_many_fields() -> ConnectorError:
    return ConnectorError("too_large", f"The form has more than {_MOST_FIELDS} fields", "Send JSON instead.")
