"""Examines an agent as a call would, with nothing from the cache and without sending a message."""

from contextlib import suppress
from dataclasses import replace

from connector.a2a.discovery.cache import AgentCache, AgentInfo, most_useful, no_agent, plan
from connector.a2a.discovery.candidates import Evidence
from connector.a2a.discovery.diagnosis import Findings, report
from connector.a2a.discovery.fetch import discover
from connector.a2a.discovery.probe import Prober
from connector.a2a.endpoint import Endpoint
from connector.errors import ConnectorError
from connector.items import Item
from connector.net.redaction import redact
from connector.nodes.a2a.call import AgentRead
from connector.nodes.base import Context

_MOST_INTERFACES = 16


class Doctor(AgentRead):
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
            outcome = await self._working_endpoint(await plan(target, found, exchange, self._prober))
        except ConnectorError as error:
            outcome = error
        for interface in found.card.interfaces[:_MOST_INTERFACES] if found.card else ():
            with suppress(ConnectorError):  # the prober keeps it for the report
                await self._prober.probe(interface.url, interface.binding, interface.tenant)
        return [{"json": redact(report(Findings(target.url, found, self._prober.results, outcome)), self.secrets())}]

    async def _working_endpoint(self, info: AgentInfo) -> Endpoint:
        """Where a message would end up, after any fallback."""
        errors = []
        for candidate in info.candidates:
            try:
                endpoint = await self._prober.endpoint_at(
                    candidate._replace(needs=max(candidate.needs, Evidence.SOMETHING))
                )
            except ConnectorError as error:
                errors.append(error)
                continue
            if endpoint:
                return await self._as_spoken(info.endpoint if endpoint.url == info.endpoint.url else endpoint)
        raise most_useful(errors) if errors else no_agent(self.agent.target, self._prober)

    async def _as_spoken(self, endpoint: Endpoint) -> Endpoint:
        version = (await self._prober.probe(endpoint.url, endpoint.binding)).version
        # An agent with `tasks/get` and no push looks like 0.1 to a probe, so that alone does not overrule its card.
        if (
            self.agent.target.version
            or version is None
            or endpoint.speaks_like(version)
            or version < endpoint.version < "1"
        ):
            return endpoint
        return replace(endpoint, version=version)

    async def close(self) -> None:
        await self.agent.cache.bindings.close()
