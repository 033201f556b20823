"""The `a2a` node's `agent` and `task` operations. Its transfers and accounts are declarations, with no code here."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from connector.a2a.discovery.cache import AgentCache
from connector.nodes.a2a import cards, push, tasks
from connector.nodes.a2a.custom import CustomRequest
from connector.nodes.a2a.send import Send
from connector.nodes.base import Call, Context

if TYPE_CHECKING:
    from connector.output.validator import Validator

_OPERATIONS: dict[str, Callable[[Context, AgentCache], Call]] = {
    "send": Send,
    "sendSubscribe": Send,
    "getAgentCard": cards.GetCard,
    "customRequest": CustomRequest,
    "get": tasks.Get,
    "getMany": tasks.GetMany,
    "cancel": tasks.Cancel,
    "wait": tasks.Wait,
    "subscribe": tasks.Subscribe,
    "setPushConfig": push.SetConfig,
    "getPushConfig": push.GetConfig,
    "getPushConfigs": push.GetConfigs,
    "deletePushConfig": push.DeleteConfig,
}


class A2aNode:
    """Opens the call for each operation, and holds the agent cache that the calls share."""

    def __init__(self) -> None:
        self._cache: AgentCache | None = None
        self._validator: Validator | None = None

    def open(self, context: Context) -> Call:
        self._cache = self._cache or AgentCache(context.network)
        if context.parameters.get("outputSchema") is not None or context.parameters.get("outputExample") is not None:
            return self._typed_send(context, self._cache)
        return _OPERATIONS[context.parameters["operation"]](context, self._cache)

    def _typed_send(self, context: Context, cache: AgentCache) -> Call:
        """Imported on first use, since jsonschema is slow to load."""
        from connector.nodes.a2a.typed import TypedSend
        from connector.output.validator import Validator

        self._validator = self._validator or Validator()
        return TypedSend(context, cache, self._validator)

    async def close(self) -> None:
        if self._validator:
            await self._validator.close()
        if self._cache:
            await self._cache.bindings.close()
