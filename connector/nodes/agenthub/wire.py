"""Converts between the broker's protobuf messages and the A2A model. Pure."""

from collections.abc import Mapping
from typing import Any

from a2a.compat.v0_3.a2a_v0_3_pb2 import TASK_STATE_SUBMITTED, TASK_STATE_WORKING

from connector.a2a.model import Json, Message, Task
from connector.a2a.wire.reading import read_message, read_task, without_data_wrappers
from connector.a2a.wire.writing import without_nulls
from connector.net.grpc.messages import to_json
from connector.nodes.agenthub.schema import PRIORITIES

RUNNING_NUMBERS = (TASK_STATE_SUBMITTED, TASK_STATE_WORKING)
PROBE = "a2a-connector.probe"
"""The event type of the messages that show a subscription to be live."""

_KINDS = {
    "message": "message",
    "task": "task",
    "status_update": "status",
    "artifact_update": "artifact",
    "registration": "registration",
}


def state_name(state: str) -> str:
    return "TASK_STATE_" + state.upper().replace("-", "_").replace("CANCELED", "CANCELLED")


def routing(parameters: Mapping[str, Any], sender: str) -> Json:
    return without_nulls(
        fromAgentId=parameters["fromAgentId"] or sender,
        toAgentId=parameters["toAgentId"],
        eventType=parameters["eventType"],
        priority=PRIORITIES[parameters["priority"]],
    )


def payload_of(event: Any) -> tuple[str | None, Any]:
    """The kind of a broker's event, and what it carries. A newer broker may have kinds that we do not know."""
    found = ((kind, getattr(event, field)) for field, kind in _KINDS.items() if event.HasField(field))
    return next(found, (None, None))


def as_task(task: Any) -> Task:
    return read_task(without_data_wrappers(to_json(task)))


def as_message(message: Any) -> Message:
    return read_message(without_data_wrappers(to_json(message)))


def metadata_text(message: Any, name: str) -> str:
    fields = message.metadata.fields
    return str(fields[name].string_value) if name in fields else ""
