"""One subscription to a broker for all the calls that await an answer there."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import Any, Protocol

from yarl import URL

from connector.a2a.ids import new_id
from connector.errors import ConnectorError
from connector.net.faults import Fault
from connector.net.grpc.client import Rpc
from connector.net.grpc.messages import from_json
from connector.nodes.agenthub import schema, wire
from connector.nodes.agenthub.broker import Broker

LINGER_SECONDS = 15  # long enough for the next item or request; meanwhile every broadcast has to be read
_PROBE_PAUSES = (0.02, 0.05, 0.1, 0.25, 0.5, *[1] * 15)


class Listener(Protocol):
    """A call that waits for events."""

    @property
    def keys(self) -> set[str]:
        """The ids of the task, context or message whose events it wants."""

    def on_event(self, kind: str, event: Any) -> None: ...

    def on_subscription_lost(self, error: ConnectorError) -> None: ...


class Subscription:
    """A stream of events that is shared by listeners. If it breaks, the next call of `ready` opens it again."""

    def __init__(self, broker: Broker, agent_id: str, forget: Callable[[], object]) -> None:
        self.agent_id = agent_id
        self._broker = broker
        self._forget = forget
        self._listeners: dict[str, set[Listener]] = {}
        self._listening: asyncio.Task[None] | None = None
        self._outcome: asyncio.Future[ConnectorError | None] = asyncio.Future()
        """The result of the latest attempt to open it: None once a probe has come back."""
        self._expiry: asyncio.TimerHandle | None = None

    def add(self, listener: Listener) -> None:
        if self._expiry:
            self._expiry.cancel()
        for key in listener.keys:
            self._listeners.setdefault(key, set()).add(listener)

    def remove(self, listener: Listener) -> None:
        for key in listener.keys:
            self._listeners[key].discard(listener)
            if not self._listeners[key]:
                del self._listeners[key]
        if not self._listeners:
            self._expiry = asyncio.get_running_loop().call_later(LINGER_SECONDS, self.stop)

    async def ready(self) -> None:
        """Returns once events are sure to arrive."""
        if self._listening is None:
            self._outcome = asyncio.Future()
            self._listening = asyncio.create_task(self._listen())
        if error := await asyncio.shield(self._outcome):
            raise error

    async def _listen(self) -> None:
        try:
            rpc = await self._broker.subscribe(self.agent_id)
            await self._read_and_probe(rpc)
        except ConnectorError as error:
            self._listening = None
            if self._outcome.done():
                for listener in set[Listener]().union(*self._listeners.values()):
                    listener.on_subscription_lost(error)
            else:
                self._outcome.set_result(error)

    async def _read_and_probe(self, rpc: Rpc) -> None:
        probe_id = new_id()
        reading = asyncio.create_task(self._read(rpc, probe_id))
        try:
            await self._probe(probe_id, reading)
            await reading
        finally:
            reading.cancel()
            rpc.close()

    async def _probe(self, probe_id: str, reading: asyncio.Task[None]) -> None:
        """Nothing else shows that the broker has begun the subscription, and it drops what comes earlier."""
        message = {"messageId": probe_id, "role": "ROLE_USER", "content": [{"text": "probe"}]}
        routing = {"fromAgentId": self.agent_id, "toAgentId": self.agent_id, "eventType": wire.PROBE}
        request = from_json(schema.PUBLISH_MESSAGE.request, {"payload": message, "routing": routing})
        either: list[asyncio.Future[Any]] = [self._outcome, reading]
        for pause in _PROBE_PAUSES:
            await self._broker.publish(schema.PUBLISH_MESSAGE, request)
            done, _ = await asyncio.wait(either, timeout=pause, return_when=asyncio.FIRST_COMPLETED)
            if done:
                return
        cause = f"{self._broker.name} takes messages, but delivers none to a subscriber"
        raise Fault("unreachable", cause, "Check that any proxy in between passes gRPC streams on at once.")

    async def _read(self, rpc: Rpc, probe_id: str) -> None:
        while True:
            event = await self._broker.read(rpc)
            if not self._outcome.done() and event.message.message_id == probe_id:
                self._outcome.set_result(None)
            kind, payload = wire.payload_of(event)
            if kind in ("message", "status", "artifact"):
                keys = [payload.task_id, payload.context_id, wire.metadata_text(payload, "original_message_id")]
                for listener in {listener for key in keys for listener in self._listeners.get(key, ())}:
                    listener.on_event(kind, event)

    def stop(self) -> asyncio.Task[None] | None:
        """Cancels the reading task, if there is one, and returns it."""
        self._forget()
        if self._expiry:
            self._expiry.cancel()
        if self._listening:
            self._listening.cancel()
        self._outcome.cancel()
        return self._listening


class Subscriptions:
    """The open subscriptions, by broker and agent id."""

    def __init__(self) -> None:
        self._open: dict[tuple[URL, str | None], Subscription] = {}

    def join(self, broker: Broker, agent_id: str | None, listener: Listener) -> Subscription:
        """Adds a listener. `agent_id` is the caller's own id, since a worker may address its answer to the sender."""
        key = (broker.url, agent_id)
        if key not in self._open:
            name = agent_id or f"a2a-connector-{new_id()}"
            self._open[key] = Subscription(broker, name, lambda: self._open.pop(key, None))
        self._open[key].add(listener)
        return self._open[key]

    async def close(self) -> None:
        for subscription in list(self._open.values()):
            if ending := subscription.stop():
                await asyncio.wait([ending])
