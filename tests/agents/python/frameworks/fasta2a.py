"""A Pydantic AI agent behind fasta2a."""

import asyncio

from fasta2a.pydantic_ai import agent_to_a2a
from hosting import URL, serve
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, UserPromptPart
from pydantic_ai.models.function import FunctionModel

from frameworks import reply, whole_reply


def said(messages):
    return [part.content for message in messages for part in message.parts if isinstance(part, UserPromptPart)]


async def respond(messages, _info):
    return ModelResponse([TextPart(await whole_reply(said(messages)))])


model = FunctionModel(respond, stream_function=lambda messages, _info: reply(said(messages)))
asyncio.run(serve(agent_to_a2a(Agent(model), url=URL)))
