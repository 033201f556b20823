import json
from typing import NamedTuple

import pytest
from aiohttp import web

from connector import Connector
from tests.support.descriptions import description


class Seen(NamedTuple):
    method: str
    target: str
    """The path and query, as sent."""
    headers: dict
    body: object


class Api:
    """Records requests, and gives `replies` in turn: each a JSON value, a response or a function of the request."""

    def __init__(self):
        self.url = None
        self.seen = []
        self.replies = []

    @property
    def targets(self):
        return [one.target for one in self.seen]

    async def handle(self, request):
        body = json.loads(await request.read() or "null")
        self.seen.append(Seen(request.method, request.raw_path, request.headers, body))
        reply = self.replies.pop(0) if self.replies else {}
        if callable(reply):
            reply = await reply(request)
        return reply if isinstance(reply, web.StreamResponse) else web.json_response(reply)


@pytest.fixture
def start_api(aiohttp_server):
    async def start():
        api, app = Api(), web.Application()
        app.router.add_route("*", "/{path:.*}", api.handle)
        api.url = str((await aiohttp_server(app)).make_url(""))
        return api

    return start


@pytest.fixture
async def api(start_api):
    return await start_api()


@pytest.fixture
async def node(api, tmp_path):
    """Declares a node on `api`, and gives a function from its parameters to the `json` of its items."""
    connectors = []

    def declare(*properties, settings=None, **keys):
        (tmp_path / "thing.json").write_text(json.dumps(description(*properties, **{"base_url": api.url, **keys})))
        connectors.append(connector := Connector(nodes=tmp_path, **settings or {}))

        async def call(credential=None, **parameters):
            items = await connector.execute("thing", {"retryDelay": 0, **parameters}, credential=credential)
            return [item["json"] for item in items]

        return call

    yield declare
    for connector in connectors:
        await connector.close()
