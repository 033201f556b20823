"""One call's way to an agent: a endpoint, and another when that one turns the request away."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import TypeVar

from connector.a2a.discovery.cache import AgentCache, AgentInfo, most_useful
from connector.a2a.discovery.probe import Prober
from connector.a2a.discovery.target import Target
from connector.a2a.endpoint import Endpoint
from connector.a2a.exchange import Exchange, event_in
from connector.a2a.model import Json, StatusUpdate, Task
from connector.a2a.wire import errors
from connector.a2a.wire.errors import invalid_reply, rpc_code_of
from connector.a2a.wire.reading import read_task
from connector.a2a.wire.writing import Dialect, Request
from connector.errors import ConnectorError
from connector.net.auth.access import Access
from connector.net.faults import Fault, is_connect_failure

T = TypeVar("T")
Action = Callable[[Endpoint], Awaitable[T]]

_WRONG_VERSION = (errors.METHOD_NOT_FOUND, errors.VERSION_NOT_SUPPORTED)


class Agent:
    __slots__ = (
        "_from_cache",
        "_key",
        "cache",
        "connected",
        "endpoint",
        "endpoint_fixed",
        "exchange",
        "fallbacks",
        "info",
        "target",
    )

    info: AgentInfo
    endpoint: Endpoint
    """Both are there once `connect` has run."""

    def __init__(self, cache: AgentCache, target: Target, access: Access, extensions: list[str]) -> None:
        self.cache = cache
        self.target = target
        self.exchange = Exchange(cache.bindings, access, extensions)
        self.connected = False
        self.endpoint_fixed = False
        """Set once the agent has shown a task on this endpoint. No other is tried then: it may not know that task."""
        self.fallbacks = 0
        self._key = target, access.identity
        self._from_cache = False

    def recall(self) -> bool:
        """Connects with no I/O, if an earlier call has found the agent."""
        if info := self.cache.agents.peek(self._key):
            self._use(info)
        self._from_cache = info is not None
        return self._from_cache

    async def connect(self) -> None:
        if not self.recall():
            self._use(await self.cache.look_up(self._key, self.target, self.exchange))

    def _use(self, info: AgentInfo) -> None:
        self.info, self.endpoint, self.connected = info, info.endpoint, True
        if info.card and info.card.key_place:
            self.exchange.access.key_place = info.card.key_place

    async def ask(self, build: Callable[[Dialect], Request]) -> Json:
        return await self.reach(lambda endpoint: self.exchange.ask(endpoint, build(endpoint.dialect)))

    async def fetch(
        self, task_id: str, history_length: int | None = None, context_id: str | None = None
    ) -> tuple[Task, Json]:
        response = await self.ask(
            lambda dialect: replace(dialect.task("get", task_id, history_length), context_id=context_id)
        )
        return self.task_in(response.get("result")), response

    def task_in(self, result: object) -> Task:
        event = event_in(result, self.endpoint)
        if isinstance(event, StatusUpdate):
            return Task(event.task_id, event.context_id, event.status, metadata=event.metadata)
        if isinstance(event, Task):
            return event
        if type(result) is dict and "status" in result:
            return read_task(result)
        raise invalid_reply("something that is not a task", result)

    async def reach(self, action: Action[T], *, is_send: bool = False) -> T:
        """Runs the action on the endpoint; and on others, for as long as each proves that it accepted nothing."""
        if not self.connected:
            await self.connect()
        try:
            return await action(self.endpoint)
        except ConnectorError as error:
            if self.endpoint_fixed or not _turned_away(error):
                raise
            return await self._detour(action, error, is_send)

    async def _detour(self, action: Action[T], first: ConnectorError, is_send: bool) -> T:
        began_on, refusals = self.endpoint, [first]
        tried = {began_on}
        async with aclosing(self._alternatives(refusals, is_send)) as endpoints:
            async for endpoint in endpoints:
                if endpoint in tried:
                    continue
                tried.add(endpoint)
                self.endpoint = endpoint
                try:
                    result = await action(endpoint)
                except ConnectorError as error:
                    if not _turned_away(error):
                        raise
                    refusals.append(error)
                else:
                    self.info.endpoint = endpoint
                    self.fallbacks += 1
                    return result
        self.endpoint = began_on
        raise most_useful(refusals)

    async def _alternatives(self, refusals: list[ConnectorError], is_send: bool) -> AsyncGenerator[Endpoint, None]:
        """Other versions at the same place; then, if the place itself failed, other places; then a fresh card's."""
        prober, first = Prober(self.exchange), refusals[0]
        async for endpoint in self._other_versions(prober, first, is_send):
            yield endpoint
        if rpc_code_of(first) is not None:
            return
        for candidate in self.info.candidates:
            try:
                found = await prober.endpoint_at(candidate)
            except ConnectorError as error:
                refusals.append(error)
                continue
            if found:
                yield found
                async for endpoint in self._other_versions(prober, refusals[-1], is_send):
                    yield endpoint
        if await self._look_up_again():
            yield self.info.endpoint

    async def _other_versions(
        self, prober: Prober, refusal: ConnectorError, is_send: bool
    ) -> AsyncGenerator[Endpoint, None]:
        endpoint, code = self.endpoint, rpc_code_of(refusal)
        wrong_path = endpoint.binding == "rest" and isinstance(refusal, Fault) and refusal.status == 404
        if self.target.version or (code is None and not wrong_path):
            return
        shown = None
        with suppress(ConnectorError):
            shown = (await prober.probe(endpoint.url, endpoint.binding, endpoint.tenant)).version
        versions = [shown] if shown else []
        # Where a probe cannot tell, each version's send is tried: all but one are refused as unknown methods.
        if is_send and endpoint.binding == "jsonrpc" and (code in _WRONG_VERSION or shown in (None, "0.1")):
            versions += ["0.3", "1.0", "0.1"]
        for version in versions:
            if not endpoint.speaks_like(version):
                yield replace(endpoint, version=version)

    async def _look_up_again(self) -> bool:
        """The agent may have moved since its card was cached."""
        if not self._from_cache:
            return False
        self.cache.agents.forget(self._key, self.info)
        self._from_cache = False
        try:
            self._use(await self.cache.look_up(self._key, self.target, self.exchange))
        except ConnectorError:
            return False
        return True


def _turned_away(error: ConnectorError) -> bool:
    """Whether the request was not accepted, in a way that suggests the wrong version or the wrong place."""
    if isinstance(error, Fault) and error.accepted:
        return False
    if (code := rpc_code_of(error)) is not None:
        return code in (*_WRONG_VERSION, errors.INVALID_REQUEST) and error.code != "remote_auth"
    no_such_path = isinstance(error, Fault) and error.status in (404, 405)
    return no_such_path or is_connect_failure(error) or error.code == "forbidden_target"
