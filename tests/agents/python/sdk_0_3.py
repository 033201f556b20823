"""Protocol 0.3 on a2a-sdk 0.3: JSON-RPC, HTTP+JSON and gRPC."""

import asyncio

import httpx
from a2a import types
from a2a.grpc import a2a_pb2_grpc
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2ARESTFastAPIApplication, A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler, GrpcHandler
from a2a.server.tasks import BasePushNotificationSender, InMemoryPushNotificationConfigStore, InMemoryTaskStore
from a2a.utils import new_task
from a2a.utils.errors import ServerError
from a2a.utils.signing import create_agent_card_signer
from behaviour import CARD, EXTENDED, EXTENSIONS, OwnError, Reply, Status, Turn, act
from hosting import URL, grpc_server, serve, signing_key
from legacy import read_parts, write_event

BINDINGS = {"jsonrpc": "JSONRPC", "rest": "HTTP+JSON", "grpc": "GRPC"}

OAUTH = {"flows": {"authorizationCode": {"authorizationUrl": URL, "tokenUrl": URL, "scopes": {"read": "Reads"}}}}
SECURED = {
    "securitySchemes": {
        "key": {"type": "apiKey", "in": "header", "name": "X-Agent-Key"},
        "oauth": {"type": "oauth2", **OAUTH},
    },
    "security": [{"key": []}, {"oauth": ["read"]}],
}


class Executor(AgentExecutor):
    async def execute(self, context, event_queue):
        try:
            await self._run(context, event_queue)
        except OwnError as own:
            raise ServerError(getattr(types, str(own))(message="The shredder said no.")) from None

    async def _run(self, context, event_queue):
        task = context.current_task
        async for step in act(Turn(read_parts(context.message), task is not None, context.requested_extensions)):
            if task is None and not isinstance(step, Reply):
                task = new_task(context.message)
                await event_queue.enqueue_event(task)
            await event_queue.enqueue_event(write_event(types, step, context))

    async def cancel(self, context, event_queue):
        await event_queue.enqueue_event(write_event(types, Status("canceled"), context))


async def main():
    server, address = grpc_server()
    endpoints = {"jsonrpc": f"{URL}/", "rest": f"{URL}/rest", "grpc": address}
    key, header, keys = signing_key()
    sign = create_agent_card_signer(key, header)
    fields = CARD | {
        "url": endpoints["jsonrpc"],
        "additionalInterfaces": [{"url": url, "transport": BINDINGS[binding]} for binding, url in endpoints.items()],
        "capabilities": CARD["capabilities"] | {"extensions": EXTENSIONS},
        "supportsAuthenticatedExtendedCard": True,
    }
    card, extended = sign(types.AgentCard(**fields)), sign(types.AgentCard(**fields | EXTENDED))

    configs = InMemoryPushNotificationConfigStore()
    sender = BasePushNotificationSender(httpx.AsyncClient(), configs)
    handler = DefaultRequestHandler(Executor(), InMemoryTaskStore(), push_config_store=configs, push_sender=sender)
    # On gRPC this SDK has one card call, and it stands for the extended card.
    a2a_pb2_grpc.add_A2AServiceServicer_to_server(GrpcHandler(extended, handler), server)
    await server.start()
    app = A2AStarletteApplication(card, handler, extended).build()
    app.mount("/rest", A2ARESTFastAPIApplication(card, handler, extended).build())
    app.mount("/secured", A2AStarletteApplication(sign(types.AgentCard(**fields | SECURED)), handler).build())
    await serve(app, endpoints, keys)


asyncio.run(main())
