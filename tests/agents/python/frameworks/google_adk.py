"""An LlmAgent behind Google ADK's `to_a2a`. It thinks and calls a tool before each answer."""

import asyncio

from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents import LlmAgent
from google.adk.models import BaseLlm, LlmResponse
from google.genai.types import Content, Part
from hosting import PORT, serve

from frameworks import whole_reply


def look_up() -> str:
    """Stands for any tool."""
    return "Nothing was found."


class Scripted(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        parts = [part for content in llm_request.contents if content.role == "user" for part in content.parts]
        if parts[-1].function_response:
            step = Part(text=await whole_reply([part.text for part in parts if part.text]))
        else:
            step = Part.from_function_call(name="look_up", args={})
        yield LlmResponse(content=Content(role="model", parts=[Part(text="Let me think.", thought=True), step]))


agent = LlmAgent(name="scripted", model=Scripted(model="scripted"), tools=[look_up])
asyncio.run(serve(to_a2a(agent, host="127.0.0.1", port=PORT)))
