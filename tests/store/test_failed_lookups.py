"""A repeat that fails to look at its task leaves the key as it was, so a later repeat still gets the answer."""

import pytest
from aiohttp import web

from tests.support.service import EXECUTE, running_service

KEYED = {"Idempotency-Key": "run-1"}


class SlowAgent:
    """A 0.3 agent with one task. It answers a request for that task with `status`."""

    def __init__(self):
        self.runs, self.state, self.status = 0, "working", 200

    async def handle(self, request):
        if request.method == "GET":
            card = {"name": "Slow", "protocolVersion": "0.3.0", "url": str(request.url.origin()), "capabilities": {}}
            return web.json_response(card)
        call = await request.json()
        self.runs += call["method"] == "message/send"
        if self.status != 200:
            return web.Response(status=self.status)
        artifacts = [{"artifactId": "a", "parts": [{"kind": "text", "text": "done"}]}] * (self.state == "completed")
        task = {"kind": "task", "id": "t", "contextId": "c", "status": {"state": self.state}, "artifacts": artifacts}
        return web.json_response({"jsonrpc": "2.0", "id": call["id"], "result": task})


@pytest.mark.parametrize(("status", "timeout"), [(404, 500), (401, 500), (200, "soon")])
async def test_the_answer_outlasts_a_repeat_that_failed(aiohttp_raw_server, status, timeout):
    agent = SlowAgent()
    url = str((await aiohttp_raw_server(agent.handle)).make_url("/"))
    async with running_service() as service:

        async def call(timeout):
            parameters = {"agentUrl": url, "message": "hi", "waitMode": "poll", "maxRetries": 0, "timeout": timeout}
            _, reply = await service.post(EXECUTE, {"parameters": parameters, "continueOnFail": True}, headers=KEYED)
            return reply["items"][0]["json"]

        for wait in (300, 1000, 5000, 20_000):
            if (await call(wait))["error"]["taskId"]:
                break
        agent.status = status
        assert "error" in await call(timeout)
        agent.status, agent.state = 200, "completed"
        assert ((await call(60_000)).get("text"), agent.runs) == ("done", 1)
