"""Runs a workflow node by node, with the settings that every node has."""

from __future__ import annotations

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from connector.errors import ConnectorError, cause_of, copy_error
from connector.items import Item, read_items
from connector.workflow.load.document import Node
from connector.workflow.load.plan import Plan, plan_run
from connector.workflow.run.history import History, Outputs, Traced
from connector.workflow.run.node_run import Turn
from connector.workflow.run.order import Delivery, Due, Order
from connector.workflow.steps.base import Step, stops_the_run
from connector.workflow.steps.triggers import Trigger

if TYPE_CHECKING:
    from connector.core.executor import Executor


async def run_workflow(executor: Executor, workflow: Any, items: Any = None, credentials: Any = None) -> dict[str, Any]:
    """Gives the last node's `items`, and under `nodes` those of every node that ran. `items` are the trigger's."""
    plan = await plan_run(executor, workflow, credentials)
    first = plan.steps[plan.start.name]
    if items is None and isinstance(first, Trigger):
        items = [{"json": first.usual_json(plan.workflow)}]
    given = read_items(items)
    executor.limits.check_item_count(len(given))
    return await _Run(executor, plan).result(given)


class _Run:
    def __init__(self, executor: Executor, plan: Plan) -> None:
        self._executor = executor
        self._plan = plan
        self._history = History(plan.workflow, executor.limits)
        self._order = Order(plan.workflow)
        self._last = plan.start
        self._facts = {
            "timezone": plan.workflow.timezone,
            "$workflow": {"id": plan.workflow.id, "name": plan.workflow.name, "active": False},
            "$execution": {"id": uuid4().hex, "mode": "production"},
        }

    async def result(self, items: list[Item]) -> dict[str, Any]:
        seconds = self._plan.workflow.timeout_seconds
        try:
            async with asyncio.timeout(seconds):
                await self._run_all(items)
        except TimeoutError:
            cause = f"The workflow's time ran out after {seconds:g} s, in the node {self._last.name!r}"
            hint = "Raise executionTimeout in its settings."
            raise ConnectorError("timeout", cause, hint, retryable=not self._history.writes) from None
        nodes = {name: self._history.items_of(name) for name in self._history.runs}
        last = self._history.runs[self._last.name]
        return {"items": [one.item for one in self._plan.steps[self._last.name].result(last)], "nodes": nodes}

    async def _run_all(self, items: list[Item]) -> None:
        await self._run(self._plan.start, [[Traced(item, "", index, ()) for index, item in enumerate(items)]], None)
        while due := self._order.next():
            step = self._plan.steps[due.node.name]
            inputs = _inputs(due, step)
            if self._has_items(due.node, inputs) and step.can_run(inputs):
                await self._run(due.node, inputs, due.deliveries[min(due.deliveries)])
            await asyncio.sleep(0)  # most steps never wait, and other calls need their turn

    def _has_items(self, node: Node, inputs: Outputs) -> bool:
        """In the older order, a node does not run once it is known that its first input gets nothing."""
        if inputs[0] or self._plan.workflow.depth_first:
            return any(inputs)
        return any(inputs) and not any(link.source in self._history.runs for link in node.incoming if not link.input)

    async def _run(self, node: Node, inputs: Outputs, delivery: Delivery | None) -> None:
        self._last, step, history = node, self._plan.steps[node.name], self._history
        run = len(history.runs_of(node.name))
        previous = delivery and {
            "name": delivery.link.source,
            "outputIndex": delivery.link.output,
            "runIndex": delivery.run,
        }
        facts = self._facts | {"$runIndex": run, "$prevNode": previous or {}}
        turn = Turn(node, inputs, step.outputs, self._executor, history, facts)
        try:
            history.check_run_count(node.name)
            if turn.input:
                await _with_settings(step, turn)
            history.runs.setdefault(node.name, []).append(turn.outputs)
            history.count_items(sum(len(one.items) or 1 for one in self._order.hand_on(node, run, turn.outputs)))
        except ConnectorError as error:
            raise self._of_node(error, step, turn) from None

    def _of_node(self, error: ConnectorError, step: Step, turn: Turn) -> ConnectorError:
        """A call's error keeps its code. It is retryable only while no node has sent anything."""
        return copy_error(
            error,
            cause=f"Node {turn.node.name!r}: {cause_of(error)}",
            code=error.code if step.calls_out or stops_the_run(error) else "workflow_failed",
            retryable=error.retryable and not self._history.writes,
            items=[one.item for output in turn.outputs for one in output],
        )


def _inputs(due: Due, step: Step) -> Outputs:
    inputs: Outputs = [[] for _ in range(step.inputs)]
    for number in due.deliveries.keys() & range(step.inputs):  # a disabled node takes only its first
        items = due.deliveries[number].items
        inputs[number] = [replace(one, input=number) for one in items] if number else items
    return inputs


async def _with_settings(step: Step, turn: Turn) -> None:
    try:
        await (step.run(turn) if step.calls_out else _with_retries(step, turn))
    except ConnectorError as error:
        if not turn.continues or stops_the_run(error):
            raise
        turn.discard()  # as in n8n, the input of a node that fails as a whole goes on as it came
        for one in turn.inputs[0]:
            turn.add(one.item["json"], (one,), one.item.get("binary"), 0)
    if turn.node.always_output and not turn.outputs[0]:
        turn.give({}, [one for items in turn.inputs for one in items])


async def _with_retries(step: Step, turn: Turn) -> None:
    async for last in turn.tries():
        try:
            await step.run(turn)
            return
        except ConnectorError as error:
            if last or stops_the_run(error):
                raise
            turn.discard()
