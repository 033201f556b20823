"""Code, in JavaScript. It runs in the expression engine, under the same limits."""

from dataclasses import replace
from typing import Any

from connector.errors import ConnectorError, cause_of
from connector.items import read_items
from connector.workflow.load.form import Form, Script
from connector.workflow.run.history import Traced
from connector.workflow.run.node_run import Current, Turn
from connector.workflow.steps.base import EachItem, stops_the_run


class Code(EachItem):
    versions = (1, 2)

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        form.ignore("jsCode", "pythonCode")
        form.choice("language", "javaScript")
        self._each = form.choice("mode", "runOnceForAllItems", "runOnceForEachItem") == "runOnceForEachItem"
        self._source = str(form.node.parameters.get("jsCode") or "")
        form.setup.scripts.append(Script(form.node, form.path("jsCode"), self._source, is_code=True))

    async def run(self, turn: Turn) -> None:
        if self._each:
            await super().run(turn)
            return
        try:
            returned = await self._call(turn.at(0))
        except ConnectorError as error:
            if not turn.continues or stops_the_run(error):
                raise
            returned = [({"json": {"error": cause_of(error)}}, None)]
        for position, (item, pairing) in enumerate(returned):
            if pairing is None and turn.diverts(item["json"]):
                parents = []  # n8n guesses only after it has picked out the failures
            else:
                parents = _parents(turn.input, pairing, position, len(returned))
            turn.give(item["json"], parents, item.get("binary"))

    async def run_item(self, current: Current) -> None:
        for item, _ in await self._call(current):
            current.give(item["json"], item.get("binary"))

    async def _call(self, current: Current) -> list[tuple[Any, Any]]:
        executor = current.turn.executor
        scope = current.scope
        if current.turn.node.execute_once:  # unlike an expression, code then sees no other item
            scope = replace(scope, items=scope.items[:1])
        returned = await executor.evaluator.run_code(self._source, scope, self._each)
        executor.limits.check_item_count(len(returned))
        return [(item, one.get("pairedItem")) for item, one in zip(read_items(returned), returned, strict=True)]


def _parents(inputs: list[Traced], pairing: Any, position: int, count: int) -> list[Traced]:
    """Where the code does not say which item a result comes from, n8n guesses only if that is plain."""
    if pairing is None:
        return [inputs[position]] if len(inputs) == count else inputs[:1] if 1 in (len(inputs), count) else []
    pairs = pairing if isinstance(pairing, list) else [pairing]
    indexes = [one.get("item") if isinstance(one, dict) else one for one in pairs]
    return [inputs[index] for index in indexes if type(index) is int and 0 <= index < len(inputs)]
