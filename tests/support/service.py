"""The service on a free port: in the test's own event loop, or as a real `a2a-connector serve` process.

async with running_service(demo=True) as service:  # keywords are fields of Settings
    status, answer = await service.post(SEND, {"agentUrl": service.demo_url, "message": "hi"})

with service_process("--demo", env={"A2A_CONNECTOR_MAX_ITEMS": "5"}) as served:
    served.url, served.process, served.output, served.log()
    async with served.client() as service: ...

Each has a temporary data folder unless it is given one.
"""

import json
import os
import re
import subprocess
import tempfile
import time
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import aiohttp

from connector.service.app import create_app, listening
from connector.service.settings import PREFIX, Settings
from tests.support.paths import COMMAND

SEND = "/v1/nodes/a2a/agent/send"
STREAM = "/v1/nodes/a2a/agent/sendSubscribe"
EXECUTE = "/v1/nodes/a2a/execute"
SSE = {"Accept": "text/event-stream"}

_START_SECONDS = 120


class Service:
    """A caller of the service. `http` is a session with the service's URL as its base, and its token."""

    def __init__(self, url, http, app=None):
        self.url, self.http, self.app = url, http, app
        self.demo_url = f"{url}/demo"

    async def request(self, method, path, **more):
        """Gives the status and the JSON."""
        async with self.http.request(method, path, **more) as reply:
            return reply.status, await reply.json()

    async def get(self, path, **more):
        return await self.request("GET", path, **more)

    async def post(self, path, body=None, **more):
        return await self.request("POST", path, json=body, **more)

    async def events(self, path, body, headers=None):
        """Every server-sent event of the reply, as (name, data)."""
        async with self.http.post(path, json=body, headers=SSE | (headers or {})) as reply:
            assert reply.content_type == "text/event-stream", await reply.text()
            return [event async for event in read_events(reply)]


async def read_events(reply):
    while block := await reply.content.readuntil(b"\n\n"):
        if event := re.fullmatch(rb"event: (\w+)\ndata: (.*)\n\n", block):
            yield event[1].decode(), json.loads(event[2])
        else:
            assert block.startswith(b":"), block


@asynccontextmanager
async def _client(url, token, app=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with aiohttp.ClientSession(url, headers=headers, connector=aiohttp.TCPConnector(limit=0)) as http:
        yield Service(url, http, app)


@asynccontextmanager
async def running_service(**settings):
    with tempfile.TemporaryDirectory() as folder:
        app = create_app(Settings(**{"port": 0, "data_dir": Path(folder), "drain_seconds": 0} | settings))
        async with listening(app) as url, _client(url, settings.get("token"), app) as service:
            yield service


class ServiceProcess:
    def __init__(self, process, folder, token):
        self.process = process
        self._folder, self._token = folder, token
        self.url = self._wait_for_url()
        self.demo_url = f"{self.url}/demo"

    @property
    def output(self):
        return (self._folder / "stdout").read_text()

    def log(self):
        return (self._folder / "stderr").read_text()

    def client(self):
        return _client(self.url, self._token)

    def _wait_for_url(self):
        deadline = time.monotonic() + _START_SECONDS
        while not (found := re.search(r"listening on (\S+) ", self.output)):
            assert self.process.poll() is None, f"The service ended with {self.process.returncode}:\n{self.log()}"
            assert time.monotonic() < deadline, f"The service did not start:\n{self.log()}"
            time.sleep(0.02)
        return found[1]


def service_environment(folder, env=None):
    """This process's variables, without any setting of the service that the developer's shell may hold."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(PREFIX)}
    return inherited | {f"{PREFIX}PORT": "0", f"{PREFIX}DATA_DIR": str(Path(folder, "data"))} | (env or {})


@contextmanager
def service_process(*flags, env=None, command=(COMMAND, "serve")):
    """Blocks while the process starts. At the end it is killed, unless the test has already ended it."""
    with tempfile.TemporaryDirectory() as name:
        folder, environment = Path(name), service_environment(name, env)
        with (folder / "stdout").open("w") as stdout, (folder / "stderr").open("w") as stderr:
            process = subprocess.Popen([*command, *map(str, flags)], env=environment, stdout=stdout, stderr=stderr)
        try:
            yield ServiceProcess(process, folder, environment.get(f"{PREFIX}TOKEN"))
        finally:
            process.kill()
            process.wait()
