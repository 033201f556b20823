"""aiohttp's server around the floor, with no checks, log or metrics: about the least that the service can cost.

`python -m benchmarks.contenders.floor_service AGENT_URL` prints its own URL.
"""

import asyncio
import sys

import orjson
import uvloop
from aiohttp import web

from benchmarks.contenders.floor import Client

client = Client()


async def send(request):
    text = await client.send(orjson.loads(await request.read())["message"])
    return web.Response(body=orjson.dumps({"text": text}), content_type="application/json")


async def main():
    await client.connect(sys.argv[1])
    app = web.Application()
    app.router.add_post("/v1/nodes/a2a/agent/send", send)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    print(f"http://127.0.0.1:{runner.addresses[0][1]}", flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    uvloop.run(main())
