"""Writes a sample of the stored format, with work at every stage: `python -m tests.executions.sample`.

Run it once for each new format. A sample that is committed stands for users' data, and is never written again.
"""

import asyncio
import json
import sqlite3
import tempfile
from collections import Counter
from contextlib import asynccontextmanager, closing
from pathlib import Path

from aiohttp import web
from aiohttp.test_utils import TestServer

from connector.store.tables import FORMAT
from tests.executions.support import (
    EXECUTIONS,
    KEY,
    ended,
    eventually,
    message,
    messages,
    running_receiver,
    serving,
    submit,
    until,
    with_tasks,
)

SAMPLES = Path(__file__).parent / "samples"
TOKEN = "the-sample's-token"


class SampleAgent:
    """Its tasks are named after their messages, so a new instance can stand in for the one that made the sample.

    Until it is `awake`, a task named "slow..." keeps working and a message "mute..." gets no reply.
    """

    def __init__(self, awake):
        self.url = None
        self.awake = awake
        self.messages = Counter()

    async def card(self, _request):
        return web.json_response({"name": "Sample", "url": self.url, "protocolVersion": "0.3.0", "capabilities": {}})

    async def call(self, request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            raise web.HTTPUnauthorized
        call = await request.json()
        name = call["params"].get("id")
        if call["method"] == "message/send":
            name = call["params"]["message"]["parts"][0]["text"]
            self.messages[name] += 1
        if name.startswith("mute") and not self.awake:
            await asyncio.Future()
        state = "working" if name.startswith("slow") and not self.awake else "completed"
        task = {"kind": "task", "id": name, "contextId": "context", "status": {"state": state}}
        if name.startswith("fail"):
            task["status"]["state"] = "failed"
        elif state == "completed":
            task["artifacts"] = [{"artifactId": "answer", "parts": [{"kind": "text", "text": name.upper()}]}]
        return web.json_response({"jsonrpc": "2.0", "id": call["id"], "result": task})


@asynccontextmanager
async def sample_agent(*, awake):
    agent, app = SampleAgent(awake), web.Application()
    app.add_routes([web.get("/.well-known/agent-card.json", agent.card), web.post("/", agent.call)])
    async with TestServer(app) as server:
        agent.url = str(server.make_url("/"))
        yield agent


async def _start_work(service, agent, receiver):
    """The executions' ids, by their stage."""
    more = {"credential": {"type": "bearer", "token": TOKEN}}
    _, done = await service.post(EXECUTIONS, message(agent, "done") | more, headers={"Idempotency-Key": "sample"})
    await ended(service, done["id"])
    more["callback"] = {"url": receiver.url, "headers": {"X-Sample": "yes"}, "secret": "sample"}
    calling_back = await submit(service, message(agent, "calling back"), **more)
    await until(service, calling_back, lambda one: one["callback"]["attempts"])
    batch = messages(agent, ["first", "fail", "slow third", "fourth"])
    halfway = await submit(service, batch, concurrency=1, continueOnFail=True, **more)
    await until(service, halfway, lambda one: any(task["item"] == 2 for task in one["tasks"]))
    following = await submit(service, message(agent, "slow"), **more)
    await with_tasks(service, following)
    sending = await submit(service, message(agent, "mute"), **more)
    await eventually(lambda: agent.messages["mute"])
    items = [{"json": {"text": "queued"}, "binary": {"data": {"data": "AP8=", "mimeType": "image/png"}}}]
    body = message(agent, "={{ $json.text }}", includeFiles=True)
    queued = await submit(service, body, items=items, expressions=True, **more)
    stages = {"callingBack": calling_back, "halfway": halfway, "following": following, "sending": sending}
    return {"done": done["id"], **stages, "queued": queued}


async def write_sample():
    with tempfile.TemporaryDirectory() as folder:
        env = {"A2A_CONNECTOR_DATA_DIR": folder, "A2A_CONNECTOR_ENCRYPTION_KEY": KEY}
        async with (
            sample_agent(awake=False) as agent,
            running_receiver() as receiver,
            serving(env, "--max-calls", "3") as service,
        ):
            receiver.status = 409
            ids = await _start_work(service, agent, receiver)
        with closing(sqlite3.connect(Path(folder, "executions", "executions.sqlite"))) as connection:
            statements = list(connection.iterdump())
    facts = json.dumps({"agentUrl": agent.url, "callbackUrl": receiver.url, "ids": ids})
    SAMPLES.mkdir(exist_ok=True)
    with (SAMPLES / f"format-{FORMAT}.sql").open("x") as sample:
        print(f"-- {facts}", *statements, sep="\n", file=sample)


if __name__ == "__main__":
    asyncio.run(write_sample())
