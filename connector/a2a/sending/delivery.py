"""Sends one message to an agent, at most once."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass, field
from functools import partial

from connector.a2a.agent import Agent
from connector.a2a.endpoint import Endpoint
from connector.a2a.exchange import Events, Received
from connector.a2a.model import Task
from connector.a2a.sending.message import Outgoing
from connector.a2a.sending.search import search
from connector.a2a.wire import errors
from connector.a2a.wire.errors import AgentError, rpc_code_of
from connector.a2a.wire.writing import Verb
from connector.net.faults import Fault

_STREAM_REFUSALS = (errors.UNSUPPORTED_OPERATION, errors.INVALID_REQUEST, errors.METHOD_NOT_FOUND)
_STREAM_REFUSAL_STATUSES = (404, 405, 406, 415, 501)
SEARCH_PAUSES = (0, 0.2, 0.8)


@dataclass(slots=True)
class Delivered:
    """Proof that the message arrived: the first events of its reply, or else the task in which it was `found`."""

    events: Events | None = None
    received: list[Received] = field(default_factory=list)
    streamed: bool = False
    found: Task | None = None


class Delivery:
    def __init__(self, agent: Agent, outgoing: Outgoing, *, streams: bool, idle_seconds: float) -> None:
        self._agent, self._outgoing, self._streams, self._idle_seconds = agent, outgoing, streams, idle_seconds

    async def attempt(self) -> Delivered:
        """Raises a Fault that says truly whether the message may have been accepted."""
        try:
            return await self._with_or_without_push()
        except Fault as fault:
            if not fault.accepted or (isinstance(fault, AgentError) and not fault.transient):
                raise
            if found := await search(self._agent, self._outgoing, SEARCH_PAUSES):
                return Delivered(found=found)
            raise

    async def _with_or_without_push(self) -> Delivered:
        """Push only saves time, so an agent that refuses the webhook is polled."""
        try:
            return await self._streamed_or_not()
        except AgentError as error:
            if error.accepted or not self._outgoing.options.push_url:
                raise
        self._outgoing.options.push_url = None
        return await self._streamed_or_not()

    async def _streamed_or_not(self) -> Delivered:
        agent = self._agent
        try:
            return await self._send("stream" if self._streams else "send")
        except Fault as fault:
            refused = _refuses_stream(fault) if self._streams else rpc_code_of(fault) == errors.METHOD_NOT_FOUND
            if fault.accepted or not refused:
                raise
            refusal, endpoint = fault, agent.endpoint
        try:
            delivered = await self._send("send" if self._streams else "stream")
        except AgentError as error:
            raise refusal if error.rpc_code == errors.METHOD_NOT_FOUND and not error.accepted else error from None
        agent.fallbacks += 1
        # The same codes refuse a message to a finished task, which says nothing about streaming.
        if self._streams and agent.endpoint == endpoint and not self._outgoing.draft.task_id:
            agent.info.refuses_streams = True
        return delivered

    def _send(self, verb: Verb) -> Awaitable[Delivered]:
        return self._agent.reach(partial(self._send_on, verb), is_send=verb == "send")

    async def _send_on(self, verb: Verb, endpoint: Endpoint) -> Delivered:
        events = await self._agent.exchange.open(endpoint, self._outgoing.request(verb, endpoint))
        try:
            delivered = (
                await self._stream_begins(events) if verb == "stream" else Delivered(events, await events.read())
            )
            if not delivered.received and not delivered.found:
                raise events.empty_reply_error()
        except BaseException:
            events.responses.close()
            raise
        return delivered

    async def _stream_begins(self, events: Events) -> Delivered:
        """A stream may be silent from its start, while the agent works."""
        while True:
            try:
                async with asyncio.timeout(self._idle_seconds):
                    return Delivered(events, await events.read(), streamed=True)
            except TimeoutError:
                if found := await search(self._agent, self._outgoing, (0,)):
                    return Delivered(events, streamed=True, found=found)


def _refuses_stream(fault: Fault) -> bool:
    return rpc_code_of(fault) in _STREAM_REFUSALS or fault.status in _STREAM_REFUSAL_STATUSES
