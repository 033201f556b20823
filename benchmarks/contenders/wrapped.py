"""What one would write in place of the service: FastAPI and uvicorn around the official client. It prints its URL."""

import socket
import sys
from contextlib import asynccontextmanager

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel

from benchmarks.contenders.official import Client

client = Client()


class Call(BaseModel):
    message: str


class Answer(BaseModel):
    text: str


@asynccontextmanager
async def lifespan(_app):
    await client.connect(sys.argv[1])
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
