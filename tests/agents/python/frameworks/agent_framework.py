"""A Microsoft Agent Framework agent behind its A2AExecutor, streaming."""

import asyncio

from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCard
from agent_framework import Agent, BaseChatClient, ChatResponse, ChatResponseUpdate, Content, ResponseStream
from agent_framework_a2a import A2AExecutor
from hosting import URL, serve
from starlette.applications import Starlette

from frameworks import reply


class Scripted(BaseChatClient):
    def _inner_get_response(self, *, messages, **_):
        tokens = reply([message.text for message in messages if message.role == "user"])
        updates = (ChatResponseUpdate(role="assistant", contents=[Content.from_text(one)]) async for one in tokens)
        return ResponseStream(updates, finalizer=ChatResponse.from_updates)


interface = {"url": URL, "protocol_binding": "JSONRPC", "protocol_version": "1.0"}
card = AgentCard(name="Scripted", capabilities={"streaming": True}, supported_interfaces=[interface])
handler = DefaultRequestHandler(A2AExecutor(Agent(Scripted()), stream=True), InMemoryTaskStore(), card)
asyncio.run(serve(Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")])))
