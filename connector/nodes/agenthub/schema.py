"""As much of the broker's protobuf schema as the node uses.

Only paths, field numbers and types reach the wire. Messages, tasks and their updates are numbered as in A2A 0.3, so
those are the official SDK's; the card is not.
"""

from typing import Any

from a2a.compat.v0_3 import a2a_v0_3_pb2
from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message_factory import GetMessageClass

from connector.net.grpc.client import Method

PRIORITIES = {"low": 1, "medium": 2, "high": 3, "critical": 4}

# Each field is its name and type. A type is a scalar, a message of this table, or a full name; `[]` repeats it.
_MESSAGES = {
    "Routing": {1: "from_agent_id string", 2: "to_agent_id string", 3: "event_type string", 5: "priority int32"},
    "Event": {
        1: "event_id string",
        2: "timestamp .google.protobuf.Timestamp",
        10: "message .a2a.v1.Message",
        11: "task .a2a.v1.Task",
        12: "status_update .a2a.v1.TaskStatusUpdateEvent",
        13: "artifact_update .a2a.v1.TaskArtifactUpdateEvent",
        14: "registration Registration",
        20: "routing Routing",
    },
    "Registration": {1: "agent_id string", 2: "card Card"},
    "Card": {2: "name string", 3: "description string", 4: "url string", 8: "version string", 11: "skills Skill[]"},
    "Skill": {1: "id string", 2: "name string", 3: "description string", 4: "tags string[]", 5: "examples string[]"},
    "PublishMessage": {1: "payload .a2a.v1.Message", 2: "routing Routing"},
    "PublishStatus": {1: "payload .a2a.v1.TaskStatusUpdateEvent", 2: "routing Routing"},
    "PublishArtifact": {1: "payload .a2a.v1.TaskArtifactUpdateEvent", 2: "routing Routing"},
    "Receipt": {1: "success bool", 2: "error string", 3: "event_id string"},
    "Subscriber": {1: "agent_id string"},
    "TaskName": {1: "task_id string"},
    "TaskFilter": {2: "context_id string", 3: "states .a2a.v1.TaskState[]"},
    "TaskList": {1: "tasks .a2a.v1.Task[]"},
}
_SCALARS = {"string": Field.TYPE_STRING, "bool": Field.TYPE_BOOL, "int32": Field.TYPE_INT32}


def _field(number: int, declaration: str) -> Field:
    name, kind = declaration.removesuffix("[]").split()
    label = Field.LABEL_REPEATED if declaration.endswith("[]") else Field.LABEL_OPTIONAL
    if kind in _SCALARS:
        return Field(name=name, number=number, label=label, type=_SCALARS[kind])
    return Field(name=name, number=number, label=label, type_name=kind)


def _classes() -> dict[str, Any]:
    """Under a package name of our own, so that they cannot clash with an application's copy of the real schema."""
    file = FileDescriptorProto(name="a2a_connector/agenthub.proto", package="a2a_connector.agenthub", syntax="proto3")
    file.dependency.extend([a2a_v0_3_pb2.DESCRIPTOR.name, "google/protobuf/timestamp.proto"])
    for name, fields in _MESSAGES.items():
        file.message_type.add(name=name, field=[_field(*entry) for entry in fields.items()])
    added = descriptor_pool.Default().AddSerializedFile(file.SerializeToString())
    return {name: GetMessageClass(kind) for name, kind in added.message_types_by_name.items()}


_CLASSES = _classes() | {"Task": a2a_v0_3_pb2.Task}


def _method(name: str, request: str, reply: str, *, streams: bool = False) -> Method:
    return Method(f"/agenthub.AgentHub/{name}", _CLASSES[request], _CLASSES[reply], streams)


PUBLISH_MESSAGE = _method("PublishMessage", "PublishMessage", "Receipt")
PUBLISH_STATUS = _method("PublishTaskUpdate", "PublishStatus", "Receipt")
PUBLISH_ARTIFACT = _method("PublishTaskArtifact", "PublishArtifact", "Receipt")
SUBSCRIBE = _method("SubscribeToAgentEvents", "Subscriber", "Event", streams=True)
GET_TASK = _method("GetTask", "TaskName", "Task")
CANCEL_TASK = _method("CancelTask", "TaskName", "Task")
LIST_TASKS = _method("ListTasks", "TaskFilter", "TaskList")
