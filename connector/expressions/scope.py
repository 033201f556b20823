"""What an expression can see."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, Protocol

from connector.errors import ConnectorError, invalid
from connector.items import Item


class Surroundings(Protocol):
    """The workflow around the node whose parameters are evaluated. A wrong name raises `ConnectorError`."""

    @property
    def facts(self) -> dict[str, Any]:
        """`timezone`, and the values of `$workflow`, `$execution`, `$runIndex` and `$prevNode`."""

    def output(self, node: str, branch: int | None = None, run: int | None = None) -> Sequence[Item]:
        """By default of its latest run, on the branch that leads here."""

    def paired(self, node: str, index: int) -> Item:
        """The item of that node from which this input item descends."""

    def progress(self, node: str) -> dict[str, Any]:
        """`runs`, how often it has run, and `context`, what it tells of its state."""


class _NoWorkflow:
    @property
    def facts(self) -> dict[str, Any]:
        return {"timezone": "UTC", "$runIndex": 0, "$workflow": {}, "$execution": {}, "$prevNode": {}}

    def output(self, node: str, branch: int | None = None, run: int | None = None) -> Sequence[Item]:
        raise self._no_node(node)

    def paired(self, node: str, index: int) -> Item:
        raise self._no_node(node)

    def progress(self, node: str) -> dict[str, Any]:
        raise self._no_node(node)

    def _no_node(self, node: str) -> ConnectorError:
        return invalid("", f"there is no node {node!r}, as this call is not part of a workflow", "Use $json.")


@dataclass(frozen=True, slots=True)
class Scope:
    items: Sequence[Item]
    """The node's input. Scopes with this very list share the engine's state, and no others do."""
    index: int = 0
    workflow: Surroundings = field(default_factory=_NoWorkflow)

    def item(self, node: str | None, which: str, branch: int | None = None, run: int | None = None) -> Item | None:
        """The `first`, `last`, `paired` or `parallel` (same index) item of a node, or with None of the input."""
        if node is not None and which == "paired":
            return self.workflow.paired(node, self.index)
        items = self.items if node is None else self.workflow.output(node, branch, run)
        if which in ("first", "last"):
            return items[0 if which == "first" else -1] if items else None
        if not 0 <= self.index < len(items):
            whose = "the input" if node is None else f"the node {node!r}"
            raise invalid("", f"{whose} has no item {self.index}, only {len(items)}", "Use .first() or .item.")
        return items[self.index]


def binary_facts(binary: dict[str, Any]) -> dict[str, Any]:
    """All but the bytes."""
    facts = {key: value for key, value in binary.items() if key != "data"}
    if extension := PurePosixPath(binary.get("fileName") or "").suffix:
        facts.setdefault("fileExtension", extension[1:])
    return facts
