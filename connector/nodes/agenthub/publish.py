"""The operations that publish one event: a message, a task's status or an artifact."""

from abc import abstractmethod
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from connector.a2a.ids import new_id
from connector.a2a.model import TURN_ENDED, Draft, Json, Part
from connector.a2a.sending.sender import PlainWrite
from connector.a2a.wire.writing import AGENTHUB_DIALECT, without_nulls
from connector.errors import invalid
from connector.items import Item
from connector.net.grpc.client import Method
from connector.net.grpc.messages import from_json
from connector.nodes.agenthub import schema, wire
from connector.nodes.agenthub.broker import Broker
from connector.nodes.agenthub.call import BrokerCall
from connector.nodes.base import Context
from connector.nodes.content import content_parts, draft_of

_SENDER = "a2a-connector"


def read_draft(parameters: Mapping[str, Any], item: Item) -> Draft:
    """The broker would pass an empty message on, and leave the sender waiting for an answer."""
    parts = content_parts(parameters, item)
    metadata = (parameters["metadata"] or {}) | without_nulls(task_type=parameters["taskType"])
    return draft_of(parameters, parts if any(map(_has_content, parts)) else [], parameters["role"], metadata)


def _has_content(part: Part) -> bool:
    if part.kind == "bytes":
        return bool(part.value.size)
    return bool(part.value.strip()) if part.kind == "text" else part.value not in ({}, [], "")


class Publish(BrokerCall):
    method: Method

    def __init__(self, context: Context, broker: Broker) -> None:
        super().__init__(context, broker)
        self.sender = _SENDER
        self.event_id = ""

    @abstractmethod
    def payload(self) -> Json: ...

    async def start(self) -> None:
        routing = wire.routing(self.parameters, self.sender)
        request = from_json(self.method.request, {"payload": self.payload(), "routing": routing})
        self.event_id = await PlainWrite(lambda _: self.publish(request), self.retry).run()

    async def publish(self, request: Any) -> str:
        return await self.broker.publish(self.method, request)

    async def follow(self) -> list[Item]:
        return [{"json": {"eventId": self.event_id}}]


class PublishMessage(Publish):
    """Publishes a message without waiting for an answer."""

    method = schema.PUBLISH_MESSAGE

    def __init__(self, context: Context, broker: Broker) -> None:
        super().__init__(context, broker)
        self.draft = read_draft(self.parameters, context.item)
        self.draft.context_id = self.draft.context_id or new_id()

    def payload(self) -> Json:
        return AGENTHUB_DIALECT.message(self.draft)

    async def follow(self) -> list[Item]:
        ids = {"messageId": self.draft.message_id, "contextId": self.draft.context_id, "taskId": self.draft.task_id}
        return [{"json": {"eventId": self.event_id} | ids}]


class _TaskUpdate(Publish):
    def __init__(self, context: Context, broker: Broker) -> None:
        super().__init__(context, broker)
        given = self.parameters
        self.parts = content_parts(given, context.item)
        self.about = without_nulls(taskId=given["taskId"], contextId=given["sessionId"], metadata=given["metadata"])


class UpdateStatus(_TaskUpdate):
    """Publishes a task's new state, as its worker."""

    method = schema.PUBLISH_STATUS

    def payload(self) -> Json:
        given = self.parameters
        status: Json = {"state": wire.state_name(given["state"]), "timestamp": datetime.now(UTC).isoformat()}
        if self.parts:
            status["message"] = AGENTHUB_DIALECT.message(
                Draft(new_id(), self.parts, True, given["taskId"], given["sessionId"])
            )
        return self.about | {"status": status, "final": given["state"] in TURN_ENDED}


class AddArtifact(_TaskUpdate):
    """Publishes an artifact or one chunk of it, as a task's worker."""

    method = schema.PUBLISH_ARTIFACT

    def __init__(self, context: Context, broker: Broker) -> None:
        super().__init__(context, broker)
        given = self.parameters
        if given["append"] and not given["artifactId"]:
            raise invalid("artifactId", "is required with append", "Give every chunk of an artifact the same id.")
        if not self.parts and not given["append"]:
            raise invalid("message", "is empty, and there is no data or file either", "Give the artifact content.")

    def payload(self) -> Json:
        given, parts = self.parameters, list(map(AGENTHUB_DIALECT.part, self.parts))
        artifact = without_nulls(artifactId=given["artifactId"] or new_id(), parts=parts, metadata=given["metadata"])
        return self.about | {"artifact": artifact, "append": given["append"], "lastChunk": given["lastChunk"]}
