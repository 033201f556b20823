"""Idempotency keys across restarts, replicas, refusals and timeouts, against agents built on the official SDK."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from tests.executions.support import KEY, eventually
from tests.support.agents import shared_agent, unique
from tests.support.postgres import shared_postgres
from tests.support.service import EXECUTE, SEND, running_service, service_process

CANCEL = "/v1/calls/cancel"
KEYED = {"Idempotency-Key": "run-1"}


@pytest.fixture
def settings(database_url, tmp_path):
    return {"data_dir": tmp_path, "database_url": database_url, "encryption_key": KEY}


def call(agent, text, **options):
    return {"agentUrl": agent.url, "message": text, **options}


async def has_run(agent, text):
    await eventually(lambda: agent.runs(text))


async def stored_task_id(service, body):
    """A repeat that runs out of time tells what the store knows of the task."""
    while True:
        _, reply = await service.post(SEND, body | {"timeout": 1000}, headers=KEYED)
        assert reply["error"]["code"] == "timeout"
        if reply["error"]["taskId"]:
            return reply["error"]["taskId"]


async def test_after_a_restart_a_repeat_gets_the_first_answer_with_its_file(settings, agent):
    body, replies = call(agent, text := unique("file")), []
    for _ in range(2):
        async with running_service(**settings) as service:
            replies.append(await service.post(SEND, body, headers=KEYED))
    assert (replies[0][0], replies[0][1]["files"][0]["size"], replies[1], agent.runs(text)) == (200, 256, replies[0], 1)


@pytest.mark.slow
async def test_after_kill_9_a_repeat_waits_for_the_same_task(env, agent):
    body = call(agent, text := unique("work 8"))
    with service_process(env=env) as first:
        async with first.client() as service:
            running = asyncio.create_task(service.post(SEND, body, headers=KEYED))
            await has_run(agent, text)
            task_id = await stored_task_id(service, body)
            first.process.kill()
            await asyncio.gather(running, return_exceptions=True)
    with service_process(env=env) as second:
        async with second.client() as service:
            _, answer = await service.post(SEND, body, headers=KEYED)
    assert (answer["text"], answer["taskId"], agent.runs(text)) == ("done", task_id, 1)


@pytest.mark.postgres
async def test_two_replicas_share_a_call_its_conflict_and_its_cancellation(agent):
    env = {"A2A_CONNECTOR_DATABASE_URL": shared_postgres().new_database(), "A2A_CONNECTOR_ENCRYPTION_KEY": KEY}
    with service_process(env=env) as first, service_process(env=env) as second:
        async with first.client() as one, second.client() as other:
            body, shared = call(agent, text := unique("work 1"), waitMode="blocking"), {"Idempotency-Key": "shared"}
            replies = await asyncio.gather(*(each.post(SEND, body, headers=shared) for each in (one, other) * 3))
            assert (replies, replies[0][1]["text"], agent.runs(text)) == (replies[:1] * 6, "done", 1)
            assert (await other.post(SEND, call(agent, "other"), headers=shared))[0] == 409

            running = asyncio.create_task(one.post(SEND, call(agent, text := unique("hang")), headers=KEYED))
            await has_run(agent, text)
            _, canceled = await other.post(CANCEL, headers=KEYED)
            error = (await running)[1]["error"]
            assert canceled == {"items": [{"item": 0, "taskId": error["taskId"], "state": "canceled"}]}
            assert error["state"] == "canceled"


async def test_refused_requests_neither_use_a_key_nor_push_one_out(agent, tmp_path):
    body = call(agent, text := unique("hi"))
    async with running_service(data_dir=tmp_path) as service:
        assert (await service.post(SEND, body | {"timeuot": 5000}, headers=KEYED))[0] == 400
        closed_port = body | {"agentUrl": "http://127.0.0.1:1", "maxRetries": 0}
        assert (await service.post(SEND, closed_port, headers=KEYED))[0] == 503
        first = await service.post(SEND, body, headers=KEYED)
        for number in range(12):
            refused = {"parameters": body | {"timeuot": 1}, "items": [{}] * 10_000}
            assert (await service.post(EXECUTE, refused, headers={"Idempotency-Key": str(number)}))[0] == 400
        assert (first[0], await service.post(SEND, body, headers=KEYED), agent.runs(text)) == (200, first, 1)
    with closing(sqlite3.connect(tmp_path / "executions" / "executions.sqlite")) as database:
        assert database.execute("SELECT count(*) FROM jobs").fetchone() == (1,)


async def test_a_blocking_call_that_timed_out_still_takes_its_answer_for_the_repeat():
    """On 0.3 nothing can find the task of a blocking send."""
    agent = shared_agent("python-0.3")
    body = call(agent, text := unique("work 3"), waitMode="blocking")
    async with running_service() as service:
        await service.post(SEND, call(agent, "warm up"), headers={"Idempotency-Key": "warm up"})
        for timeout in (1000, 200):
            status, reply = await service.post(SEND, body | {"timeout": timeout}, headers=KEYED)
            assert (status, reply["error"]["code"]) == (424, "timeout")
        _, answer = await service.post(SEND, body | {"additionalOptions": {"timeout": 60_000}}, headers=KEYED)
    assert (answer["text"], agent.runs(text)) == ("done", 1)


@pytest.mark.slow
async def test_past_the_drain_the_error_has_the_ids_and_the_finished_items_and_a_repeat_goes_on(agent, tmp_path):
    texts, env = [unique("quick"), unique("work 6"), unique("last")], {"A2A_CONNECTOR_DATA_DIR": str(tmp_path)}
    body = {"parameters": [call(agent, text) for text in texts], "concurrency": 1}
    with service_process("--drain-seconds", 1, env=env) as first:
        async with first.client() as service:
            running = asyncio.create_task(service.post(EXECUTE, body, headers=KEYED))
            await has_run(agent, texts[1])
            first.process.terminate()
            status, stopped = await running
        first.process.wait()
    assert (status, [item["json"]["text"] for item in stopped["items"]]) == (424, texts[:1])
    with service_process(env=env) as second:
        async with second.client() as service:
            answers = [item["json"] for item in (await service.post(EXECUTE, body, headers=KEYED))[1]["items"]]
    assert [answer["text"] for answer in answers] == [texts[0], "done", texts[2]]
    assert (stopped["error"]["taskId"], list(map(agent.runs, texts))) == (answers[1]["taskId"], [1, 1, 1])


async def test_cancel_stops_a_call_and_says_what_became_of_each_task(agent):
    texts = [unique("quick"), unique("hang"), unique("never")]
    body = {"parameters": [call(agent, text) for text in texts], "concurrency": 1}
    async with running_service() as service:
        assert [(await service.post(CANCEL, headers=headers))[0] for headers in (KEYED, {})] == [404, 400]
        running = asyncio.create_task(service.post(EXECUTE, body, headers=KEYED))
        await has_run(agent, texts[1])
        _, canceled = await service.post(CANCEL, headers=KEYED)
        assert [(one["item"], one["state"]) for one in canceled["items"]] == [(0, "completed"), (1, "canceled")]
        for status, reply in (await running, await service.post(EXECUTE, body, headers=KEYED)):
            assert (status, reply["error"]["state"], len(reply["items"])) == (424, "canceled", 1)
        assert await service.post(CANCEL, headers=KEYED) == (200, canceled)
    assert list(map(agent.runs, texts)) == [1, 1, 0]


@pytest.mark.parametrize("options", [{"timeout": 1500}, {"waitMode": "none"}])
async def test_cancel_reaches_a_task_that_no_process_follows(options, settings, agent):
    body = call(agent, unique("hang"), credential={"type": "bearer", "token": "hush"}, **options)
    async with running_service(**settings) as service:
        await service.post(SEND, call(agent, "warm up"), headers={"Idempotency-Key": "warm up"})
        _, reply = await service.post(SEND, body, headers=KEYED)
    task_id = reply.get("error", reply)["taskId"]
    async with running_service(**settings) as service:
        _, canceled = await service.post(CANCEL, headers=KEYED)
        _, task = await service.post("/v1/nodes/a2a/task/get", {"agentUrl": agent.url, "taskId": task_id})
    assert (canceled["items"], task["state"]) == ([{"item": 0, "taskId": task_id, "state": "canceled"}], "canceled")


async def test_a_call_without_a_key_touches_no_file_and_a_keyed_one_leaves_nothing_readable(agent, tmp_path):
    def files():
        return {path.name: path.read_bytes() for path in (tmp_path / "executions").iterdir()}

    async with running_service(data_dir=tmp_path) as service:
        await service.post(SEND, call(agent, "hi"))
        assert list(files()) == ["lock"]
        body = call(agent, "hush-message", credential={"type": "bearer", "token": "hush-token"})
        assert (await service.post(SEND, body, headers={"Idempotency-Key": "hush-key"}))[0] == 200
        stored = b"".join(files().values())
    assert (b"jobs" in stored, b"hush" in stored, agent.url.encode() in stored) == (True, False, False)


async def test_with_an_unusable_folder_keys_are_kept_in_memory_with_a_warning(agent, tmp_path, caplog):
    (tmp_path / "file").touch()
    body = call(agent, text := unique("hi"))
    async with running_service(data_dir=tmp_path / "file") as service:
        assert "kept in memory" in caplog.text
        replies = [await service.post(SEND, body, headers=KEYED) for _ in range(2)]
        status, ready = await service.get("/readyz")
    assert (replies[0][0], replies[1], agent.runs(text)) == (200, replies[0], 1)
    assert (status, "in memory" in ready["warning"]) == (200, True)
