"""Serves a test agent on free loopback ports until its standard input closes."""

import json
import os
import socket
import sys
import threading

import uvicorn
from behaviour import RUNS
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse


def listen():
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener):
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


MAIN, CARDLESS = listen(), listen()
PORT, URL = MAIN.getsockname()[1], url_of(MAIN)

# The parent reads one line of standard output and no more, so all else that is printed joins the log.
GREETING = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)


def grpc_server():
    """A server that is not started yet, and its address."""
    import grpc

    server = grpc.aio.server()
    return server, f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"


def signing_key():
    """A new private key, the JWS header that names it, and the JWK set that checks it."""
    from cryptography.hazmat.primitives.asymmetric import ec
    from jwt.algorithms import ECAlgorithm

    key = ec.generate_private_key(ec.SECP256R1())
    public = {**ECAlgorithm.to_jwk(key.public_key(), as_dict=True), "kid": "test"}
    return key, {"alg": "ES256", "kid": "test", "typ": "JOSE"}, {"keys": [public]}


async def serve(app, endpoints=None, keys=None, path=""):
    """`path` is where the app has the agent."""

    async def front(scope, receive, send):
        if scope["type"] == "lifespan":
            answer = app
        elif scope["path"] == f"{path}/runs":
            answer = JSONResponse(RUNS[Request(scope).query_params["text"]])
        elif "/.well-known/" in scope["path"] and scope["server"][1] == CARDLESS.getsockname()[1]:
            answer = PlainTextResponse("Not Found", 404)
        else:
            answer = app
        await answer(scope, receive, send)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    agent = {"url": URL + path, "cardless_url": url_of(CARDLESS) + path, "endpoints": endpoints, "keys": keys}
    print(json.dumps(agent), file=GREETING, flush=True)
    await uvicorn.Server(uvicorn.Config(front, log_level="warning")).serve([MAIN, CARDLESS])


def exit_with_parent():
    sys.stdin.read()
    os._exit(0)
