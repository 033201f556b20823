"""The operation behind `a2a-connector doctor`."""

from contextlib import suppress
from dataclasses import replace

from connector.a2a.discovery.cache import AgentCache, AgentInfo, choose_endpoint
from connector.a2a.discovery.candidates import Evidence
from connector.a2a.discovery.diagnosis import Findings, report
from connector.a2a.discovery.fetch import discover
from connector.a2a.discovery.probe import Prober
from connector.a2a.endpoint import Endpoint
from connector.a2a.wire.versions import contradicts
from connector.errors import ConnectorError
from connector.items import Item
from connector.net.redaction import redact
from connector.nodes.a2a.call import AgentRead
from connector.nodes.base import Context

_MOST_INTERFACES = 16


class Doctor(AgentRead):
    """Examines an agent as a call would, without the cache and without sending a message."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, AgentCache(context.network))
        self._prober = Prober(self.agent.exchange)

    async def prepare(self) -> None:
        pass

    async def follow(self) -> list[Item]:
        target, exchange = self.agent.target, self.agent.exchange
        found = await discover(self.context.network, target, exchange.access)
        outcome: Endpoint | ConnectorError
        try:
            outcome = await self._working_endpoint(await choose_endpoint(target, found, exchange, self._prober))
        except ConnectorError as error:
            outcome = error
        for interface in found.card.interfaces[:_MOST_INTERFACES] if found.card else ():
            with suppress(ConnectorError):  # the prober keeps it for the report
                await self._prober.probe(interface.url, interface.binding, interface.tenant)
        return [{"json": redact(report(Findings(target.url, found, self._prober.results, outcome)), self.secrets())}]

    async def _working_endpoint(self, info: AgentInfo) -> Endpoint:
        """Where a message would end up, after any fallback."""
        target = self.agent.target
        probed = [one._replace(needs=max(one.needs, Evidence.SOMETHING)) for one in info.candidates]
        endpoint, _ = await self._prober.first_endpoint(target, probed, [])
        endpoint = info.endpoint if endpoint.url == info.endpoint.url else endpoint
        version = (await self._prober.probe(endpoint.url, endpoint.binding)).version
        overruled = not target.version and contradicts(version, endpoint.version)
        return replace(endpoint, version=version) if version and overruled else endpoint

    async def close(self) -> None:
        await self.agent.cache.bindings.close()
