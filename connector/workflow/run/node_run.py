"""One run of one node: its input, its view of the workflow, and the items that it gives."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from connector.errors import ConnectorError, cause_of, copy_error, invalid
from connector.expressions import Scope
from connector.expressions.template import is_expression
from connector.expressions.values import finite, is_nullish, to_number, to_text
from connector.items import Item
from connector.workflow.load.document import ERROR_OUTPUT, STOP, Node
from connector.workflow.load.form import Value
from connector.workflow.run.history import History, Outputs, Traced

if TYPE_CHECKING:
    from connector.core.executor import Executor

_ITEMS_AT_A_STRETCH = 16
_KEYS_OF_A_FAILURE = frozenset({"error", "message", "details"})


class Turn:
    """It is also the `Surroundings` of the node's expressions."""

    def __init__(
        self,
        node: Node,
        inputs: Outputs,
        output_count: int,
        executor: Executor,
        history: History,
        facts: dict[str, Any],
    ) -> None:
        self.node = node
        self.inputs = [one[:1] for one in inputs] if node.execute_once and not node.disabled else inputs
        self.executor = executor
        self.history = history
        self.facts = facts
        self.continues = node.on_error != STOP
        self.outputs: Outputs = [[] for _ in range(output_count + (node.on_error == ERROR_OUTPUT))]
        self.input = next(filter(None, self.inputs), [])
        self._whole_input = next(filter(None, inputs), [])  # which expressions see in spite of Execute Once
        self._items = [one.item for one in self._whole_input]
        self._outputs_seen: dict[tuple[str, int | None, int | None], list[Item]] = {}

    def at(self, index: int) -> Current:
        return Current(self, self.input[index], Scope(self._items, index, self))

    async def each(self) -> AsyncIterator[Current]:
        for index in range(len(self.input)):
            if index % _ITEMS_AT_A_STRETCH == 0:
                await asyncio.sleep(0)  # plain paths never wait, and other calls need their turn
            yield self.at(index)

    def give(self, json: Any, parents: Iterable[Traced], binary: dict[str, Any] | None = None, output: int = 0) -> None:
        parents = tuple(parents)
        if self.diverts(json):
            output, json = -1, parents[0].item["json"] | json if parents else json
        self.add(json, parents, binary, output)

    def diverts(self, json: Any) -> bool:
        """Whether the item leaves by the error output."""
        return self.node.on_error == ERROR_OUTPUT and not self.node.disabled and _is_failure(json)

    def add(self, json: Any, parents: tuple[Traced, ...], binary: dict[str, Any] | None, output: int) -> None:
        item: Item = {"json": json, "binary": binary} if binary else {"json": json}
        if pairs := [parent.paired_item for parent in parents]:
            item["pairedItem"] = pairs if pairs[1:] else pairs[0]
        given = self.outputs[output]
        self.executor.limits.check_item_count(len(given) + 1)
        self.history.count_size(item)
        given.append(Traced(item, self.node.name, len(given), parents))

    def pass_on(self, items: Iterable[Traced], output: int = 0) -> None:
        for one in items:
            self.give(one.item["json"], [one], one.item.get("binary"), output)

    def give_results(self, results: Iterable[Result], failure_json: Callable[[ConnectorError], Any]) -> None:
        """What came of each item's call. If a failure stops the run, the finished items are given first."""
        errors = []
        for current, items, error in results:
            for item in items:
                current.give(item["json"], item.get("binary"))
            if error and self.continues:
                current.give({"error": failure_json(error)})
            elif error:
                errors.append(current.blame(error))
        if errors:
            raise errors[0]

    def discard(self) -> None:
        self.outputs = [[] for _ in self.outputs]

    async def tries(self) -> AsyncIterator[bool]:
        """Steps through the tries that Retry On Fail allows, and tells whether each is the last."""
        for number in range(1, self.node.tries + 1):
            yield number == self.node.tries
            if number < self.node.tries:
                await asyncio.sleep(self.node.seconds_between_tries)

    def output(self, node: str, branch: int | None = None, run: int | None = None) -> Sequence[Item]:
        if (node, branch, run) not in self._outputs_seen:
            outputs = self._run_of(node, -1 if run is None else run)
            number = self._branches.get(node, 0) if branch is None else branch
            if not 0 <= number < len(outputs):
                raise invalid("", f"the node {node!r} has no output {number}", "Outputs count from 0.")
            self._outputs_seen[node, branch, run] = [one.item for one in outputs[number]]
        return self._outputs_seen[node, branch, run]

    def paired(self, node: str, index: int) -> Item:
        self._run_of(node, -1)
        if not 0 <= index < len(self._whole_input):
            raise invalid("", f"the input has no item {index}", "Items count from 0.")
        return self._whole_input[index].ancestor(node)

    def progress(self, node: str) -> dict[str, Any]:
        return {"runs": len(self.history.runs_of(node)), "context": self.history.contexts.get(node, {})}

    def _run_of(self, node: str, run: int) -> Outputs:
        runs = self.history.runs_of(node)
        if not runs:
            raise invalid("", f"the node {node!r} has not run", "Connect it before this node.")
        if not -1 <= run < len(runs):
            raise invalid("", f"the node {node!r} has no run {run}", "Runs count from 0.")
        return runs[run]

    @cached_property
    def _branches(self) -> dict[str, int]:
        """For each earlier node, its output on the shortest way here."""
        return {link.source: link.output for link in reversed([*self.history.workflow.ancestors(self.node.name)])}


class Current:
    """One input item, for which parameters are evaluated."""

    __slots__ = ("binary", "json", "scope", "traced", "turn")

    def __init__(self, turn: Turn, traced: Traced, scope: Scope) -> None:
        self.turn = turn
        self.traced = traced
        self.scope = scope
        self.json: dict[str, Any] = traced.item["json"]
        self.binary = traced.item.get("binary", {})

    async def value(self, value: Value, show: Callable[[Any], str] | None = None) -> Any:
        """It may be `UNDEFINED`."""
        return finite(await self.exact(value, show))

    async def exact(self, value: Value, show: Callable[[Any], str] | None = None) -> Any:
        """It may also be NaN or infinite, which no item can hold."""
        evaluator = self.turn.executor.evaluator
        if is_expression(value.saved):
            return await evaluator.evaluate(value.saved, self.scope, value.path, show)
        if isinstance(value.saved, dict | list):
            return await evaluator.resolve(value.saved, self.scope, value.path)
        return value.saved

    async def text(self, value: Value) -> str:
        result = await self.value(value)
        return "" if is_nullish(result) else to_text(result)

    async def number(self, value: Value, least: float = 0) -> float:
        result = await self.value(value)
        number = to_number(result)
        if is_nullish(result) or not least <= number < 2**53:
            raise invalid(value.path, f"must be a number of at least {least}")
        return number

    def give(self, json: Any, binary: dict[str, Any] | None = None, output: int = 0) -> None:
        self.turn.give(json, [self.traced], binary, output)

    def pass_on(self, output: int = 0) -> None:
        self.give(self.json, self.binary, output)

    def blame(self, error: ConnectorError) -> ConnectorError:
        return copy_error(error, cause=f"item {self.scope.index}: {cause_of(error)}") if self.turn.input[1:2] else error


Result = tuple[Current, list[Item], ConnectorError | None]


def _is_failure(json: Any) -> bool:
    return bool(json.get("error")) and json.keys() <= _KEYS_OF_A_FAILURE
