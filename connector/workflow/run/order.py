"""Which node runs next, in n8n's order. A node with several inputs waits until each has had its items."""

from collections import deque
from typing import NamedTuple

from connector.workflow.load.document import Link, Node, Workflow
from connector.workflow.run.history import Outputs, Traced


class Delivery(NamedTuple):
    link: Link
    run: int
    """Of the node that it comes from."""
    items: list[Traced]


class Due(NamedTuple):
    node: Node
    deliveries: dict[int, Delivery]
    """By input."""


class Order:
    def __init__(self, workflow: Workflow) -> None:
        self._workflow = workflow
        self._due: deque[Due] = deque()
        self._waiting: dict[str, deque[dict[int, Delivery]]] = {}

    def hand_on(self, node: Node, run: int, outputs: Outputs) -> list[Delivery]:
        deliveries = [Delivery(link, run, outputs[link.output]) for link in node.outgoing if link.output < len(outputs)]
        if self._workflow.depth_first:
            deliveries = [one for one in deliveries if one.items]
            deliveries.sort(key=lambda one: self._workflow.nodes[one.link.target].position, reverse=True)
        else:
            deliveries = [one for one in deliveries if one.items or one.link.input]
        for delivery in deliveries:
            self._deliver(delivery)
        return deliveries

    def _deliver(self, delivery: Delivery) -> None:
        node = self._workflow.nodes[delivery.link.target]
        waiting = self._waiting.setdefault(node.name, deque())
        gathered = next((one for one in waiting if delivery.link.input not in one), None)
        if gathered is None:
            waiting.append(gathered := {})
        gathered[delivery.link.input] = delivery
        if len(gathered) > max(link.input for link in node.incoming):
            self._release(node, self._workflow.depth_first)

    def _release(self, node: Node, first: bool) -> None:
        due = Due(node, self._waiting[node.name].popleft())
        if not self._waiting[node.name]:
            del self._waiting[node.name]
        if first:
            self._due.appendleft(due)
        else:
            self._due.append(due)

    def next(self) -> Due | None:
        """When nothing else is left, a node that still waits gets what has come."""
        if not self._due and self._waiting:
            name = next(filter(self._waits_for_no_other, self._waiting), next(iter(self._waiting)))
            self._release(self._workflow.nodes[name], first=True)
        return self._due.popleft() if self._due else None

    def _waits_for_no_other(self, name: str) -> bool:
        return not any(link.source in self._waiting and link.source != name for link in self._workflow.ancestors(name))
