"""Background executions, and the webhook where agents push."""

from __future__ import annotations

from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from aiohttp import hdrs, web

from connector.core.executor import Executor
from connector.errors import ConnectorError, invalid
from connector.executions.config import Config
from connector.executions.lifecycle import Host
from connector.net.urls import parse_url
from connector.service.parsing.bodies import idempotency_key, read_body
from connector.service.parsing.execution_models import ExecutionBody, ListQuery, WaitQuery
from connector.service.replies import json_reply
from connector.service.settings import Settings

if TYPE_CHECKING:
    from connector.executions.manager import Executions

_HOST = web.AppKey("executions", Host)
_DAY = 24 * 3600

routes = web.RouteTableDef()


def setup(app: web.Application, executor: Executor, settings: Settings) -> None:
    config = Config(
        retention_seconds=settings.retention_days * _DAY,
        public_url=_public_url(settings.public_url) if settings.public_url else None,
    )
    app[_HOST] = Host(executor, config)
    app.cleanup_ctx.append(_hosting)
    app.on_shutdown.append(_end_long_polls)
    app.add_routes(routes)


def _public_url(text: str) -> str:
    url = parse_url(text, "--public-url")
    if url.raw_query_string:
        raise invalid("--public-url", "cannot have a query", "Give the URL under which agents reach this service.")
    return str(url).rstrip("/")


async def _hosting(app: web.Application) -> AsyncIterator[None]:
    try:
        await app[_HOST].start()
        yield
    finally:
        await app[_HOST].stop()


async def _end_long_polls(app: web.Application) -> None:
    if executions := app[_HOST].running:
        executions.release_waiters()


async def _executions(request: web.Request) -> Executions:
    return await request.app[_HOST].executions()


@routes.post("/v1/executions")
async def submit(request: web.Request) -> web.Response:
    body = await read_body(request, ExecutionBody)
    job = body.job(body.node, idempotency_key(request))
    accepted = await (await _executions(request)).submit(job, body.callback)
    reply = json_reply(accepted, 202)
    reply.headers[hdrs.LOCATION] = f"/v1/executions/{accepted['id']}"
    return reply


@routes.get("/v1/executions")
async def page(request: web.Request) -> web.Response:
    query = ListQuery.read(dict(request.query))
    return json_reply(await (await _executions(request)).page(query.status, query.before, query.limit))


@routes.get("/v1/executions/{id}")
async def get(request: web.Request) -> web.Response:
    query = WaitQuery.read(dict(request.query))
    return json_reply(await (await _executions(request)).get(request.match_info["id"], query.wait))


@routes.post("/v1/executions/{id}/cancel")
async def cancel(request: web.Request) -> web.Response:
    return json_reply(await (await _executions(request)).cancel(request.match_info["id"]))


@routes.delete("/v1/executions/{id}")
async def delete(request: web.Request) -> web.Response:
    await (await _executions(request)).delete(request.match_info["id"])
    return web.Response(status=204)


def _pushed(request: web.Request) -> tuple[Executions, tuple[str, int]]:
    """The route is open to all, so it does not start the engine. One that has not started has issued no secret."""
    executions = request.app[_HOST].running
    if executions and (target := executions.push_target(request.match_info["secret"])):
        return executions, target
    raise ConnectorError("not_found", "This is not a push URL of this connector", "Use the URL as it was given.")


@routes.post("/v1/push/{secret}")
async def push(request: web.Request) -> web.Response:
    """A push is only a hint to fetch the task, so its body is never read."""
    executions, target = _pushed(request)
    await executions.push(*target)
    return json_reply({})


@routes.get("/v1/push/{secret}")
async def validate_push(request: web.Request) -> web.Response:
    """An agent of version 0.1 may ask for a token back before it pushes."""
    _pushed(request)
    return web.Response(text=request.query.get("validationToken", ""), headers={"X-Content-Type-Options": "nosniff"})
