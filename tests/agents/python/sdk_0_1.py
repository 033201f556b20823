"""Protocol 0.1 on agent2agent-server: JSON-RPC. That package leaves running a task to its subclass."""

import asyncio

from behaviour import CARD, Chunk, Reply, Status, Turn, act
from common_server import types
from common_server.server import A2AServer, InMemoryTaskManager
from common_server.utils.push_notification_auth import PushNotificationSenderAuth
from hosting import URL, serve
from legacy import read_parts, write_parts


class Manager(InMemoryTaskManager):
    def __init__(self):
        super().__init__()
        self.running = {}
        self.pusher = PushNotificationSenderAuth()
        self.pusher.generate_jwk()

    async def on_send_task(self, request):
        await self.start(request.params)
        await asyncio.wait([self.running[request.params.id]])
        task = self.append_task_history(self.tasks[request.params.id], request.params.historyLength)
        return types.SendTaskResponse(id=request.id, result=task)

    async def on_send_task_subscribe(self, request):
        events = await self.listen(request)
        await self.start(request.params)
        return events

    async def on_resubscribe_to_task(self, request):
        if not self.is_running(request.params.id):
            return await super().on_resubscribe_to_task(request)
        return await self.listen(request)

    async def on_cancel_task(self, request):
        if not self.is_running(request.params.id):
            return await super().on_cancel_task(request)
        self.running[request.params.id].cancel()
        await self.publish(request.params.id, Status("canceled"))
        return types.CancelTaskResponse(id=request.id, result=self.tasks[request.params.id])

    def is_running(self, task_id):
        return task_id in self.running and not self.running[task_id].done()

    async def listen(self, request):
        queue = await self.setup_sse_consumer(request.params.id)
        return self.dequeue_events_for_sse(request.id, request.params.id, queue)

    async def start(self, params):
        turn = Turn(read_parts(params.message), params.id in self.tasks)
        await self.upsert_task(params)
        if params.pushNotification:
            await self.set_push_notification_info(params.id, params.pushNotification)
        self.running[params.id] = asyncio.create_task(self.run(params.id, turn))

    async def run(self, task_id, turn):
        async for step in act(turn):
            await self.publish(task_id, step)

    async def publish(self, task_id, step):
        match step:
            case Reply(parts):  # 0.1 has no bare messages
                await self.set_status(task_id, "completed", parts, final=True)
            case Status(state, text):
                await self.set_status(task_id, state, text and [{"text": text}], step.final)
            case Chunk(parts, append, last):
                artifact = types.Artifact(parts=write_parts(parts, "type"), append=append, lastChunk=last)
                await self.update_store(task_id, self.tasks[task_id].status, [artifact])
                await self.enqueue_events_for_sse(task_id, types.TaskArtifactUpdateEvent(id=task_id, artifact=artifact))

    async def set_status(self, task_id, state, parts, final):
        message = types.Message(role="agent", parts=write_parts(parts, "type")) if parts else None
        task = await self.update_store(task_id, types.TaskStatus(state=state, message=message), None)
        event = types.TaskStatusUpdateEvent(id=task_id, status=task.status, final=final)
        await self.enqueue_events_for_sse(task_id, event)
        if config := self.push_notification_infos.get(task_id):
            await self.pusher.send_push_notification(config.url, task.model_dump(mode="json", exclude_none=True))


async def main():
    server = A2AServer(agent_card=types.AgentCard(**CARD, url=f"{URL}/"), task_manager=Manager())
    await serve(server.app, {"jsonrpc": f"{URL}/"})


asyncio.run(main())
