"""A web site on loopback for the HTTP Request node."""

import asyncio
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer

PAGES = {
    "object": ("application/json", '{"json":{"é":1},"binary":2}'),
    "list": ("application/json", '[{"id": 1}, {"id": 2}]'),
    "empty-list": ("application/json", "[]"),
    "scalars": ("application/json", '[1, "two"]'),
    "text": ("text/plain; charset=utf-8", "Grüße"),
    "html": ("text/html", "<p>Hello</p>"),
    "problem": ("application/problem+json", '{"detail": "none"}'),
    "lines": ("text/event-stream", "data: 1\n\ndata: 2\n\n"),
    "pdf": ("application/pdf", "%PDF-1.7"),
    "image": ("image/png", "PNG"),
}


class Site:
    def __init__(self):
        self.url = None
        self.seen = []
        """Each request as its method and path."""

    async def handle(self, request):
        self.seen.append(f"{request.method} {request.path}")
        page, _, number = request.path[1:].partition("/")
        if page in PAGES:
            named = {"Content-Disposition": 'attachment; filename="report 1.pdf"'} if page == "pdf" else {}
            return web.Response(body=PAGES[page][1].encode(), headers={"Content-Type": PAGES[page][0]} | named)
        if page == "status" or (page == "flaky" and self.seen.count(self.seen[-1]) <= int(number)):
            words = f"Refused {request.headers.get('Authorization', 'you')}"
            return web.json_response({"message": words}, status=int(number) if page == "status" else 503)
        if page == "moved":
            raise web.HTTPFound(request.query.get("to", "/list"))
        if page == "silent":
            await asyncio.Event().wait()
        return web.Response(status=204) if page == "nothing" else web.json_response(await _echo(request))


async def _echo(request):
    headers = {name.lower(): value for name, value in request.headers.items()}
    headers = {name: value for name, value in headers.items() if name.startswith(("x-", "authorization"))}
    if request.content_type == "application/json":
        body = await request.json()
    elif "form" in request.content_type:
        body = {name: _field(value) for name, value in (await request.post()).items()}
    else:
        body = await request.text()
    kind = request.content_type if request.body_exists else None
    return {"method": request.method, "query": [*request.query.items()], "headers": headers, "type": kind, "body": body}


def _field(value):
    if isinstance(value, str):
        return value
    with value.file as file:
        return [value.filename, value.content_type, file.read().decode()]


@asynccontextmanager
async def running_site():
    site, app = Site(), web.Application()
    app.router.add_route("*", "/{path:.*}", site.handle)
    async with TestServer(app) as server:
        site.url = str(server.make_url("")).rstrip("/")
        yield site
