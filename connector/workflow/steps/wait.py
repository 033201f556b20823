"""Wait, for a time. To wait for a webhook or a form takes n8n itself."""

import asyncio
import time

from connector.workflow.load.form import Form
from connector.workflow.run.node_run import Current, Turn
from connector.workflow.steps.base import Step
from connector.workflow.steps.shared.conditions import milliseconds

_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}
_HIDDEN = "amount unit dateTime httpMethod responseMode responseCode incomingAuthentication limitWaitTime options"


class Wait(Step):
    versions = (1, 1.1)

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        form.ignore(*_HIDDEN.split())
        self._until = form.choice("resume", "timeInterval", "specificTime") == "specificTime"
        amount, unit = (1, "hours") if self.version == 1 else (5, "seconds")
        self._time = form.required("dateTime") if self._until else form.value("amount", amount)
        self._unit = form.choice("unit", unit, *_SECONDS)
        if self._until:
            form.need_engine("dateTime")

    async def run(self, turn: Turn) -> None:
        seconds = max(0, await self._seconds(turn.at(0)))
        turn.history.count_waiting(seconds)
        await asyncio.sleep(seconds)
        turn.pass_on(turn.input)

    async def _seconds(self, first: Current) -> float:
        if self._until:
            return await milliseconds(first, await first.value(self._time), self._time.path) / 1000 - time.time()
        return await first.number(self._time) * _SECONDS[self._unit]
