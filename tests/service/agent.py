"""An A2A 1.0 agent that echoes, unless the message names one of its behaviours, such as `hold` or `endless-line`."""

import asyncio
import json
import uuid
import zlib
from contextlib import asynccontextmanager, suppress
from itertools import islice

from aiohttp import web
from aiohttp.test_utils import TestServer
from cachetools import LRUCache

MEGABYTE = 1024 * 1024


def compressed_gigabyte(start=b""):
    """Gzip of `start` and then a gigabyte of spaces. After a full flush, each megabyte compresses to the same bytes."""
    packer = zlib.compressobj(wbits=31)
    head = packer.compress(start) + packer.flush(zlib.Z_FULL_FLUSH)
    return head + (packer.compress(b" " * MEGABYTE) + packer.flush(zlib.Z_FULL_FLUSH)) * 1024


def crowd(count):
    """JSON of empty lists, which cost the most for their size."""
    return b'{"result":[%b[]]}' % (b"[]," * count)


async def eventually(condition, seconds=60):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.01)


class Agent:
    def __init__(self):
        self.url = None
        self.description = "Echoes."
        self.messages = []
        self.headers = []
        """Of each request that brought a message."""
        self.open_requests = 0
        self.bytes_streamed = 0
        self.busy = set()
        """Texts that are refused with 503, once each."""
        self.release = asyncio.Event()
        """Lets every `hold` finish."""
        self.tasks = LRUCache(10_000)

    @property
    def texts(self):
        return [_text_of(message) for message in self.messages]

    def call(self, message="hi", **more):
        return {"agentUrl": self.url, "message": message, **more}

    async def card(self, request):
        interface = {"url": self.url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
        capabilities = {"streaming": True, "pushNotifications": True}
        card = {"name": "Echo", "description": self.description, "capabilities": capabilities}
        return web.json_response(card | {"supportedInterfaces": [interface]})

    async def rpc(self, request):
        call = await request.json()
        self.open_requests += 1
        try:
            if "message" in call["params"]:
                return await self._take(request, call)
            if (result := self._look_up(call["method"], call["params"])) is not None:
                return web.json_response({"jsonrpc": "2.0", "id": call["id"], "result": result})
            return _refusal(call, -32001 if call["method"] == "GetTask" else -32004, "Not here")
        finally:
            self.open_requests -= 1

    def _look_up(self, method, params):
        push = {"taskId": params.get("taskId"), "id": "config-1", "url": self.url}
        match method:
            case "GetTask" | "CancelTask" if turn := self.tasks.get(params.get("id")):
                return turn.snapshot()
            case "ListTasks":
                return {"tasks": [turn.snapshot() for turn in islice(self.tasks.values(), 2)]}
            case "CreateTaskPushNotificationConfig" | "GetTaskPushNotificationConfig":
                return push
            case "ListTaskPushNotificationConfigs":
                return {"configs": [push]}
        return {} if method == "DeleteTaskPushNotificationConfig" else None

    async def _take(self, request, call):
        text = _text_of(call["params"]["message"])
        if text in self.busy:
            self.busy.remove(text)
            raise web.HTTPServiceUnavailable()
        self.messages.append(call["params"]["message"])
        self.headers.append(request.headers)
        if text == "leak":
            return _refusal(call, -32603, f"Bad key: {request.headers.get('Authorization')}")
        if text == "gigabyte":
            headers = {"Content-Encoding": "gzip", "Content-Type": "application/json"}
            return web.Response(body=compressed_gigabyte(b'{"result":'), headers=headers)
        if text.startswith("crowd"):
            return web.Response(body=crowd(int(text.split()[1])), content_type="application/json")
        turn = _Turn(self, request, call, text)
        self.tasks[turn.id] = turn
        if call["method"] == "SendMessage":
            await (self.release.wait() if text == "hold" else asyncio.sleep(0))
            return web.json_response({"jsonrpc": "2.0", "id": call["id"], "result": {"task": turn.snapshot()}})
        with suppress(ConnectionError):
            await turn.stream()
        return turn.response


class _Turn:
    def __init__(self, agent, request, call, text):
        self.id = str(uuid.uuid4())
        self.response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        self._agent, self._request, self._call_id, self._text = agent, request, call["id"], text
        self._files = [part for part in call["params"]["message"]["parts"] if "raw" in part]

    def snapshot(self):
        if self._text == "hold" and not self._agent.release.is_set():
            return self._working()
        text = "x" * int(self._text.split()[1]) if self._text.startswith("bytes ") else f"echo: {self._text}"
        artifact = {"artifactId": "a", "parts": [{"text": text}, *self._files]}
        return {**self._working(), "status": self._last_status(), "artifacts": [artifact]}

    def _working(self):
        return {"id": self.id, "contextId": "c", "status": {"state": "TASK_STATE_WORKING"}}

    def _last_status(self):
        return {"state": "TASK_STATE_FAILED" if self._text == "fail" else "TASK_STATE_COMPLETED"}

    async def stream(self):
        await self.response.prepare(self._request)
        await self._write(self._event(task=self._working()) + self._piece({"text": "echo: "}))
        match self._text:
            case "hold":
                await self._agent.release.wait()
            case "cut":
                self._request.transport.close()
                return
            case "endless-stream":
                await self._forever(self._piece({"text": "x" * 16_384}))
            case "endless-tokens":
                await self._forever(self._piece({"text": "x"}) * 100)
            case "endless-line":
                await self._write(b'data: {"result": "')
                await self._forever(b"x" * 65_536)
        update = {"taskId": self.id, "contextId": "c", "status": self._last_status()}
        await self._write(self._piece({"text": self._text}, *self._files) + self._event(statusUpdate=update))

    async def _forever(self, data):
        while True:
            await self._write(data)
            await asyncio.sleep(0)

    def _piece(self, *parts):
        update = {"taskId": self.id, "contextId": "c", "artifact": {"artifactId": "a", "parts": parts}, "append": True}
        return self._event(artifactUpdate=update)

    def _event(self, **result):
        return f"data: {json.dumps({'jsonrpc': '2.0', 'id': self._call_id, 'result': result})}\n\n".encode()

    async def _write(self, data):
        await self.response.write(data)
        self._agent.bytes_streamed += len(data)


def _text_of(message):
    return "".join(part.get("text", "") for part in message.get("parts", []))


def _refusal(call, code, message):
    return web.json_response({"jsonrpc": "2.0", "id": call.get("id"), "error": {"code": code, "message": message}})


@asynccontextmanager
async def running_agent(host="127.0.0.1"):
    agent = Agent()
    app = web.Application(client_max_size=256 * MEGABYTE)
    app.add_routes([web.get("/.well-known/agent-card.json", agent.card), web.post("/", agent.rpc)])
    async with TestServer(app, host=host) as server:
        agent.url = str(server.make_url("/"))
        yield agent
        agent.release.set()
