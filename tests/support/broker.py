"""A real gRPC server that acts out AgentHub's broker, with its races made likely, and some workers behind it.

    async with Broker() as broker:
        ...  # call broker.address

A subscription begins a moment late and nothing is kept for it. Each event reaches each subscriber after a random
delay, so their order changes. Event ids repeat. Tasks live in memory until `restart`.

The built-in workers listen as "worker" and broadcast their answers. `metadata.task_type` chooses one:

    echo     the final status, and then one artifact with the request's parts
    chunks   the final status, and then the text word by word in one artifact
    status   answers in the final status, with no artifact
    ask      gives an artifact and asks "Which city?"; the answer X gets "Sunny in X"
    fail     fails, with the reason in an artifact that follows
    hang     reports "Thinking" and never ends
    chat     no task: answers with a message, which names the request in `original_message_id`
    whisper  the same without that name, and addressed to the sender alone
"""

import asyncio
import random
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from uuid import uuid4

import grpc
import grpc_tools
from google.protobuf import descriptor_pb2, message_factory
from grpc_tools import protoc


def _compiled():
    source = Path(__file__).with_suffix(".proto")
    includes = [f"-I{source.parent}", f"-I{Path(grpc_tools.__file__).with_name('_proto')}"]
    with TemporaryDirectory() as folder:
        output = Path(folder, "descriptors")
        assert protoc.main(["protoc", *includes, "--include_imports", f"-o{output}", source.name]) == 0
        files = descriptor_pb2.FileDescriptorSet.FromString(output.read_bytes()).file
    classes = message_factory.GetMessages(list(files))
    return SimpleNamespace(**{name.rpartition(".")[2]: kind for name, kind in classes.items()})


pb = _compiled()
_ENDED = (3, 4, 5)


def _now():
    return dict(zip(("seconds", "nanos"), divmod(time.time_ns(), 10**9), strict=True))


def text_of(message):
    return "".join(part.text for part in message.content)


class Broker:
    def __init__(self):
        self.port = 0
        self.published = []
        """Every PublishMessage request but the probes."""
        self.calls = Counter()
        self.drops_events = False
        """Whether to lose every event that is not addressed to one agent, as when a subscriber's buffer is full."""
        self.refusal = None
        """The error with which to answer every PublishMessage, in an OK reply."""
        self.lost_receipts = {}
        """By a message's text: whether to store it before the call is cut off."""
        self._random = random.Random(5)
        self._jobs = set()

    @property
    def address(self):
        return f"127.0.0.1:{self.port}"

    async def __aenter__(self):
        self.tasks, self.subscribers = {}, []
        unary = {
            "PublishMessage": self._publish_message,
            "PublishTaskUpdate": self._publish_status,
            "PublishTaskArtifact": self._publish_artifact,
            "GetTask": self._get,
            "CancelTask": self._cancel,
            "ListTasks": self._list,
        }
        handlers = {name: self._unary(name, handle) for name, handle in unary.items()}
        handlers["SubscribeToAgentEvents"] = grpc.unary_stream_rpc_method_handler(
            self._subscribe, pb.SubscribeToAgentEvents.FromString, pb.Event.SerializeToString
        )
        self._server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler("agenthub.AgentHub", handlers)])
        self.port = self._server.add_insecure_port(self.address)
        await self._server.start()
        return self

    async def __aexit__(self, *_):
        await self._server.stop(None)
        for job in self._jobs:
            job.cancel()

    async def restart(self):
        await self.__aexit__()
        await self.__aenter__()

    def _unary(self, name, handle):
        async def counted(request, context):
            self.calls[name] += 1
            return (await handle(request, context)).SerializeToString()

        return grpc.unary_unary_rpc_method_handler(counted, getattr(pb, name).FromString)

    def cut_subscriptions(self):
        for _, queue in self.subscribers:
            queue.put_nowait(None)

    async def _subscribe(self, request, context):
        self.calls["SubscribeToAgentEvents"] += 1
        await asyncio.sleep(0.05)
        subscribers, subscriber = self.subscribers, (request.agent_id, asyncio.Queue())
        subscribers.append(subscriber)
        try:
            while event := await subscriber[1].get():
                await context.write(event)
        finally:
            subscribers.remove(subscriber)

    def route(self, routing, **payload):
        event = pb.Event(event_id=f"evt_{int(time.time())}", timestamp=_now(), routing=routing, **payload)
        to = event.routing.to_agent_id
        for agent_id, queue in self.subscribers:
            if to == agent_id or not (to or self.drops_events):
                asyncio.get_running_loop().call_later(self._random.uniform(0, 0.02), queue.put_nowait, event)
        return pb.Published(success=True, event_id=event.event_id)

    async def _publish_message(self, request, context):
        message = request.message
        if not message.message_id:
            await context.abort(grpc.StatusCode.INVALID_ARGUMENT, "message_id cannot be empty")
        if self.refusal or not request.HasField("routing"):
            return pb.Published(error=self.refusal or "routing metadata is required")
        if not request.routing.event_type.endswith("probe"):
            self.published.append(request)
        receipt = self._take(request) if self.lost_receipts.get(text_of(message), True) else None
        if text_of(message) in self.lost_receipts:
            await context.abort(grpc.StatusCode.UNAVAILABLE, "connection reset")
        return receipt

    def _take(self, request):
        message = request.message
        if message.task_id:
            task = self.tasks.setdefault(
                message.task_id,
                pb.Task(
                    id=message.task_id,
                    context_id=message.context_id,
                    status={"state": "SUBMITTED"},
                    metadata=message.metadata,
                ),
            )
            task.history.append(message)
            task.status.CopyFrom(pb.Status(state=task.status.state, update=message, timestamp=_now()))
            self.route(request.routing, task=task)
        if request.routing.to_agent_id in ("", "worker") and "task_type" in message.metadata.fields:
            job = asyncio.create_task(Worker(self, request).run())
            self._jobs.add(job)
            job.add_done_callback(self._jobs.discard)
        return self.route(request.routing, message=message)

    async def _publish_status(self, request, _context):
        return self.set_status(request.update, request.routing)

    def set_status(self, update, routing=None):
        if update.task_id in self.tasks:
            self.tasks[update.task_id].status.CopyFrom(update.status)
        return self.route(routing, status_update=update)

    async def _publish_artifact(self, request, _context):
        self.store_artifact(request.artifact)
        return self.route(request.routing, artifact_update=request.artifact)

    def store_artifact(self, update):
        stored = self.tasks.get(update.task_id, pb.Task()).artifacts
        same = next((one for one in stored if one.artifact_id == update.artifact.artifact_id), None)
        if same is None:
            stored.append(update.artifact)
        elif update.append:
            same.parts.extend(update.artifact.parts)
        else:
            same.CopyFrom(update.artifact)

    async def _get(self, request, context):
        if request.task_id not in self.tasks:
            await context.abort(grpc.StatusCode.NOT_FOUND, "task not found")
        return self.tasks[request.task_id]

    async def _cancel(self, request, context):
        task = await self._get(request, context)
        if task.status.state in _ENDED:
            await context.abort(grpc.StatusCode.FAILED_PRECONDITION, "task cannot be cancelled in current state")
        self.set_status(pb.StatusUpdate(task_id=task.id, status={"state": "CANCELLED"}, final=True))
        return task

    async def _list(self, request, _context):
        tasks = [
            task
            for task in self.tasks.values()
            if request.context_id in ("", task.context_id) and task.status.state in (request.states or range(9))
        ]
        return pb.Listed(tasks=self._random.sample(tasks, len(tasks)))


class Worker:
    def __init__(self, broker, request):
        self._broker, self._request, self._sender = broker, request.message, request.routing.from_agent_id
        self._ids = {"task_id": request.message.task_id, "context_id": request.message.context_id}
        self._text = text_of(request.message)

    async def run(self):
        await getattr(self, self._request.metadata.fields["task_type"].string_value)()

    def _message(self, text, **more):
        return pb.Message(message_id=str(uuid4()), role="AGENT", content=[{"text": text}], **self._ids, **more)

    def _status(self, state, text):
        status = {"state": state, "update": self._message(text), "timestamp": _now()}
        self._broker.set_status(pb.StatusUpdate(status=status, final=state != "WORKING", **self._ids))

    async def _artifact(self, parts, name="answer", *, append=False, last=True):
        await asyncio.sleep(0.02)
        artifact = {"artifact_id": name, "parts": parts}
        update = pb.ArtifactUpdate(artifact=artifact, append=append, last_chunk=last, **self._ids)
        self._broker.store_artifact(update)
        self._broker.route(None, artifact_update=update)

    async def echo(self):
        self._status("COMPLETED", "Task completed")
        await self._artifact(self._request.content)

    async def chunks(self):
        self._status("COMPLETED", "Task completed")
        words = self._text.split()
        for index, word in enumerate(words):
            await self._artifact([{"text": f"{word} "}], append=index > 0, last=index == len(words) - 1)

    async def status(self):
        self._status("COMPLETED", self._text)

    async def ask(self):
        if len(self._broker.tasks[self._request.task_id].history) == 1:
            await self._artifact([{"text": "A draft"}], "draft")
            self._status("INPUT_REQUIRED", "Which city?")
        else:
            await asyncio.sleep(0.1)  # meanwhile the task still says that it needs input
            self._status("COMPLETED", "Task completed")
            await self._artifact([{"text": f"Sunny in {self._text}"}])

    async def fail(self):
        self._broker.set_status(pb.StatusUpdate(status={"state": "FAILED"}, final=True, **self._ids))
        await self._artifact([{"text": "Out of paper."}])

    async def hang(self):
        self._status("WORKING", "Thinking")

    async def chat(self):
        reply = self._message(f"Re: {self._text}")
        reply.metadata.fields["original_message_id"].string_value = self._request.message_id
        self._broker.route({"from_agent_id": "worker"}, message=reply)

    async def whisper(self):
        routing = {"from_agent_id": "worker", "to_agent_id": self._sender}
        self._broker.route(routing, message=self._message(f"Re: {self._text}"))
