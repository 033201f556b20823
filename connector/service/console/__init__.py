"""The console: static files, which use the same routes as any other caller."""

import html
from pathlib import Path

from aiohttp import web
from yarl import URL

from connector.service.app_keys import SETTINGS
from connector.service.auth import DEMO

_STATIC = Path(__file__).parent / "static"
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "img-src 'self' blob:",
    "media-src blob:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",  # the browser then refuses any text that would be read as HTML
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def setup(app: web.Application) -> None:
    page = (_STATIC / "index.html").read_text("utf-8")
    files = {one.name: (one.read_bytes(), _TYPES[one.suffix]) for one in _STATIC.iterdir() if one.suffix in _TYPES}

    async def index(request: web.Request) -> web.Response:
        text = page.replace("{demo_url}", html.escape(_demo_url(request)))
        return web.Response(text=text, content_type="text/html", headers=_HEADERS)

    async def static(request: web.Request) -> web.Response:
        if request.match_info["name"] not in files:
            raise web.HTTPNotFound
        body, content_type = files[request.match_info["name"]]
        return web.Response(body=body, content_type=content_type, charset="utf-8", headers=_HEADERS)

    app.add_routes([web.get("/", index), web.get("/console/{name}", static)])


def _demo_url(request: web.Request) -> str:
    """Where the service itself reaches its demo agent. Behind a proxy or a port mapping, the browser's URL differs."""
    if not request.app[SETTINGS].demo:
        return ""
    host, port, *_ = request.get_extra_info("sockname")
    return str(URL.build(scheme="http", host=host, port=port, path=DEMO))
