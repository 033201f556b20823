"""Starting points. Nothing listens and nothing is scheduled: a trigger gives the items that the caller passes in."""

from datetime import datetime
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

import orjson

from connector.workflow.load.document import Workflow
from connector.workflow.load.form import Form
from connector.workflow.run.node_run import Turn
from connector.workflow.steps.no_op import NoOp


class Trigger(NoOp):
    rank: ClassVar[int] = 2
    """Of several triggers, the run starts from the lowest."""

    def usual_json(self, workflow: Workflow) -> dict[str, Any]:
        """What it gives when the caller passes no items."""
        return {}


class ExecuteWorkflowTrigger(Trigger):
    versions = (1, 1.1, 1.2)
    rank = 0

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        form.ignore("events", "workflowInputs", "jsonExample", "returnOutput")
        source = form.choice("inputSource", "workflowInputs", "jsonExample", "passthrough")
        self._fields = [] if self.version == 1 or source == "passthrough" else _declared_fields(form, source)

    async def run(self, turn: Turn) -> None:
        if not self._fields:
            await super().run(turn)
            return
        async for current in turn.each():
            current.give({name: current.json.get(name) for name in self._fields}, current.binary)


def _declared_fields(form: Form, source: str) -> list[str]:
    if source == "workflowInputs":
        rows = form.group("workflowInputs").rows("values")
        for row in rows:
            row.ignore("type")  # the calling node converts, and here there is none
        return [row.fixed("name", "") for row in rows]
    try:
        example = orjson.loads(form.fixed("jsonExample", ""))
    except orjson.JSONDecodeError:
        example = None
    if not isinstance(example, dict):
        form.invalid("jsonExample", "must be a JSON object")
        return []
    return list(example)


class ManualTrigger(Trigger):
    rank = 1


class Webhook(Trigger):
    versions = (1, 1.1, 2, 2.1)

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        form.ignore("path", "httpMethod", "authentication", "requireExecuteAccess", "options")
        form.ignore("responseMode", "responseCode", "responseData", "responseBinaryPropertyName")
        if isinstance(options := form.node.parameters.get("options"), dict) and options.get("onlyRunIf"):
            form.unsupported("options.onlyRunIf", "is not supported: put a Filter after the trigger")
        if form.flag("multipleMethods"):
            form.unsupported("multipleMethods", "is not supported, as there is no request to choose the output")

    def usual_json(self, workflow: Workflow) -> dict[str, Any]:
        return {"headers": {}, "params": {}, "query": {}, "body": {}}


class ScheduleTrigger(Trigger):
    versions = (1, 1.1, 1.2, 1.3, 1.4)

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        form.ignore("rule", "misfirePolicy", "misfireGraceSeconds", "skipDurableScheduler")

    def usual_json(self, workflow: Workflow) -> dict[str, Any]:
        now = datetime.now(ZoneInfo(workflow.timezone))
        timestamp = now.isoformat(timespec="milliseconds")
        time = f"{now.hour % 12 or 12}:{now:%M:%S} {'am' if now.hour < 12 else 'pm'}"
        ordinal = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}.get(now.day, "th")
        parts = {"Day of week": "%A", "Year": "%Y", "Month": "%B", "Day of month": "%d"}
        parts |= {"Hour": "%H", "Minute": "%M", "Second": "%S"}
        return {
            "timestamp": timestamp,
            "Readable date": f"{now:%B} {now.day}{ordinal} {now.year}, {time}",
            "Readable time": time,
            **{name: now.strftime(code) for name, code in parts.items()},
            "Timezone": f"{workflow.timezone} (UTC{timestamp[-6:]})",
        }
