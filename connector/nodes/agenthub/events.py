"""`event.subscribe`: an agent's events as items."""

import asyncio
import time
from typing import Any

from connector.a2a.answer.formats import as_item
from connector.a2a.model import NOTHING, ArtifactUpdate, Content, Message, StatusUpdate, Task
from connector.a2a.wire.reading import read_event, without_data_wrappers
from connector.items import Item
from connector.net.faults import Fault
from connector.net.grpc.client import Rpc
from connector.net.grpc.messages import struct_json, to_json
from connector.nodes.agenthub import schema, wire
from connector.nodes.agenthub.call import BrokerCall
from connector.nodes.base import Read

_CLOCK_SLACK_SECONDS = 0.05
_SHORTEST_PAUSE_SECONDS = 0.05
_PRIORITY_NAMES = {number: name for name, number in schema.PRIORITIES.items()}


class Subscribe(BrokerCall, Read):
    """Emits events until `limit` or the timeout is reached."""

    _rpc: Rpc | None = None

    async def prepare(self) -> None:
        await self.retry.read(self._subscribe)

    async def _subscribe(self) -> None:
        self._rpc = await self.broker.subscribe(self.parameters["agentId"])

    async def follow(self) -> list[Item]:
        """The call's deadline arrives as a cancellation. Here it is no failure, but one of the two ways to end."""
        deadline = self.retry.began + self.options["timeout"] / 1000
        limits, size = self.context.network.limits, 0
        try:
            for count in range(1, self.parameters["limit"] + 1):
                event = await self._next_wanted()
                limits.check_item_count(count)
                if (size := size + event.ByteSize()) > limits.max_bytes:
                    raise limits.too_large("The sum of the events")
                await self.context.emit([_as_item(event)])
        except asyncio.CancelledError:
            if time.monotonic() < deadline - _CLOCK_SLACK_SECONDS:
                raise
        return []

    async def _next_wanted(self) -> Any:
        while True:
            event = await self._next_event()
            kind, _ = wire.payload_of(event)
            if kind and kind in (self.parameters["events"] or [kind]) and event.routing.event_type != wire.PROBE:
                return event

    async def _next_event(self) -> Any:
        assert self._rpc
        while True:
            try:
                return await self.broker.read(self._rpc)
            except Fault as fault:
                if not fault.transient:
                    raise
            await asyncio.sleep(max(self.options["retryDelay"] / 1000, _SHORTEST_PAUSE_SECONDS))
            await self.retry.read(self._subscribe)

    async def close(self) -> None:
        if self._rpc:
            self._rpc.close()


def _as_item(event: Any) -> Item:
    """The event as an item, with the same keys for every kind of event."""
    kind, payload = wire.payload_of(event)
    whole, routing = without_data_wrappers(to_json(event)), event.routing
    read = read_event(whole)
    status = read.status if isinstance(read, Task | StatusUpdate) else None
    # The broker announces a task whenever a message arrives for it, and puts that message in the status.
    message = read if isinstance(read, Message) else status.message if status else None
    chunk = read if isinstance(read, ArtifactUpdate) else None
    source = chunk or message
    content = source.content if source else NOTHING if read else Content(data=[to_json(payload.card)])
    metadata = struct_json(payload.metadata) if read else {}
    return as_item(
        {
            "event": kind,
            "text": content.text,
            "data": list(content.data),
            "files": list(content.files),
            "state": status and (status.state or "unknown"),
            "taskId": read and read.task_id,
            "contextId": read and read.context_id,
            "messageId": message and message.id,
            "role": message and ("agent" if message.from_agent else "user"),
            "artifactId": chunk and chunk.artifact_id,
            "taskType": metadata.get("task_type"),
            "metadata": metadata,
            "eventId": event.event_id,
            "eventType": routing.event_type or None,
            "fromAgentId": routing.from_agent_id or event.registration.agent_id or None,
            "toAgentId": routing.to_agent_id or None,
            "priority": _PRIORITY_NAMES.get(routing.priority),
            "timestamp": whole.get("timestamp"),
        }
    )
