import asyncio

import aiohttp

from connector.service.app_keys import EXECUTOR
from tests.service.agent import eventually
from tests.support.service import EXECUTE, SEND, STREAM

KEY = {"Idempotency-Key": "run-1"}


async def test_a_repeat_gets_the_same_answer_and_sends_nothing(service, agent):
    first = await service.post(SEND, agent.call(), headers=KEY)
    assert await service.post(SEND, dict(reversed(agent.call().items())), headers=KEY) == first
    assert agent.texts == ["hi"]


async def test_without_a_key_each_call_is_new(service, agent):
    for _ in range(2):
        await service.post(SEND, agent.call(), headers={"Idempotency-Key": ""})
    assert agent.texts == ["hi", "hi"]


async def test_the_same_key_with_another_body_is_a_conflict(service, agent):
    await service.post(SEND, agent.call("one"), headers=KEY)
    status, reply = await service.post(SEND, agent.call("two"), headers=KEY)
    assert (status, reply["error"]["code"], agent.texts) == (409, "conflict", ["one"])


async def test_an_upload_is_known_by_its_content_not_its_boundary(service, agent):
    async def upload(content):
        form = aiohttp.FormData(agent.call())
        form.add_field("file", content, filename="a.txt")
        return (await service.post(SEND, data=form, headers=KEY))[0]

    assert [await upload(b"same"), await upload(b"same"), await upload(b"other")] == [200, 200, 409]
    assert len(agent.messages) == 1


async def test_repeats_at_the_same_time_share_one_call(service, agent):
    repeats = asyncio.gather(*(service.post(SEND, agent.call("hold"), headers=KEY) for _ in range(5)))
    await eventually(lambda: agent.messages)
    agent.release.set()
    assert [answer["text"] for _, answer in await repeats] == ["echo: hold"] * 5
    assert agent.texts == ["hold"]


async def test_a_keyed_stream_outlives_its_caller_and_is_replayed_whole(service, agent):
    body = agent.call("hold", streamProcessing="all")
    async with service.http.post(STREAM, json=body, headers={"Accept": "text/event-stream", **KEY}) as reply:
        await eventually(lambda: agent.bytes_streamed)
        reply.close()
    while 'outcome="abandoned"' not in await (await service.http.get("/metrics")).text():
        await asyncio.sleep(0.01)
    assert service.app[EXECUTOR].in_flight == 1
    agent.release.set()
    events = await service.events(STREAM, body, KEY)
    assert ("".join(data.get("delta", "") for _, data in events), agent.texts) == ("echo: hold", ["hold"])


async def test_a_repeat_runs_only_the_items_that_were_not_accepted(service, agent):
    agent.busy.add("two")
    body = {"parameters": [agent.call(text, maxRetries=0) for text in ("one", "two", "three")], "concurrency": 1}
    first, _ = await service.post(EXECUTE, body, headers=KEY)
    second, reply = await service.post(EXECUTE, body, headers=KEY)
    assert (first, second, len(reply["items"])) == (424, 200, 3)
    assert agent.texts == ["one", "two", "three"]


async def test_a_failed_task_is_not_run_again(service, agent):
    replies = [await service.post(SEND, agent.call("fail"), headers=KEY) for _ in range(2)]
    assert ([reply["error"]["code"] for _, reply in replies], agent.texts) == (["task_failed"] * 2, ["fail"])


async def test_after_a_timeout_a_repeat_waits_for_the_same_task(service, agent):
    await service.post(SEND, agent.call())  # so that the short deadline is not spent on imports and the card
    body = agent.call("hold", timeout=1500)
    _, late = await service.post(SEND, body, headers=KEY)
    agent.release.set()
    _, answer = await service.post(SEND, body, headers=KEY)
    assert (late["error"]["code"], late["error"]["taskId"]) == ("timeout", answer["taskId"])
    assert (answer["text"], agent.texts) == ("echo: hold", ["hi", "hold"])
