"""The node as a tool of n8n's own AI Agent, whose model is a script."""

import json
from asyncio import to_thread

import pytest
from aiohttp import web

from tests.n8n.building import RETRY, chain, connector_node, link, node
from tests.n8n.stand_ins import serving
from tests.support.agents import unique

# Version 3 has n8n's engine run its tools, and earlier versions run them on their own.
pytestmark = [pytest.mark.n8n, pytest.mark.usefixtures("service"), pytest.mark.parametrize("version", [2.2, 3.1])]


class Model:
    """Speaks OpenAI's chat API. It calls the tool with each text in turn, and keeps what it was told."""

    def __init__(self, texts):
        self.texts = texts
        self.told = []

    async def __call__(self, request):
        chat = await request.json()
        self.told = [one["content"] for one in chat["messages"] if one["role"] == "tool"]
        message = {"role": "assistant", "content": "Finished"}
        if (index := len(self.told)) < len(self.texts):
            call = {"name": chat["tools"][0]["function"]["name"], "arguments": json.dumps({"text": self.texts[index]})}
            message |= {"content": None, "tool_calls": [{"id": f"call-{index}", "type": "function", "function": call}]}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        return web.json_response({"choices": [{"index": 0, "message": message}], "usage": usage})


async def told_by_tool(n8n, agent, version, texts):
    async with serving(model := Model(texts)) as url:
        n8n.add_credential("Model", "openAiApi", {"apiKey": "unused", "url": url})
        prompt = {"promptType": "define", "text": "Ask the agent"}
        workflow = chain(node("AI", "@n8n/n8n-nodes-langchain.agent", version, prompt))
        credentials = {"openAiApi": {"name": "Model"}}
        workflow["nodes"] += [
            node("Model", "@n8n/n8n-nodes-langchain.lmChatOpenAi", 1, {"model": "script"}, credentials=credentials),
            connector_node({"agentUrl": agent.url, "message": "={{ $fromAI('text') }}"}, kind="a2aTool", **RETRY),
        ]
        workflow["connections"] |= {"Model": link("AI", "ai_languageModel"), "Call": link("AI", "ai_tool")}
        run = await to_thread(n8n.run, workflow)
    assert run.error is None
    return model.told


async def test_the_model_gets_an_answer_for_each_call(n8n, agent, version):
    same, other = unique("hello"), unique("again")

    told = await told_by_tool(n8n, agent, version, [same, same, other])

    assert [json.loads(result)[0]["text"] for result in told] == [same, same, other]
    assert agent.runs(same) == 2


async def test_the_model_is_told_of_a_failure_that_retries_did_not_send_again(n8n, agent, version):
    text = unique("fail")

    [told] = await told_by_tool(n8n, agent, version, [text])

    [error] = [item["error"] for item in json.loads(told)]
    assert "The agent gave up." in error["message"]
    assert error["retryable"] is False
    assert agent.runs(text) == 1
