"""The client for one call to an agent."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import TypeVar

from connector.a2a.discovery.cache import AgentCache, AgentInfo
from connector.a2a.discovery.probe import Prober, most_useful
from connector.a2a.discovery.target import Target
from connector.a2a.endpoint import Endpoint
from connector.a2a.exchange import Exchange, event_in
from connector.a2a.model import Json, StatusUpdate, Task
from connector.a2a.wire import errors
from connector.a2a.wire.errors import invalid_reply, rpc_code_of
from connector.a2a.wire.reading import read_task
from connector.a2a.wire.versions import GUESSING_ORDER, OLDEST, same_requests
from connector.a2a.wire.writing import Dialect, Request
from connector.errors import ConnectorError
from connector.net.auth.access import Access
from connector.net.faults import Fault, is_connect_failure

T = TypeVar("T")
Action = Callable[[Endpoint], Awaitable[T]]

_WRONG_VERSION = (errors.METHOD_NOT_FOUND, errors.VERSION_NOT_SUPPORTED)


class Agent:
    """Client for one call, with endpoint and version fallback. `info` and `endpoint` are set by `connect`."""

    info: AgentInfo
    endpoint: Endpoint

    def __init__(self, cache: AgentCache, target: Target, access: Access, extensions: list[str]) -> None:
        self.cache, self.target = cache, target
        self.exchange = Exchange(cache.bindings, access, extensions)
        self.connected = False
        self.endpoint_fixed = False
        """Set once the agent has shown a task on this endpoint. No other is tried then: it may not know that task."""
        self.fallbacks = 0
        self._key = target, access.identity
        self._from_cache = False

    def connect_from_cache(self) -> bool:
        """Connects with no I/O, if an earlier call has found the agent."""
        if info := self.cache.agents.peek(self._key):
            self._use(info)
        self._from_cache = info is not None
        return self._from_cache

    async def connect(self) -> None:
        if not self.connect_from_cache():
            self._use(await self.cache.look_up(self._key, self.target, self.exchange))

    def _use(self, info: AgentInfo) -> None:
        self.info, self.endpoint, self.connected = info, info.endpoint, True
        if info.card and info.card.key_place:
            self.exchange.access.key_place = info.card.key_place

    @property
    def dialect(self) -> Dialect:
        return self.endpoint.dialect

    async def ask(self, build: Callable[[Dialect], Request]) -> Json:
        return await self.reach(lambda endpoint: self.exchange.ask(endpoint, build(endpoint.dialect)))

    async def fetch(
        self, task_id: str, history_length: int | None = None, context_id: str | None = None
    ) -> tuple[Task, Json]:
        response = await self.ask(lambda dialect: dialect.task("get", task_id, history_length, context_id))
        return self.task_in(response.get("result")), response

    def task_in(self, result: object) -> Task:
        event = event_in(self.endpoint, result)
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
            if self.endpoint_fixed or not _wrong_endpoint(error):
                raise
            return await self._fall_back(action, error, is_send)

    async def _fall_back(self, action: Action[T], first: ConnectorError, is_send: bool) -> T:
        original, refusals = self.endpoint, [first]
        tried = {original}
        async with aclosing(self._alternatives(refusals, is_send)) as endpoints:
            async for endpoint in endpoints:
                if endpoint in tried:
                    continue
                tried.add(endpoint)
                self.endpoint = endpoint
                try:
                    result = await action(endpoint)
                except ConnectorError as error:
                    if not _wrong_endpoint(error):
                        raise
                    refusals.append(error)
                else:
                    self.info.endpoint = endpoint
                    self.fallbacks += 1
                    return result
        self.endpoint = original
        raise most_useful(refusals)

    async def _alternatives(self, refusals: list[ConnectorError], is_send: bool) -> AsyncGenerator[Endpoint, None]:
        """Other versions at the same URL; then, if the URL itself failed, other URLs; then a fresh card's."""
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
        if is_send and endpoint.binding == "jsonrpc" and (code in _WRONG_VERSION or shown in (None, OLDEST)):
            versions += GUESSING_ORDER
        for version in versions:
            if not same_requests(endpoint.version, version):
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


def _wrong_endpoint(error: ConnectorError) -> bool:
    """Whether the request was not accepted, in a way that suggests the wrong version or the wrong URL."""
    if isinstance(error, Fault) and error.accepted:
        return False
    if (code := rpc_code_of(error)) is not None:
        return code in (*_WRONG_VERSION, errors.INVALID_REQUEST) and error.code != "remote_auth"
    no_such_path = isinstance(error, Fault) and error.status in (404, 405)
    return no_such_path or is_connect_failure(error) or error.code == "forbidden_target"
