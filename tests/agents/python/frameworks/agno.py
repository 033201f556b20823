"""An Agno agent behind AgentOS's A2A interface."""

import asyncio
from dataclasses import dataclass

from agno.agent import Agent
from agno.db.in_memory import InMemoryDb
from agno.models.base import Model
from agno.models.response import ModelResponse
from agno.os import AgentOS
from hosting import serve

from frameworks import reply, whole_reply


def said(messages):
    return [message.content for message in messages if message.role == "user"]


@dataclass
class Scripted(Model):
    invoke = invoke_stream = _parse_provider_response = _parse_provider_response_delta = None

    async def ainvoke(self, messages, **_):
        return ModelResponse(role="assistant", content=await whole_reply(said(messages)))

    async def ainvoke_stream(self, messages, **_):
        async for token in reply(said(messages)):
            yield ModelResponse(role="assistant", content=token)


agent = Agent(id="scripted", model=Scripted("scripted"), db=InMemoryDb(), add_history_to_context=True, telemetry=False)
app = AgentOS(agents=[agent], a2a_interface=True, telemetry=False).get_app()
asyncio.run(serve(app, path="/a2a/agents/scripted"))
