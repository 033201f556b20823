"""The stated limits, and the checks that several layers share."""

from dataclasses import dataclass
from typing import Any

from connector.errors import ConnectorError

MEGABYTE = 1024 * 1024

_CONTAINERS = frozenset({dict, list})


@dataclass(frozen=True, slots=True)
class Limits:
    """Each is also a flag of `serve`, and an error names the flag that raises it."""

    max_megabytes: float = 128
    """For a request, a reply or a collected stream, after decompression."""
    max_depth: int = 200
    max_items: int = 10_000
    max_calls: int = 5_000
    expression_seconds: float = 1
    expression_megabytes: int = 128

    @property
    def max_bytes(self) -> int:
        return int(self.max_megabytes * MEGABYTE)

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
