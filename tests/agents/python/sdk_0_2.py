"""Protocol 0.2 on a2a-sdk 0.2: JSON-RPC."""

import asyncio

import httpx
from a2a import types
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryPushNotifier, InMemoryTaskStore
from a2a.utils import new_task
from behaviour import CARD, EXTENDED, Reply, Status, Turn, act
from hosting import URL, serve
from legacy import read_parts, write_event


class Executor(AgentExecutor):
    async def execute(self, context, event_queue):
        task = context.current_task
        async for step in act(Turn(read_parts(context.message), task is not None)):
            if task is None and not isinstance(step, Reply):
                task = new_task(context.message)
                event_queue.enqueue_event(task)
            event_queue.enqueue_event(write_event(types, step, context))

    async def cancel(self, context, event_queue):
        event_queue.enqueue_event(write_event(types, Status("canceled"), context))


async def main():
    fields = CARD | {"url": f"{URL}/", "supportsAuthenticatedExtendedCard": True}
    notifier = InMemoryPushNotifier(httpx.AsyncClient())
    handler = DefaultRequestHandler(Executor(), InMemoryTaskStore(), push_notifier=notifier)
    app = A2AStarletteApplication(types.AgentCard(**fields), handler, types.AgentCard(**fields | EXTENDED)).build()
    await serve(app, {"jsonrpc": f"{URL}/"})


asyncio.run(main())
