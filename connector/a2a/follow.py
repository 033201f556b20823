"""Follows a turn to its end, by the steps that `Recovery` chooses."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress

from connector.a2a.agent import Agent
from connector.a2a.answer.assembly import Assembly
from connector.a2a.answer.deltas import EventBuffer
from connector.a2a.answer.recovery import Recovery, Step
from connector.a2a.exchange import Events, Received
from connector.a2a.model import FAILED, Content, Json, Message, Status, StatusUpdate, Task
from connector.a2a.wire.errors import AgentError
from connector.errors import cause_of
from connector.net.faults import Fault

_CONFIRM_SECONDS = 5
_POLL_SECONDS = 60


class Follower:
    """`buffer` gets the events, if anyone wants them. A background call has `wake`, which cuts a pause short."""

    def __init__(
        self,
        agent: Agent,
        assembly: Assembly,
        recovery: Recovery,
        buffer: EventBuffer | None,
        history_length: int | None,
        wake: asyncio.Event | None,
        keeps_response: bool,
    ) -> None:
        self.assembly = assembly
        self.recovery = recovery
        self.buffer = buffer
        self.has_events = False
        self.response: Json = {}
        """The last one that held an event, if `keeps_response`."""
        self._keeps_response = keeps_response
        self._agent = agent
        self._history_length = history_length
        self._wake = wake
        self._events: Events | None = None
        self._subscription = False
        self._last_fetched: object = None

    def attach(self, events: Events, heard: list[Received], *, streamed: bool, subscription: bool = False) -> None:
        """Takes over an open reply, with the events already read from it."""
        self._events, self._subscription = events, subscription
        events.joins_chunks = self.buffer is None
        self.recovery.opened(streamed=streamed, subscription=subscription)
        self._hear(events, heard)

    async def run(self, before_waiting: Callable[[], Awaitable[None]]) -> None:
        while True:
            step, seconds = self.recovery.next()
            if step is Step.DONE:
                return
            await before_waiting()
            if self._events and step is Step.LISTEN:
                await self._listen(self._events, seconds)
            elif self._events and step is Step.PEEK:
                await self._peek(self._events)
            else:
                await self._hang_up_and_poll(seconds, _POLL_SECONDS if step is Step.POLL else _CONFIRM_SECONDS)

    def close(self) -> None:
        if self._events:
            self._events.responses.close()
            self._events = None

    async def _listen(self, events: Events, seconds: float | None) -> None:
        try:
            async with asyncio.timeout(seconds):
                heard = await events.read()
        except TimeoutError:
            self.recovery.fell_silent(damaged=events.responses.damaged)
        except Fault as fault:
            if isinstance(fault, AgentError) and not self._subscription:
                self._hear_error(fault)
            self.recovery.closed(damaged=events.responses.damaged, cut=fault)
        else:
            self._hear(events, heard)

    def _hear_error(self, error: AgentError) -> None:
        """After the agent's own final status an error changes nothing, but it may be the reason for a failure."""
        assembly, status = self.assembly, self.assembly.status
        if not assembly.turn_ended or assembly.bare_messages:
            raise error
        if status.state in FAILED and not status.content:
            reason = Message(None, True, Content(cause_of(error)))
            assembly.apply(StatusUpdate(None, None, Status(status.state, reason, status.timestamp)))

    def _hear(self, events: Events, heard: list[Received]) -> None:
        self._apply(heard)
        self.recovery.heard()
        if events.ended:
            self.recovery.closed(damaged=events.responses.damaged)

    async def _peek(self, events: Events) -> None:
        """Whichever comes first counts: an agent that is busy with the stream may not answer the fetch."""
        look = asyncio.ensure_future(self._fetch(_POLL_SECONDS))
        listen = asyncio.ensure_future(self._listen(events, None))
        try:
            done, _ = await asyncio.wait((look, listen), return_when=asyncio.FIRST_COMPLETED)
        finally:
            look.cancel()
            listen.cancel()
            await asyncio.gather(look, listen, return_exceptions=True)
        if listen in done:
            listen.result()
        elif look.exception():
            self.recovery.peeked(None)
        elif self.recovery.peeked(look.result()[0]):
            self._apply([look.result()])

    async def _hang_up_and_poll(self, pause: float, patience: float) -> None:
        self.close()
        wake = self._wake or asyncio.Event()
        with suppress(TimeoutError):
            async with asyncio.timeout(pause):
                await wake.wait()
        wake.clear()
        try:
            async with self._agent.cache.poll_slots(self._agent.target) if self._wake else nullcontext():
                self.take(*await self._fetch(patience))
        except Fault as fault:
            self.recovery.fetch_failed(fault)

    def take(self, task: Task, response: Json) -> None:
        """Applies a fetched task. One that has not changed since the last is no event."""
        self._agent.endpoint_fixed = True
        self.recovery.fetched(task)
        substance = task.status.state, task.status.content, task.artifacts, len(task.history)
        if substance != self._last_fetched or task.status.state != self.assembly.state:
            self._last_fetched = substance
            self._apply([(task, response)])

    async def _fetch(self, patience: float) -> tuple[Task, Json]:
        try:
            async with asyncio.timeout(patience):
                assembly = self.assembly
                return await self._agent.fetch(assembly.task_id or "", self._history_length, assembly.context_id)
        except TimeoutError:
            cause = f"The agent did not answer a request for the task in {patience:g} s"
            raise Fault("unreachable", cause, "Check the agent's log.", transient=True) from None

    def _apply(self, heard: list[Received]) -> None:
        assembly, buffer = self.assembly, self.buffer
        for event, response in heard:
            added = assembly.apply(event)
            if buffer and assembly.stale:
                buffer.skip()
            elif buffer:
                buffer.record(event, added, response)
        if heard:
            self.has_events = True
            if self._keeps_response:
                self.response = heard[-1][1]
