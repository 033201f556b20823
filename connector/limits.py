"""The limits on size and load, and the checks that several layers share."""

import gc
import re
from dataclasses import dataclass
from typing import Any

import orjson

from connector.errors import ConnectorError

MEGABYTE = 1024 * 1024

_CONTAINERS = frozenset({dict, list})
_CONTAINER_START = re.compile(rb"\s*[\[{]")
_NOT_SEPARATORS = bytes(set(range(256)) - set(b",[{"))  # in JSON, one of these three comes before each value


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    """The limits on size and load. Each is also a command-line flag, which its error names."""

    max_megabytes: float = 128
    """For a request, a reply or a collected stream, after decompression."""
    max_total_megabytes: float | None = None
    """For what all calls hold together. The default is the larger of 1024 and 8 times `max_megabytes`."""
    max_depth: int = 200
    max_values: int = 5_000_000
    """In one JSON text. Tiny values take far more time and memory than their bytes show."""
    max_items: int = 10_000
    max_calls: int = 5_000
    expression_seconds: float = 1
    expression_megabytes: int = 128

    @property
    def max_bytes(self) -> int:
        return int(self.max_megabytes * MEGABYTE)

    @property
    def max_total_bytes(self) -> int:
        return int((self.max_total_megabytes or max(1024, 8 * self.max_megabytes)) * MEGABYTE)

    def too_large(self, what: str) -> ConnectorError:
        return ConnectorError(
            "too_large",
            f"{what} is over the limit of {self.max_megabytes:g} MB",
            "Pass large files by URL, or raise --max-megabytes.",
        )

    def check_item_count(self, count: int) -> None:
        if count > self.max_items:
            raise ConnectorError(
                "too_large",
                f"{count} items are over the limit of {self.max_items}",
                "Work in smaller batches, or raise --max-items.",
            )

    def parse_json(self, text: bytes | bytearray, what: str) -> Any:
        """Parses JSON within the limits. Raises orjson's error for text that is not JSON."""
        if len(text) > self.max_values and _has_more_values(text, self.max_values):
            cause = f"{what} has more JSON values than the limit of {self.max_values:,}"
            raise ConnectorError("too_large", cause, "Pass large data as a file, or raise --max-values.")
        value = orjson.loads(text)
        if len(text) > 2 * self.max_depth and _is_deeper(value, self.max_depth):  # each level takes two brackets
            raise self.too_deep(what)
        return value

    def check_depth(self, value: Any, what: str) -> None:
        level = {id(value): value} if type(value) in _CONTAINERS else {}
        for _ in range(self.max_depth):
            if not level:
                return
            level = {  # by identity, since a Python caller's value can hold itself
                id(member): member
                for one in level.values()
                for member in (one.values() if type(one) is dict else one)
                if type(member) in _CONTAINERS
            }
        if level:
            raise self.too_deep(what)

    def too_deep(self, what: str) -> ConnectorError:
        return ConnectorError(
            "too_large",
            f"{what} is nested deeper than the limit of {self.max_depth} levels",
            "Flatten the JSON, or raise --max-depth.",
        )


def _has_more_values(text: bytes | bytearray, most: int) -> bool:
    """Counts separators without parsing. Only if there are too many, it leaves out those inside strings."""
    if not _CONTAINER_START.match(text) or len(text.translate(None, _NOT_SEPARATORS)) <= most:
        return False
    bare = text.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_SEPARATORS.replace(b'"', b""))
    bare = bytes(bare).replace(b'""', b"")  # two quotes in a row do not change what is inside a string
    if bare.count(b'"') > 4 * most:  # more than a name and a string for each value
        return True
    return sum(map(len, bare.split(b'"')[::2])) > most


def _is_deeper(parsed: Any, most: int) -> bool:
    """Only for parsed JSON. The garbage collector lists its members far faster than a loop."""
    level = [parsed]
    for _ in range(most):
        if not (level := gc.get_referents(*level)):
            return False
    return not _CONTAINERS.isdisjoint(map(type, level))
