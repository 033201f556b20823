"""What one would write in place of the service: FastAPI and uvicorn around the official client.

`python -m benchmarks.contenders.wrapped CLIENT AGENT_URL` prints its own URL.
"""

import importlib
import socket
import sys
from contextlib import asynccontextmanager

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel

client = importlib.import_module(f"benchmarks.contenders.{sys.argv[1]}").Client()


class Call(BaseModel):
    message: str


class Answer(BaseModel):
    text: str


@asynccontextmanager
async def lifespan(_app):
    await client.connect(sys.argv[2])
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    yield


app = FastAPI(lifespan=lifespan)


@app.post("/v1/nodes/a2a/agent/send")
async def send(call: Call) -> Answer:
    return Answer(text=await client.send(call.message))


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0), backlog=4096)
    config = uvicorn.Config(app, loop="uvloop", http="httptools", log_level="warning", access_log=False)
    uvicorn.Server(config).run([listener])
