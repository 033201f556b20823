"""One call's way to an agent: a route, and another when that one turns the request away."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import TypeVar

from connector.a2a.discovery.cache import AgentCache, AgentInfo, most_telling
from connector.a2a.discovery.probe import Prober
from connector.a2a.discovery.target import Target
from connector.a2a.exchange import Exchange, event_in
from connector.a2a.model import Json, StatusUpdate, Task
from connector.a2a.route import Route
from connector.a2a.wire import errors
from connector.a2a.wire.errors import nonsense, rpc_code_of
from connector.a2a.wire.reading import read_task
from connector.a2a.wire.writing import Dialect, Request
from connector.errors import ConnectorError
from connector.net.auth.access import Access
from connector.net.faults import Fault, is_connect_failure

T = TypeVar("T")
Action = Callable[[Route], Awaitable[T]]

_WRONG_VERSION = (errors.METHOD_NOT_FOUND, errors.VERSION_NOT_SUPPORTED)


class Agent:
    __slots__ = (
        "_from_cache",
        "_key",
        "connected",
        "detours",
        "directory",
        "exchange",
        "listing",
        "route",
        "settled",
        "target",
    )

    listing: AgentInfo
    route: Route
    """Both are there once `connect` has run."""

    def __init__(self, directory: AgentCache, target: Target, access: Access, extensions: list[str]) -> None:
        self.directory = directory
        self.target = target
        self.exchange = Exchange(directory.bindings, access, extensions)
        self.connected = False
        self.settled = False
        """Set once the agent has shown a task on this route. No other is tried then: it may not know that task."""
        self.detours = 0
        self._key = target, access.identity
        self._from_cache = False

    def recall(self) -> bool:
        """Connects with no I/O, if an earlier call has found the agent."""
        if listing := self.directory.listings.peek(self._key):
            self._use(listing)
        self._from_cache = listing is not None
        return self._from_cache

    async def connect(self) -> None:
        if not self.recall():
            self._use(await self.directory.look_up(self._key, self.target, self.exchange))

    def _use(self, listing: AgentInfo) -> None:
        self.listing, self.route, self.connected = listing, listing.route, True
        if listing.card and listing.card.key_place:
            self.exchange.access.key_place = listing.card.key_place

    async def ask(self, build: Callable[[Dialect], Request]) -> Json:
        return await self.reach(lambda route: self.exchange.ask(route, build(route.dialect)))

    async def fetch(
        self, task_id: str, history_length: int | None = None, context_id: str | None = None
    ) -> tuple[Task, Json]:
        response = await self.ask(
            lambda dialect: replace(dialect.task("get", task_id, history_length), context_id=context_id)
        )
        return self.task_in(response.get("result")), response

    def task_in(self, result: object) -> Task:
        event = event_in(result, self.route)
        if isinstance(event, StatusUpdate):
            return Task(event.task_id, event.context_id, event.status, metadata=event.metadata)
        if isinstance(event, Task):
            return event
        if type(result) is dict and "status" in result:
            return read_task(result)
        raise nonsense("something that is not a task", result)

    async def reach(self, action: Action[T], *, is_send: bool = False) -> T:
        """Runs the action on the route; and on others, for as long as each proves that it accepted nothing."""
        if not self.connected:
            await self.connect()
        try:
            return await action(self.route)
        except ConnectorError as error:
            if self.settled or not _turned_away(error):
                raise
            return await self._detour(action, error, is_send)

    async def _detour(self, action: Action[T], first: ConnectorError, is_send: bool) -> T:
        began_on, refusals = self.route, [first]
        tried = {began_on}
        async with aclosing(self._alternatives(refusals, is_send)) as routes:
            async for route in routes:
                if route in tried:
                    continue
                tried.add(route)
                self.route = route
                try:
                    result = await action(route)
                except ConnectorError as error:
                    if not _turned_away(error):
                        raise
                    refusals.append(error)
                else:
                    self.listing.route = route
                    self.detours += 1
                    return result
        self.route = began_on
        raise most_telling(refusals)

    async def _alternatives(self, refusals: list[ConnectorError], is_send: bool) -> AsyncGenerator[Route, None]:
        """Other versions at the same place; then, if the place itself failed, other places; then a fresh card's."""
        prober, first = Prober(self.exchange), refusals[0]
        async for route in self._other_versions(prober, first, is_send):
            yield route
        if rpc_code_of(first) is not None:
            return
        for candidate in self.listing.candidates:
            try:
                found = await prober.route_to(candidate)
            except ConnectorError as error:
                refusals.append(error)
                continue
            if found:
                yield found
                async for route in self._other_versions(prober, refusals[-1], is_send):
                    yield route
        if await self._look_up_again():
            yield self.listing.route

    async def _other_versions(
        self, prober: Prober, refusal: ConnectorError, is_send: bool
    ) -> AsyncGenerator[Route, None]:
        route, code = self.route, rpc_code_of(refusal)
        wrong_path = route.binding == "rest" and isinstance(refusal, Fault) and refusal.status == 404
        if self.target.version or (code is None and not wrong_path):
            return
        shown = None
        with suppress(ConnectorError):
            shown = (await prober.sight(route.url, route.binding, route.tenant)).version
        versions = [shown] if shown else []
        # Where a probe cannot tell, each version's send is tried: all but one are refused as unknown methods.
        if is_send and route.binding == "jsonrpc" and (code in _WRONG_VERSION or shown in (None, "0.1")):
            versions += ["0.3", "1.0", "0.1"]
        for version in versions:
            if not route.speaks_like(version):
                yield replace(route, version=version)

    async def _look_up_again(self) -> bool:
        """The agent may have moved since its card was cached."""
        if not self._from_cache:
            return False
        self.directory.listings.forget(self._key, self.listing)
        self._from_cache = False
        try:
            self._use(await self.directory.look_up(self._key, self.target, self.exchange))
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
