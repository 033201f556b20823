"""The operation `agent.customRequest`."""

from connector.a2a.agent import Agent
from connector.a2a.discovery.cache import AgentCache
from connector.a2a.model import Json
from connector.a2a.sending.delivery import AgentSender
from connector.a2a.wire.errors import AgentError, invalid_reply
from connector.a2a.wire.writing import Request
from connector.errors import invalid_all
from connector.items import Item
from connector.net.retry import Retry
from connector.nodes.a2a.call import AgentCall
from connector.nodes.base import Context


class _CustomSender(AgentSender[Json]):
    def __init__(self, agent: Agent, retry: Retry, request: Request) -> None:
        super().__init__(agent, retry)
        self._request = request

    async def send(self) -> Json:
        """A JSON-RPC error is a response like any other, whatever its HTTP status."""
        self._request.location = self.location
        try:
            response = await self.agent.exchange.last_response(self.agent.endpoint, self._request)
        except AgentError as error:
            if error.code != "remote_error":
                raise
            return error.response
        if not response:
            raise invalid_reply("an empty reply", "no JSON-RPC response")
        return response


class CustomRequest(AgentCall):
    """Calls any JSON-RPC method. It may do anything, so it is sent at most once."""

    def __init__(self, context: Context, cache: AgentCache) -> None:
        super().__init__(context, cache, binding="jsonrpc")
        if self.options["binding"] not in ("auto", "jsonrpc"):
            problem = "customRequest calls a JSON-RPC method"
            raise invalid_all([("additionalOptions.binding", problem)], "Leave binding on auto.", "unsupported")
        self._response: Json = {}

    async def start(self) -> None:
        params = self.parameters["customParameters"]
        request = Request("get", {} if params is None else params, method=self.parameters["customMethod"])
        self._response = await _CustomSender(self.agent, self.retry, request).run()

    async def follow(self) -> list[Item]:
        return [self.item(self._response)]
