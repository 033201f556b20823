"""Reads and writes n8n's items. Inside the connector a binary's data is bytes; it is base64 only in JSON."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import pybase64

from connector.errors import invalid, invalid_all

OCTET_STREAM = "application/octet-stream"

_BASE64_VARIANTS = (("-", "+"), ("_", "/"), ("\n", ""), ("\r", ""), (" ", ""), ("\t", ""))

Encode = Callable[[bytes], Any]
"""Gives a binary's base64 text, or a placeholder that becomes that text when it is written."""


class Item(TypedDict):
    """One unit of a node's input or output: JSON, and optional files."""

    json: Any
    binary: NotRequired[dict[str, dict[str, Any]]]
    """By name: `{data, mimeType, fileName}`."""
    pairedItem: NotRequired[Any]


def decode_base64(text: str) -> bytes:
    """Takes either alphabet, with or without padding and line breaks, as protobuf JSON and `base64` write it."""
    for written, meant in _BASE64_VARIANTS:
        if written in text:  # many times quicker than a `replace` that finds nothing
            text = text.replace(written, meant)
    return pybase64.b64decode(text, validate=True, padded=text.endswith("="))


def binary_name(index: int) -> str:
    return f"data_{index}" if index else "data"


def read_items(values: Any) -> list[Item]:
    """Checks a caller's items and decodes their binaries. `None` is one empty item."""
    if values is None:
        return [{"json": {}}]
    if not isinstance(values, list | tuple):
        raise invalid("items", 'must be a list, such as [{"json": {}}]')
    problems: list[tuple[str, str]] = []
    items = [_read_item(value, f"items[{index}]", problems) for index, value in enumerate(values)]
    if problems:
        raise invalid_all(problems[:20])
    return items


def _read_item(value: Any, path: str, problems: list[tuple[str, str]]) -> Item:
    if not isinstance(value, Mapping):
        problems.append((path, "must be an object"))
        return {"json": {}}
    if not isinstance(value.get("json"), dict) and not isinstance(value.get("binary"), Mapping):
        return {"json": dict(value)}  # as in n8n, a bare object is the item's json
    item: Item = {"json": value.get("json") or {}}
    binaries = value.get("binary") or {}
    if not isinstance(binaries, Mapping):
        problems.append((f"{path}.binary", "must be an object of binaries by name"))
    elif binaries:
        item["binary"] = {name: _read_binary(one, f"{path}.binary.{name}", problems) for name, one in binaries.items()}
    return item


def _read_binary(binary: Any, path: str, problems: list[tuple[str, str]]) -> dict[str, Any]:
    data = binary.get("data") if isinstance(binary, Mapping) else None
    if not isinstance(data, str | bytes | bytearray | memoryview):
        problems.append((f"{path}.data", "must be base64 text, or bytes"))
        return {}
    problems += [
        (f"{path}.{key}", "must be text")
        for key in ("mimeType", "fileName")
        if not isinstance(binary.get(key) or "", str)
    ]
    try:
        return {**binary, "data": decode_base64(data) if isinstance(data, str) else bytes(data)}
    except ValueError:
        problems.append((f"{path}.data", "is not valid base64"))
        return {}


def file_item(paths: list[Path]) -> Item:
    """An item whose binaries are these files, read whole."""
    return {"json": {}, "binary": {binary_name(index): _read_file(path) for index, path in enumerate(paths)}}


def _read_file(path: Path) -> dict[str, Any]:
    try:
        return {"data": path.read_bytes(), "fileName": path.name, "mimeType": guess_mime_type(path.name)}
    except OSError as error:
        raise invalid("files", f"cannot read {path}: {error.strerror}", "Check the file's path.") from None


def guess_mime_type(file_name: str | None) -> str:
    import mimetypes  # reads the system's tables, which only calls with files need

    return mimetypes.guess_type(file_name or "")[0] or OCTET_STREAM


def item_json(item: Item, encode: Encode = pybase64.b64encode_as_string) -> Item:
    """The item with its binaries as base64, ready to be written as JSON."""
    if "binary" not in item:
        return item
    return {**item, "binary": {name: {**one, "data": encode(one["data"])} for name, one in item["binary"].items()}}


def flat_json(item: Item, encode: Encode = pybase64.b64encode_as_string) -> Any:
    """The item's `json` alone, where each file holds its base64 `data` in place of a `binaryPropertyName`."""
    if "binary" not in item:
        return item["json"]
    return _with_inline_files(item["json"], item_json(item, encode)["binary"])


def _with_inline_files(answer: dict[str, Any], binaries: dict[str, dict[str, Any]]) -> dict[str, Any]:
    def inline(file: dict[str, Any]) -> dict[str, Any]:
        rest = dict(file)
        if name := rest.pop("binaryPropertyName", None):
            rest["data"] = binaries[name]["data"]
        return rest

    flat = dict(answer)
    if "files" in flat:
        flat["files"] = [inline(file) for file in flat["files"]]
    if "events" in flat:
        flat["events"] = [_with_inline_files(event, binaries) for event in flat["events"]]
    return flat
