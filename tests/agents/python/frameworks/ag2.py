"""An AG2 agent behind its A2AServer."""

import asyncio

from ag2 import Agent
from ag2.a2a import A2AServer
from ag2.events import ModelMessage, ModelMessageChunk, ModelRequest, ModelResponse
from ag2.testing import TestConfig
from hosting import URL, serve

from frameworks import reply


async def respond(messages, context, **_):
    tokens = []
    async for token in reply([one.parts[0].content for one in messages if isinstance(one, ModelRequest)]):
        tokens.append(token)
        await context.send(ModelMessageChunk(token))
    message = ModelMessage("".join(tokens))
    await context.send(message)
    return ModelResponse(message)


class Scripted(TestConfig):
    def create(self):
        return respond


asyncio.run(serve(A2AServer(Agent("scripted", config=Scripted())).build_jsonrpc(url=URL)))
