"""Protocol 1.0 on a2a-sdk 1.x: JSON-RPC, HTTP+JSON and gRPC."""

import asyncio
from uuid import uuid4

import httpx
from a2a.helpers.proto_helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler, GrpcHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import BasePushNotificationSender, InMemoryPushNotificationConfigStore, InMemoryTaskStore
from a2a.types import a2a_pb2, a2a_pb2_grpc
from a2a.utils import errors
from a2a.utils.signing import create_agent_card_signer
from behaviour import CARD, EXTENDED, EXTENSIONS, Chunk, OwnError, Reply, Status, Turn, act
from google.protobuf.json_format import MessageToDict, ParseDict
from hosting import URL, grpc_server, serve, signing_key
from starlette.applications import Starlette
from starlette.routing import Mount

BINDINGS = {"jsonrpc": "JSONRPC", "rest": "HTTP+JSON", "grpc": "GRPC"}

OAUTH = {"flows": {"authorizationCode": {"authorizationUrl": URL, "tokenUrl": URL, "scopes": {"read": "Reads"}}}}
SECURED = {
    "securitySchemes": {
        "key": {"apiKeySecurityScheme": {"location": "header", "name": "X-Agent-Key"}},
        "oauth": {"oauth2SecurityScheme": OAUTH},
    },
    "securityRequirements": [{"schemes": {"key": {}}}, {"schemes": {"oauth": {"list": ["read"]}}}],
}


def write_message(parts, **ids):
    return {"messageId": str(uuid4()), "role": "ROLE_AGENT", "parts": parts, **ids}


def write_event(step, context):
    ids = {"taskId": context.task_id, "contextId": context.context_id}
    match step:
        case Reply(parts):
            return ParseDict(write_message(parts, contextId=context.context_id), a2a_pb2.Message())
        case Status(state, text):
            status = {
                "state": "TASK_STATE_" + state.upper().replace("-", "_"),
                "message": write_message([{"text": text}], **ids) if text else None,
            }
            event = ParseDict({"status": status, **ids}, a2a_pb2.TaskStatusUpdateEvent())
            event.status.timestamp.GetCurrentTime()
            return event
        case Chunk(parts, append, last):
            chunk = {"artifact": {"artifactId": "answer", "parts": parts}, "append": append, "lastChunk": last}
            return ParseDict(chunk | ids, a2a_pb2.TaskArtifactUpdateEvent())


class Executor(AgentExecutor):
    async def execute(self, context, event_queue):
        try:
            await self._run(context, event_queue)
        except OwnError as own:
            raise getattr(errors, str(own))(message="The shredder said no.") from None

    async def _run(self, context, event_queue):
        task = context.current_task
        parts = MessageToDict(context.message)["parts"]
        async for step in act(Turn(parts, task is not None, context.requested_extensions, context.tenant)):
            if task is None and not isinstance(step, Reply):
                task = new_task_from_user_message(context.message)
                await event_queue.enqueue_event(task)
            await event_queue.enqueue_event(write_event(step, context))

    async def cancel(self, context, event_queue):
        await event_queue.enqueue_event(write_event(Status("canceled"), context))


async def main():
    server, address = grpc_server()
    endpoints = {"jsonrpc": f"{URL}/", "rest": f"{URL}/rest", "grpc": address}
    key, header, keys = signing_key()

    def card(tenant="", **changes):
        interfaces = [
            {"url": url, "protocolBinding": BINDINGS[binding], "protocolVersion": "1.0", "tenant": tenant}
            for binding, url in endpoints.items()
        ]
        capabilities = CARD["capabilities"] | {"extendedAgentCard": True, "extensions": EXTENSIONS}
        fields = CARD | changes | {"supportedInterfaces": interfaces, "capabilities": capabilities}
        return create_agent_card_signer(key, header)(ParseDict(fields, a2a_pb2.AgentCard()))

    configs = InMemoryPushNotificationConfigStore()
    handler = DefaultRequestHandler(
        Executor(),
        InMemoryTaskStore(),
        card(),
        push_config_store=configs,
        push_sender=BasePushNotificationSender(httpx.AsyncClient(), configs),
        extended_agent_card=card(**EXTENDED),
    )
    a2a_pb2_grpc.add_A2AServiceServicer_to_server(GrpcHandler(handler), server)
    await server.start()
    routes = [
        *create_agent_card_routes(card()),
        Mount("/acme", routes=create_agent_card_routes(card("acme"))),
        Mount("/secured", routes=create_agent_card_routes(card(**SECURED))),
        *create_jsonrpc_routes(handler, "/"),
        Mount("/rest", routes=create_rest_routes(handler)),
    ]
    await serve(Starlette(routes=routes), endpoints, keys)


if __name__ == "__main__":
    asyncio.run(main())
