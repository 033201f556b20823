"""Fake servers for the workflows under test, in the test's own event loop."""

import asyncio
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import RawTestServer


@asynccontextmanager
async def serving(handler):
    """Gives the URL of a server that has one handler for everything."""
    async with RawTestServer(handler) as server:
        yield str(server.make_url(""))


class Agent:
    """An A2A 1.0 agent that answers "Done" once `may_answer` is set, and keeps the requests that it got."""

    def __init__(self):
        self.requests = []
        self.may_answer = asyncio.Event()
        self.may_answer.set()

    async def __call__(self, request):
        if request.method == "GET":
            interface = {"url": str(request.url.origin()), "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
            return web.json_response({"name": "Agent", "supportedInterfaces": [interface]})
        call = await request.json()
        self.requests.append({"headers": request.headers, **call})
        await self.may_answer.wait()
        message = {"messageId": "reply", "role": "ROLE_AGENT", "parts": [{"text": "Done"}]}
        return web.json_response({"jsonrpc": "2.0", "id": call["id"], "result": {"message": message}})
