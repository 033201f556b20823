"""The container of a Bedrock AgentCore runtime. Like the real host, it has one task store for each session."""

import asyncio
from collections import defaultdict

from bedrock_agentcore.runtime.a2a import build_a2a_app
from hosting import serve
from sdk_1_0 import Executor
from starlette.datastructures import Headers

MACHINES = defaultdict(lambda: build_a2a_app(Executor()))


async def app(scope, receive, send):
    session = scope["type"] == "http" and Headers(scope=scope)["x-amzn-bedrock-agentcore-runtime-session-id"]
    await MACHINES[session](scope, receive, send)


asyncio.run(serve(app))
