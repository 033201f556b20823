"""What is known of each agent, shared between calls."""

import asyncio
from collections.abc import Hashable
from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

from connector.a2a.bindings import Bindings, has_grpc
from connector.a2a.discovery.candidates import Candidate, candidates
from connector.a2a.discovery.card import Card
from connector.a2a.discovery.fetch import Discovery, discover
from connector.a2a.discovery.probe import Prober, ProbeResult
from connector.a2a.discovery.target import Target
from connector.a2a.endpoint import Endpoint
from connector.a2a.exchange import Exchange
from connector.errors import ConnectorError
from connector.net.cache import SharedCache
from connector.net.faults import is_connect_failure
from connector.net.http import Network
from connector.net.urls import display_url

_AGENTS = 1024
_KEEP_SECONDS = 300
_POLLS_AT_ONCE = 32


@dataclass(slots=True)
class AgentInfo:
    card: Card | None
    candidates: list[Candidate]
    endpoint: Endpoint
    """The best candidate, until another has worked in its place."""
    refuses_streams: bool = False


class AgentCache:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.bindings = Bindings(network)
        self.agents: SharedCache[AgentInfo] = SharedCache(_AGENTS, lambda _: _KEEP_SECONDS)
        self._polls: WeakValueDictionary[Target, asyncio.Semaphore] = WeakValueDictionary()

    def poll_slots(self, target: Target) -> asyncio.Semaphore:
        """After a restart thousands of background calls poll at once, and each would open its own connection."""
        return self._polls.setdefault(target, asyncio.Semaphore(_POLLS_AT_ONCE))

    async def look_up(self, key: Hashable, target: Target, exchange: Exchange) -> AgentInfo:
        async def fetch() -> AgentInfo:
            found = Discovery() if target.is_pinned else await discover(self.network, target, exchange.access)
            return await plan(target, found, exchange, Prober(exchange))

        return await self.agents.get(key, fetch)


async def plan(target: Target, found: Discovery, exchange: Exchange, prober: Prober) -> AgentInfo:
    """Takes the first candidate that a probe, where one is needed, does not rule out."""
    card, access = found.card, exchange.access
    if not card and not target.endpoint_url and found.errors and is_connect_failure(found.errors[-1]):
        raise found.errors[-1]
    if card and card.key_place:
        access.key_place = card.key_place
    places = candidates(target, card, confidential=access.confidential, has_grpc=has_grpc())
    errors = []
    for candidate in places:
        try:
            if endpoint := await prober.endpoint_at(candidate):
                return AgentInfo(card, places, _labelled(endpoint, candidate, card))
        except ConnectorError as error:
            errors.append(error)
    raise most_useful(errors + found.errors or [no_agent(target, prober)])


def _labelled(endpoint: Endpoint, candidate: Candidate, card: Card | None) -> Endpoint:
    """A probe cannot tell 0.2 from 0.3, but a card that states no version is older than 0.3."""
    stated = candidate.version or not card or any(one.version for one in card.interfaces)
    return endpoint if stated or endpoint.version != "0.3" else replace(endpoint, version="0.2")


def most_useful(errors: list[ConnectorError]) -> ConnectorError:
    """The first, unless a later one shows an agent that only wants the right credential."""
    refused = [error for error in errors if error.code == "remote_auth"]
    return errors[0] if errors[0].code == "forbidden_target" or not refused else refused[0]


def no_agent(target: Target, prober: Prober) -> ConnectorError:
    words = next((seen.words for seen in prober.results.values() if isinstance(seen, ProbeResult)), "")
    url = display_url(target.endpoint_url or target.url)
    return ConnectorError(
        "invalid_response" if "not JSON" in words else "remote_error",
        f"No A2A agent was found at {url}. {words.replace(f'{url} answered', 'It answered', 1)}",
        "Check the URL: give the agent's base URL, its endpoint or its card's URL.",
    )
