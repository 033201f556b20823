"""The graph that `langgraph.py` serves. After "ask" it interrupts with "Which city?", and repeats the answer."""

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk, HumanMessage
from langchain_core.outputs import ChatGenerationChunk
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

from frameworks import reply


class Scripted(BaseChatModel):
    _llm_type = "scripted"

    def _generate(self, *_, **__):
        raise RuntimeError("This model only streams.")

    async def _astream(self, messages, *_, **__):
        async for token in reply([message.text for message in messages if message.type == "human"]):
            yield ChatGenerationChunk(message=AIMessageChunk(token))


async def answer(state):
    messages = state["messages"]
    if messages[-1].text == "ask":
        messages = [HumanMessage(interrupt("Which city?"))]
    return {"messages": [await Scripted().ainvoke(messages, stream=True)]}


graph = StateGraph(MessagesState).add_node(answer).add_edge(START, "answer").compile()
