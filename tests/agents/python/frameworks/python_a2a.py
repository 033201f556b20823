"""python-a2a's own server, on Flask."""

import asyncio

from hosting import URL, serve
from python_a2a import A2AServer, TaskState, TaskStatus
from python_a2a.server.http import create_flask_app
from uvicorn.middleware.wsgi import WSGIMiddleware

from frameworks import whole_reply


class Scripted(A2AServer):
    def handle_task(self, task):
        text = asyncio.run(whole_reply([task.message["content"]["text"]]))
        task.artifacts = [{"parts": [{"type": "text", "text": text}]}]
        task.status = TaskStatus(state=TaskState.COMPLETED)
        return task


asyncio.run(serve(WSGIMiddleware(create_flask_app(Scripted(url=URL)))))
