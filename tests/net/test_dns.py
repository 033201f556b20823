"""Name lookups. The names here are answered by the test, so none leaves this machine."""

import asyncio
import socket
import threading

from tests.service.agent import eventually
from tests.support.payloads import task


async def test_slow_names_do_not_hold_up_another_and_each_is_looked_up_once(agent, call, monkeypatch):
    real, asked, release = socket.getaddrinfo, [], threading.Event()

    def look_up(host, *more, **keywords):
        asked.append(host)
        if host.startswith("slow"):
            release.wait()
        return real("127.0.0.1", *more, **keywords)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(call.connector._executor.network, "_proxies", {})
    agent.on("send", task("completed", a="Hello"))

    def send(name):
        url = agent.url.replace("127.0.0.1", name) + "/rpc"
        return call(url, endpointUrl=url, protocolVersion="0.3", binding="jsonrpc")

    names = [f"slow-{number}.test" for number in range(40)]
    held = asyncio.gather(*map(send, names * 2))
    try:
        await eventually(lambda: len(asked) >= len(names))
        assert (await send("quick.test"))["text"] == "Hello"
    finally:
        release.set()
    assert {answer["text"] for answer in await held} == {"Hello"}
    assert sorted(asked) == sorted([*names, "quick.test"])
