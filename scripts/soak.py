"""Loads a real `serve` process on loopback with good calls, cut streams, callers who leave and a disk that fills.

It looks for leaks, and for work that is lost, doubled or stuck. It needs Linux.
"""

import argparse
import asyncio
import json
import random
import re
import sys
import time
from collections import Counter
from typing import Any, NamedTuple
from uuid import uuid4

import aiohttp
import psutil
from yarl import URL

from tests.service.agent import MEGABYTE, Agent, running_agent
from tests.support.service import EXECUTE, SEND, SSE, STREAM, Service, ServiceProcess, service_process

CALLERS = 32
PAUSE_SECONDS = 0.5
WARM_UP_SHARE = 0.1
REST_SECONDS = 12  # the pool keeps an idle connection for 4 s, and looks every 4 s
MEMORY_SLACK = 1.1  # the allocator keeps some of what the busiest moment needed
FULL_DISK_SECONDS, FREE_DISK_SECONDS = 5, 15
STUCK_SECONDS = 90
REFUSED = "refused by the full disk"
EXECUTIONS = "/v1/executions"


class Level(NamedTuple):
    megabytes: float
    sockets: int
    tasks: int
    calls: int
    budget_bytes: int


class Callers:
    """Each kind of call checks its own reply."""

    def __init__(self, service: Service, agent: Agent, chance: random.Random) -> None:
        self._service, self._agent, self._chance = service, agent, chance
        self.made: Counter[str] = Counter()

    async def run(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        async with asyncio.TaskGroup() as group:
            for _ in range(CALLERS):
                group.create_task(self._call_until(end))

    async def _call_until(self, end: float) -> None:
        kinds = (
            *(self.send, self.stream, self.upload, self.cut_stream, self.failed_task, self.timeout),
            *(self.keyed, self.execution),
            *(self.leave_call, self.leave_batch, self.leave_stream, self.leave_upload),
        )
        while time.monotonic() < end:
            kind = self._chance.choice(kinds)
            await kind()
            self.made[kind.__name__] += 1
            await asyncio.sleep(self._chance.uniform(0, PAUSE_SECONDS))

    async def send(self) -> None:
        _, answer = await self._service.post(SEND, self._agent.call())
        assert answer.get("text") == "echo: hi", answer

    async def stream(self) -> None:
        await self._streams_whole("hi")

    async def cut_stream(self) -> None:
        await self._streams_whole("cut")

    async def upload(self) -> None:
        form = aiohttp.FormData(self._agent.call())
        form.add_field("file", bytes(30_000), filename="zeros.bin")
        _, answer = await self._service.post(SEND, data=form)
        assert answer["files"][0]["size"] == 30_000, answer

    async def keyed(self) -> None:
        text = uuid4().hex
        async with asyncio.timeout(STUCK_SECONDS):
            for _ in range(2):
                answer = await self._until_accepted(SEND, self._agent.call(text), key=text)
                assert answer.get("text") == f"echo: {text}", answer

    async def execution(self) -> None:
        texts = [uuid4().hex for _ in range(3)]
        body = {"parameters": [self._agent.call(text) for text in texts]}
        async with asyncio.timeout(STUCK_SECONDS):
            execution = await self._until_accepted(EXECUTIONS, body, key=texts[0])
            path = f"{EXECUTIONS}/{execution['id']}?wait=10"
            while not execution.get("finishedAt"):
                status, execution = await self._service.get(path)
                assert status in (200, 503), execution
                await asyncio.sleep(PAUSE_SECONDS if status == 503 else 0)
        assert [item["json"].get("text") for item in execution["items"]] == [f"echo: {one}" for one in texts], execution

    async def _until_accepted(self, path: str, body: object, key: str) -> Any:
        """Repeats the request on 503, as a workflow engine does."""
        while True:
            status, reply = await self._service.post(path, body, headers={"Idempotency-Key": key})
            if status != 503:
                return reply
            self.made[REFUSED] += 1
            await asyncio.sleep(PAUSE_SECONDS)

    async def failed_task(self) -> None:
        _, reply = await self._service.post(SEND, self._agent.call("fail"))
        assert reply["error"]["code"] == "task_failed", reply

    async def timeout(self) -> None:
        _, reply = await self._service.post(SEND, self._agent.call("hold", timeout=200))
        assert reply["error"]["code"] == "timeout", reply

    async def leave_call(self) -> None:
        await self._leave(SEND, self._agent.call("hold", cancelOnAbort=self._chance.random() < 0.5))

    async def leave_batch(self) -> None:
        await self._leave(EXECUTE, {"parameters": self._agent.call("hold"), "items": [{}] * 4})

    async def leave_stream(self) -> None:
        body = self._agent.call("hold", streamProcessing="all")
        async with self._service.http.post(STREAM, json=body, headers=SSE) as reply:
            assert await reply.content.readany()
            reply.close()

    async def leave_upload(self) -> None:
        url = URL(self._service.url)
        _, writer = await asyncio.open_connection(url.host, url.port)
        writer.write(f"POST {SEND} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999\r\n\r\n{{".encode())
        await asyncio.sleep(0.05)
        writer.transport.abort()

    async def _streams_whole(self, text: str) -> None:
        events = await self._service.events(STREAM, self._agent.call(text, streamProcessing="all", pollInterval=100))
        shown = ""
        for _, data in events:
            shown = ("" if data.get("reset") else shown) + data.get("delta", "")
        assert (shown, events[-1][0]) == (f"echo: {text}", "done"), events

    async def _leave(self, path: str, body: object) -> None:
        call = asyncio.create_task(self._service.post(path, body))
        await asyncio.sleep(self._chance.uniform(0, 0.3))
        assert call.cancel(), call.result()


async def level_at_rest(served: ServiceProcess) -> Level:
    await asyncio.sleep(REST_SECONDS)
    async with served.client() as service:
        metrics = await (await service.http.get("/metrics")).text()
        gauges = {
            name: int(float(value)) for name, value in re.findall(r"^a2a_connector_(\w+) (\S+)", metrics, re.MULTILINE)
        }
        process = psutil.Process(served.process.pid)
        megabytes, sockets = round(process.memory_info().rss / MEGABYTE, 1), len(process.net_connections())
        return Level(megabytes, sockets, gauges["asyncio_tasks"], gauges["calls_in_flight"], gauges["memory_bytes"])


async def fill_the_disk_at_times(pid: int) -> None:
    """A file size limit of zero makes every write of the process fail, as a full disk does."""
    process = psutil.Process(pid)
    usual = process.rlimit(psutil.RLIMIT_FSIZE)
    while True:
        await asyncio.sleep(FREE_DISK_SECONDS)
        process.rlimit(psutil.RLIMIT_FSIZE, (0, usual[1]))
        try:
            await asyncio.sleep(FULL_DISK_SECONDS)
        finally:
            process.rlimit(psutil.RLIMIT_FSIZE, usual)


async def load(served: ServiceProcess, agent: Agent, seconds: float, chance: random.Random) -> Counter[str]:
    async with served.client() as service:
        callers = Callers(service, agent, chance)
        disk = asyncio.create_task(fill_the_disk_at_times(served.process.pid))
        try:
            await callers.run(seconds)
        finally:
            disk.cancel()
        return callers.made


async def soak(seconds: float, chance: random.Random) -> list[str]:
    """Prints the figures, and gives what is wrong with them."""
    async with running_agent() as agent:
        with service_process("--allow", "127.0.0.1") as served:
            await load(served, agent, seconds * WARM_UP_SHARE, chance)
            print("before:", before := await level_at_rest(served), flush=True)
            made = await load(served, agent, seconds, chance)
            print("after: ", after := await level_at_rest(served))
            print(f"{made.total()} requests:", dict(sorted(made.items())))
            complaints = [line for line in served.log().splitlines() if json.loads(line)["level"] == "error"]
            unique_texts = [text for text in agent.texts if len(text) == len(uuid4().hex)]
            checks = {
                "A keyed call or an execution ran twice": len(set(unique_texts)) < len(unique_texts),
                "Memory has grown": after.megabytes > before.megabytes * MEMORY_SLACK,
                "Sockets are left": after.sockets > before.sockets or agent.open_requests,
                "Tasks are left": after.tasks > before.tasks or after.calls,
                "Bytes are left in the memory budget": after.budget_bytes,
                "The full disk refused nothing": not made[REFUSED],
                "A message was sent twice": len({one["messageId"] for one in agent.messages}) < len(agent.messages),
                f"The log has errors: {complaints[:3]}": complaints,
            }
    return [problem for problem, found in checks.items() if found]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    sys.exit("\n".join(asyncio.run(soak(arguments.minutes * 60, random.Random(arguments.seed)))) or None)
