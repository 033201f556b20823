"""Each limit is refused in clear words, and the service goes on."""

import asyncio
import gzip
import json
import threading
from contextlib import asynccontextmanager, contextmanager

import aiohttp
import psutil
import pytest
from yarl import URL

from connector.limits import Limits
from tests.service.agent import MEGABYTE, compressed_gigabyte, crowd, eventually
from tests.support.service import EXECUTE, SEND, STREAM, running_service, service_process


@asynccontextmanager
async def limited(agent, **limits):
    async with running_service(limits=Limits(**limits)) as service:
        yield service
        assert (await service.post(SEND, agent.call()))[1]["text"] == "echo: hi"


def assert_too_large(outcome, flag):
    status, reply = outcome
    assert (status, reply["error"]["code"]) == (413, "too_large"), reply
    assert flag in reply["error"]["hint"]


async def test_a_declared_size_is_refused_before_the_body_is_sent(service):
    url = URL(service.url)
    reader, writer = await asyncio.open_connection(url.host, url.port)
    writer.write(f"POST {SEND} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {129 * MEGABYTE}\r\n\r\n".encode())
    reply = await reader.readuntil(b"}}")
    writer.close()
    assert reply.startswith(b"HTTP/1.1 413") and b"over the limit of 128 MB" in reply


async def test_a_request_is_measured_as_it_arrives_and_after_decompression(agent):
    body = json.dumps(agent.call("x" * 2 * MEGABYTE)).encode()
    part = b'--b\r\nContent-Disposition: form-data; name="f"; filename="f"\r\n\r\n' + body + b"\r\n--b--\r\n"
    multipart, packed = {"Content-Type": "multipart/form-data; boundary=b"}, {"Content-Encoding": "gzip"}
    async with limited(agent, max_megabytes=1) as service:
        for request in (
            {"data": body[: 2 * MEGABYTE], "chunked": True},
            {"data": part, "chunked": True, "headers": multipart},
            {"data": gzip.compress(body), "headers": packed},
            {"data": gzip.compress(part), "headers": packed | multipart},
        ):
            request["data"] = aiohttp.BytesPayload(request["data"], content_type="application/json")
            assert_too_large(await service.post(SEND, **request), "--max-megabytes")


async def test_a_multipart_body_with_a_long_preamble_is_refused(agent):
    headers = {"Content-Type": "multipart/form-data; boundary=b", "Content-Encoding": "gzip"}
    part = b'--b\r\nContent-Disposition: form-data; name="message"\r\n\r\nhi\r\n--b--\r\n'
    async with limited(agent) as service:
        status, reply = await service.post(SEND, data=gzip.compress(b"\r\n" * MEGABYTE + part), headers=headers)
    assert status == 400 and "not valid multipart" in reply["error"]["message"]


@pytest.mark.parametrize("behaviour", ["endless-stream", "endless-line", "gigabyte"])
async def test_an_agent_that_never_ends_is_cut_off(agent, behaviour):
    async with limited(agent, max_megabytes=1) as service:
        assert_too_large(await service.post(STREAM, agent.call(behaviour)), "--max-megabytes")
        await eventually(lambda: agent.open_requests == 0)


@pytest.mark.parametrize("depth", [201, 5000])
async def test_deep_json_is_refused(agent, depth):
    nested = "[" * depth + "]" * depth
    async with limited(agent) as service:
        assert_too_large(await service.post(SEND, data=f'{{"data": {nested}}}'), "--max-depth")


async def test_deep_json_is_refused_inside_a_string_too(agent):
    nested = "[" * 300 + "]" * 300
    async with limited(agent) as service:
        body = {"parameters": agent.call(), "items": f'[{{"list": {nested}}}]'}
        assert_too_large(await service.post(EXECUTE, body), "--max-depth")
        status, _ = await service.post(SEND, agent.call(data=nested))
        assert status in (400, 413) and agent.messages == []


async def test_json_at_the_limit_is_taken(service, agent):
    status, _ = await service.post(SEND, agent.call(data=json.loads("[" * 199 + "]" * 199)))
    assert status == 200


async def test_json_of_too_many_values_is_refused_from_a_caller_and_from_an_agent(agent):
    async with limited(agent) as service:
        assert_too_large(await service.post(SEND, data=crowd(5_000_000)), "--max-values")
        assert agent.messages == []
        assert_too_large(await service.post(SEND, agent.call("crowd 5000000")), "--max-values")


async def test_too_many_items_are_refused(agent):
    async with limited(agent) as service:
        outcome = await service.post(EXECUTE, {"parameters": agent.call(), "items": [{}] * 10_001})
        assert_too_large(outcome, "--max-items")
        assert agent.messages == []


async def test_too_many_fields_are_refused(agent):
    fields = [("extensions", "urn:x")] * 1001
    async with limited(agent) as service:
        for data in (fields, aiohttp.FormData(fields, default_to_multipart=True)):
            assert_too_large(await service.post(SEND, data=data), "JSON")


async def test_too_many_calls_are_refused_until_one_ends(agent):
    async with limited(agent, max_calls=2) as service:
        held = asyncio.gather(*(service.post(SEND, agent.call("hold")) for _ in range(2)))
        await eventually(lambda: agent.open_requests == 2)
        async with service.http.post(SEND, json=agent.call()) as reply:
            error = (await reply.json())["error"]
        assert (reply.status, reply.headers["Retry-After"], error["retryable"]) == (429, "1", True)
        assert "--max-calls" in error["hint"]
        agent.release.set()
        assert [status for status, _ in await held] == [200, 200]


@pytest.mark.parametrize(
    ("code", "limits", "flag"),
    [
        ("(() => { while (true); })()", {"expression_seconds": 0.2}, "--expression-seconds"),
        (
            "'x'.repeat(2 ** 28).length",
            {"expression_megabytes": 32, "expression_seconds": 30},
            "--expression-megabytes",
        ),
    ],
)
async def test_a_runaway_expression_is_stopped(agent, code, limits, flag):
    async with limited(agent, **limits) as service:
        status, reply = await service.post(
            EXECUTE, {"parameters": agent.call(f"={{{{ {code} }}}}"), "expressions": True}
        )
        assert status == 400 and flag in reply["error"]["hint"]


async def test_a_stuck_agent_does_not_hold_up_other_calls(service, agent):
    held = asyncio.gather(*(service.post(SEND, agent.call("hold")) for _ in range(150)))
    await eventually(lambda: agent.open_requests == 150)
    assert (await service.post(SEND, agent.call()))[1]["text"] == "echo: hi"
    agent.release.set()
    assert {status for status, _ in await held} == {200}


@contextmanager
def sampling_memory(pid):
    samples, stop, process = [], threading.Event(), psutil.Process(pid)

    def sample():
        while not stop.wait(0.002):
            samples.append(process.memory_info().rss)

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        stop.set()
        thread.join()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flood", "code"),
    [
        *(
            (flood, "too_large")
            for flood in ("endless-stream", "endless-tokens", "endless-line", "gigabyte", "request")
        ),
        ("crowd 40000000", "too_large"),
        ("crowd 2400000", "outcome_unknown"),  # just under the limit, so it is parsed, and found to hold no task
    ],
)
async def test_a_flood_keeps_the_service_under_600_mb_and_answering(agent, flood, code):
    with service_process() as served, sampling_memory(served.process.pid) as samples:
        async with served.client() as service:
            if flood == "request":
                call = service.post(SEND, data=compressed_gigabyte(b"{"), headers={"Content-Encoding": "gzip"})
            else:
                call = service.post(STREAM, agent.call(flood))
            call = asyncio.create_task(call)
            answered_meanwhile = 0
            while not call.done():
                assert (await service.post(SEND, agent.call()))[1]["text"] == "echo: hi"
                answered_meanwhile += not call.done()
                await asyncio.sleep(0.02)
            assert (await call)[1]["error"]["code"] == code
    print(f"{flood}: {max(samples) / MEGABYTE:.0f} MB at most, {answered_meanwhile} other calls")
    assert max(samples) < 600 * MEGABYTE
    assert answered_meanwhile
