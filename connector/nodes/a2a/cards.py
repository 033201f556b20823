"""The operation `agent.getAgentCard`."""

from connector.a2a.discovery.fetch import discover, fetch_card, no_card
from connector.a2a.model import Json
from connector.a2a.wire.errors import invalid_reply
from connector.a2a.wire.writing import Request
from connector.items import Item
from connector.net.faults import Fault
from connector.net.urls import at_path
from connector.nodes.a2a.call import AgentRead


class GetCard(AgentRead):
    """Fetches the public or extended card, and checks its signature if asked."""

    async def prepare(self) -> None:
        """The public card can be had even when no endpoint in it can be used."""
        if self.parameters["extended"] or self.options["includeMetadata"]:
            await super().prepare()

    async def follow(self) -> list[Item]:
        card = await self._extended() if self.parameters["extended"] else await self.retry.read(self._public)
        if self.parameters["trustedKeys"] is not None:
            from connector.a2a.discovery.signatures import verified

            card = verified(card, self.parameters["trustedKeys"])
        return [self.item(card)]

    async def _public(self) -> Json:
        """Never from the cache: the user wants the current card."""
        agent = self.agent
        found = await discover(agent.cache.network, agent.target, agent.exchange.access)
        if found.card is None:
            raise no_card(agent.target, found)
        return found.card.json

    async def _extended(self) -> Json:
        if self.agent.dialect.extended_card_path and (card := await self.retry.read(self._extended_by_get)):
            return card
        result = (await self.ask(lambda dialect: Request("card", {}))).get("result")
        if type(result) is not dict:
            raise invalid_reply("something that is not a card", result)
        return result

    async def _extended_by_get(self) -> Json | None:
        agent = self.agent
        folder = agent.endpoint.url.raw_path.rstrip("/").rpartition("/")[0]
        url = at_path(agent.endpoint.url, f"{folder}{agent.dialect.extended_card_path}")
        try:
            card = await fetch_card(agent.cache.network, url, agent.exchange.access)
        except Fault as fault:
            if fault.status in (404, 405):
                return None
            raise
        return card.json if card else None
