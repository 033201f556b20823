"""A JSON-RPC agent on a real socket, whose every reply a test scripts.

    async with FakeAgent("1.0").running() as agent:
        agent.on("stream", Stream(task("working"), end="cut"))
        agent.on("get", Http(502), task("completed", a="Hello"))

Replies are used in order, and the last one repeats. A dict is a result; a function is given the request's params.
"""

import asyncio
import json
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web

CARD = "/.well-known/agent-card.json"
_VERBS = ("send", "stream", "get", "cancel", "subscribe", "get_push", "list")
_METHODS = {
    "0.1": "tasks/send tasks/sendSubscribe tasks/get tasks/cancel tasks/resubscribe",
    "0.3": "message/send message/stream tasks/get tasks/cancel tasks/resubscribe tasks/pushNotificationConfig/get",
    "1.0": "SendMessage SendStreamingMessage GetTask CancelTask SubscribeToTask"
    " GetTaskPushNotificationConfig ListTasks",
}


@dataclass
class Error:
    code: int
    message: str = "refused"


@dataclass
class Http:
    status: int
    body: str = ""
    headers: dict = field(default_factory=dict)


class Stream:
    """An event is a result, an Error, raw bytes, or an asyncio.Event to wait for. `end`: close, cut or hang."""

    def __init__(self, *events, end="close"):
        self.events, self.end = events, end


HANG_UP, HANG = object(), object()


@dataclass
class Seen:
    verb: str | None
    path: str
    headers: dict
    params: dict


def _envelope(value):
    member = {"error": vars(value)} if isinstance(value, Error) else {"result": value}
    return {"jsonrpc": "2.0", "id": "1", **member}


class FakeAgent:
    """`card` is laid over a true one, and None serves none. `pages` are other paths, with their replies."""

    def __init__(self, version="0.3", *, card=(), card_at=CARD, path="/rpc", tls=None, host="127.0.0.1"):
        self.version, self.card_at, self.path, self.tls, self.host = version, card_at, path, tls, host
        self.card = None if card is None else dict(card)
        self.pages, self.seen = {}, []
        self.unknown_method = Error(-32601, "Method not found")
        self.guard = lambda request: None
        self.open_streams = 0
        self._replies = {"get": [Error(-32001, "Task not found")], "get_push": [Error(-32003)]}

    def on(self, verb, *replies):
        self._replies[verb] = list(replies)
        return self

    def count(self, *verbs):
        return sum(one.verb in verbs for one in self.seen)

    @property
    def messages(self):
        """The params of each send and stream request that the script answered."""
        return [one.params for one in self.seen if one.verb in ("send", "stream")]

    @asynccontextmanager
    async def running(self):
        app = web.Application(client_max_size=1 << 28)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, self.host, 0, ssl_context=self.tls).start()
        self.url = f"{'https' if self.tls else 'http'}://{self.host}:{self._runner.addresses[0][1]}"
        try:
            yield self
        finally:
            await self.stop()

    async def stop(self):
        if self._runner.server:
            await self._runner.cleanup()

    def _card(self):
        card = {"name": "Fake", "description": "Scripted", "skills": []}
        card["capabilities"] = {"streaming": "stream" in self._replies}
        endpoint = self.url + self.path
        if self.version == "1.0":
            card["supportedInterfaces"] = [{"url": endpoint, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}]
        else:
            card |= {"url": endpoint} | ({"protocolVersion": "0.3.0"} if self.version == "0.3" else {})
        return card | self.card

    async def _handle(self, request):
        seen = Seen(None, request.raw_path, {key.lower(): value for key, value in request.headers.items()}, {})
        self.seen.append(seen)
        if reply := self.guard(request) or self.pages.get(request.path):
            return await self._act(reply, request)
        if request.method == "GET" and request.raw_path == self.card_at and self.card is not None:
            seen.verb = "card"
            return web.json_response(self._card())
        if request.method != "POST" or request.path != self.path:
            return web.Response(status=404)
        call = await request.json()
        verb = dict(zip(_METHODS[self.version].split(), _VERBS, strict=False)).get(call["method"])
        if verb not in self._replies:
            return await self._act(self.unknown_method, request)
        seen.verb, seen.params = verb, call.get("params")
        replies = self._replies[verb]
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        return await self._act(reply(seen.params) if callable(reply) else reply, request)

    async def _act(self, reply, request):
        if asyncio.iscoroutine(reply):
            reply = await reply
        if reply is HANG:
            await asyncio.Event().wait()
        if reply is HANG_UP:
            request.transport.abort()
            return web.Response()
        if isinstance(reply, Http):
            return web.Response(status=reply.status, text=reply.body, headers=reply.headers)
        if isinstance(reply, Stream):
            return await self._stream(reply, request)
        return web.json_response(_envelope(reply))

    async def _stream(self, stream, request):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        self.open_streams += 1
        try:
            for event in stream.events:
                if isinstance(event, asyncio.Event):
                    await event.wait()
                else:
                    frame = event if isinstance(event, bytes) else f"data: {json.dumps(_envelope(event))}\n\n".encode()
                    await response.write(frame)
            if stream.end == "hang":
                await asyncio.Event().wait()
        finally:
            self.open_streams -= 1
        if stream.end == "cut":
            request.transport.close()  # what was written still arrives, but the body's end does not
        return response
