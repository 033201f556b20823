"""The client for one call to an agent."""

from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import replace

from connector.a2a.discovery.cache import AgentCache, AgentInfo
from connector.a2a.discovery.probe import Prober, most_useful
from connector.a2a.discovery.target import Target
from connector.a2a.endpoint import Endpoint
from connector.a2a.exchange import Exchange, event_in
from connector.a2a.model import Json, StatusUpdate, Task
from connector.a2a.wire.errors import WRONG_VERSION, AgentError, invalid_reply, refuses_endpoint, rpc_code_of
from connector.a2a.wire.reading import read_task
from connector.a2a.wire.versions import GUESSING_ORDER, OLDEST, same_requests
from connector.a2a.wire.writing import Dialect, Request
from connector.errors import ConnectorError
from connector.net.auth.access import Access
from connector.net.faults import Fault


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
        """Makes a request that is safe to repeat: here, or at another endpoint if this one refuses it."""
        if not self.connected:
            await self.connect()
        fallback = None
        while True:
            try:
                response = await self._ask_signed_in(build(self.dialect))
            except ConnectorError as error:
                if self.endpoint_fixed or not refuses_endpoint(error):
                    raise
                fallback = fallback or Fallback(self, tries_every_version=False)
                if not await fallback.move_on(error):
                    raise fallback.error from None
            else:
                if fallback:
                    self.keep_endpoint()
                return response

    async def _ask_signed_in(self, request: Request) -> Json:
        """The network layer renews a token after HTTP 401. This does so after a sign-in error inside a 200."""
        try:
            return await self.exchange.ask(self.endpoint, request)
        except AgentError as error:
            if error.code != "remote_auth" or error.status in (401, 403) or not self.exchange.access.renew():
                raise
        return await self.exchange.ask(self.endpoint, request)

    def keep_endpoint(self) -> None:
        """Makes the endpoint that a fallback has found the first choice of later calls."""
        self.info.endpoint = self.endpoint
        self.fallbacks += 1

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

    async def look_up_again(self) -> bool:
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


class Fallback:
    """Moves an agent's client on to the next endpoint after each refusal. It sends nothing but probes."""

    def __init__(self, agent: Agent, *, tries_every_version: bool) -> None:
        self._agent, self._tries_every_version = agent, tries_every_version
        self._original, self._prober = agent.endpoint, Prober(agent.exchange)
        self._tried = {agent.endpoint}
        self._refusals: list[ConnectorError] = []
        self._endpoints = self._alternatives()

    @property
    def error(self) -> ConnectorError:
        return most_useful(self._refusals)

    async def move_on(self, refusal: ConnectorError) -> bool:
        """Returns False, with the client back at its first endpoint, when no other is left."""
        self._refusals.append(refusal)
        async for endpoint in self._endpoints:
            if endpoint not in self._tried:
                self._tried.add(endpoint)
                self._agent.endpoint = endpoint
                return True
        self._agent.endpoint = self._original
        return False

    async def _alternatives(self) -> AsyncIterator[Endpoint]:
        """Other versions at the same URL; then, if the URL itself failed, other URLs; then a fresh card's."""
        async for endpoint in self._other_versions():
            yield endpoint
        if rpc_code_of(self._refusals[0]) is not None:
            return
        for candidate in self._agent.info.candidates:
            try:
                found = await self._prober.endpoint_at(candidate)
            except ConnectorError as error:
                self._refusals.append(error)
                continue
            if found:
                yield found
                async for endpoint in self._other_versions():
                    yield endpoint
        if await self._agent.look_up_again():
            yield self._agent.info.endpoint

    async def _other_versions(self) -> AsyncIterator[Endpoint]:
        endpoint, refusal = self._agent.endpoint, self._refusals[-1]
        code = rpc_code_of(refusal)
        wrong_path = endpoint.binding == "rest" and isinstance(refusal, Fault) and refusal.status == 404
        if self._agent.target.version or (code is None and not wrong_path):
            return
        probed = None
        with suppress(ConnectorError):
            probed = (await self._prober.probe(endpoint.url, endpoint.binding, endpoint.tenant)).version
        versions = [probed] if probed else []
        # Where a probe cannot tell, each version's send is tried: all but one are refused as unknown methods.
        unsure = code in WRONG_VERSION or probed in (None, OLDEST)
        if self._tries_every_version and endpoint.binding == "jsonrpc" and unsure:
            versions += GUESSING_ORDER
        for version in versions:
            if not same_requests(endpoint.version, version):
                yield replace(endpoint, version=version)
