"""A Strands agent behind its A2AServer, which by default streams tokens as working statuses."""

import asyncio

from hosting import PORT, serve
from strands import Agent
from strands.models import Model
from strands.multiagent.a2a import A2AServer

from frameworks import reply


class Scripted(Model):
    update_config = structured_output = None

    def get_config(self):
        return {}

    async def stream(self, messages, *_, **__):
        yield {"messageStart": {"role": "assistant"}}
        async for token in reply([one["content"][0]["text"] for one in messages if one["role"] == "user"]):
            yield {"contentBlockDelta": {"delta": {"text": token}}}
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "end_turn"}}


def agent(_context_id):
    return Agent(Scripted(), name="Scripted", description="Repeats.", callback_handler=None)


asyncio.run(serve(A2AServer(agent_factory=agent, port=PORT).to_starlette_app()))
