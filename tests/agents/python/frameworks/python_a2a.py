"""python-a2a's own server, on Flask."""

import asyncio
import sys
from importlib import import_module

from hosting import URL, serve
from uvicorn.middleware.wsgi import WSGIMiddleware

from frameworks import whole_reply

# Where it finds these it imports them, which takes most of a minute.
sys.modules |= dict.fromkeys(["anthropic", "openai", "boto3", "langchain", "langchain_core"])
a2a = import_module("python_a2a")


class Scripted(a2a.A2AServer):
    def handle_task(self, task):
        text = asyncio.run(whole_reply([task.message["content"]["text"]]))
        task.artifacts = [{"parts": [{"type": "text", "text": text}]}]
        task.status = a2a.TaskStatus(state=a2a.TaskState.COMPLETED)
        return task


app = import_module("python_a2a.server.http").create_flask_app(Scripted(url=URL))
asyncio.run(serve(WSGIMiddleware(app)))
