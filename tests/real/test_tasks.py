"""The `task` resource, waiting and aborting, on every real pair."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from aiohttp import web

from tests.real.pairs import POLL_MS, counting, first_task_id, only, shown
from tests.support.agents import unique

# These wait for the end of the turn whatever the request says.
ALWAYS_BLOCKING = ("0.2", "0.1")
NO_PUSH_LIST_OR_DELETE = ("0.1", "0.2", "python-0.3/rest", "python-0.3/grpc")


@asynccontextmanager
async def running(pair, text):
    """The id of a task that is under way. Its stream is held open, because a2a-sdk 0.2 freezes a task without one."""
    async with pair.stream(text, fail_on_task_failure=False) as events:
        yield await first_task_id(events)


@pytest.fixture
async def webhook(aiohttp_server):
    """A URL, and the queue of the (headers, body) pushed to it."""
    pushes = asyncio.Queue()

    async def receive(request):
        pushes.put_nowait((request.headers, await request.text()))
        return web.Response()

    app = web.Application()
    app.router.add_post("/hook", receive)
    return str((await aiohttp_server(app)).make_url("/hook")), pushes


async def test_get_gives_what_send_gave(pair):
    text, whole = counting(3)
    sent = await pair.send(text)
    assert await pair.call("task.get", taskId=sent["taskId"]) == sent | {"text": whole}


async def test_get_takes_a_history_length(pair):
    asked = await pair.send("ask")
    await pair.send("Oslo", taskId=asked["taskId"], contextId=asked["contextId"])
    for length in (1, 2):
        task = await pair.call("task.get", taskId=asked["taskId"], historyLength=length, responseFormat="full")
        assert len(task["result"]["history"]) == (3 if pair.among("0.2") else length)  # a2a-sdk 0.2 ignores it


@pytest.mark.parametrize("operation", ["task.get", "task.cancel"])
async def test_an_unknown_task(pair, operation):
    error = await pair.error(operation, taskId="no-such-task")
    assert error.code == "remote_error"
    assert "taskId" in error.hint


@only("1.0")
async def test_get_many_crosses_pages(pair):
    session = unique("session").replace(" ", "-")
    texts = [f"task {index}" for index in range(102)]  # a page holds 100 at most
    common = {"agentUrl": pair.agent.url, "binding": pair.binding, "sessionId": session, "waitMode": "blocking"}
    await asyncio.gather(*(pair.connector.execute("a2a", common | {"message": text}) for text in texts))
    asked = await pair.send("ask", sessionId=session)

    async def listed(**parameters):
        return [item["json"] for item in await pair.items("task.getMany", sessionId=session, **parameters)]

    assert sorted(task["text"] for task in await listed(returnAll=True)) == sorted([*texts, "Which city?"])
    assert len(await listed()) == 50
    assert len({task["taskId"] for task in await listed(limit=101)}) == 101
    assert await listed(state="input-required") == [asked]
    assert await listed(state="failed") == []


@only("0.3", "0.2", "0.1")
async def test_get_many_needs_1_0(pair):
    error = await pair.error("task.getMany")
    assert error.code == "unsupported"
    assert pair.version in error.message


async def test_cancel_ends_the_task_and_its_stream(pair):
    async with pair.stream("hang", fail_on_task_failure=False, idle_timeout=1) as events:
        task_id = await first_task_id(events)
        assert (await pair.call("task.cancel", taskId=task_id))["state"] == "canceled"
        async for _ in events:
            pass
    assert events.answer.state == "canceled"
    assert (await pair.call("task.get", taskId=task_id))["state"] == "canceled"
    assert (await pair.error("task.wait", taskId=task_id)).code == "task_failed"


async def test_cancel_leaves_a_finished_task_as_it_is(pair):
    sent = await pair.send("hi")
    assert (await pair.error("task.cancel", taskId=sent["taskId"])).code == "remote_error"
    assert await pair.call("task.get", taskId=sent["taskId"]) == sent


async def test_wait_gives_the_whole_answer(pair):
    text, whole = counting(6, pause=0.05)
    async with running(pair, text) as task_id:
        waited = await pair.call("task.wait", taskId=task_id, pollInterval=POLL_MS)
    assert (waited["state"], waited["text"]) == ("completed", whole)


async def test_subscribe_gives_the_whole_answer_and_leaves_it_unharmed(pair):
    text, whole = counting(10, pause=0.03)
    async with running(pair, text) as task_id:
        collected = await pair.call("task.subscribe", taskId=task_id, pollInterval=POLL_MS)
    assert (collected["state"], collected["text"], shown(collected["events"])) == ("completed", whole, whole)
    assert (await pair.call("task.get", taskId=task_id))["text"] == whole


@pytest.mark.parametrize("operation", ["task.wait", "task.subscribe"])
async def test_following_a_task_at_rest_returns_at_once(pair, operation):
    for text in ("hi", "ask"):
        sent = await pair.send(text)
        followed = await pair.call(operation, taskId=sent["taskId"], timeout=20_000)
        followed.pop("events", None)
        assert followed == sent


@only("1.0", "0.3")
async def test_wait_mode_none_returns_the_running_task(pair):
    task = await pair.send("hang", waitMode="none")
    assert task["state"] in ("submitted", "working")
    assert (await pair.call("task.cancel", taskId=task["taskId"]))["state"] == "canceled"


@only(*ALWAYS_BLOCKING)
async def test_wait_mode_none_waits_where_the_agent_always_blocks(pair):
    task = await pair.send("work 0.1", waitMode="none")
    assert (task["state"], task["text"]) == ("completed", "done")


@only("1.0", "0.3", "0.1")
async def test_wait_picks_up_after_a_timeout(pair):
    await pair.send("warm up")
    text = unique("work 1.2")
    error = await pair.error("send", message=text, timeout=1000)
    assert (error.code, error.retryable) == ("timeout", False)
    assert (await pair.call("task.wait", taskId=error.task_id, pollInterval=POLL_MS))["text"] == "done"
    assert pair.agent.runs(text) == 1


@only("0.2")
async def test_a2a_sdk_0_2_freezes_a_task_whose_caller_left(pair):
    async with running(pair, "work 0.5") as task_id:
        pass
    error = await pair.error("task.wait", taskId=task_id, pollInterval=POLL_MS, timeout=1500)
    assert error.code == "timeout"


async def test_cancel_on_abort_after_a_timeout(pair):
    await pair.send("warm up")
    error = await pair.error("send", message="hang", timeout=1000, cancelOnAbort=True)
    assert error.code == "timeout"
    await pair.state_becomes(error.task_id, "canceled")


async def test_cancel_on_abort_when_the_caller_leaves(pair):
    async with pair.stream("hang", cancel_on_abort=True) as events:
        task_id = await first_task_id(events)
    await pair.state_becomes(task_id, "canceled")


async def test_without_cancel_on_abort_the_task_is_left_running(pair):
    async with running(pair, "hang") as task_id:
        await pair.state_becomes(task_id, "working")
    assert (await pair.call("task.get", taskId=task_id))["state"] == "working"


async def test_a_push_config_is_set_read_and_used(pair, webhook):
    url, pushes = webhook
    asked = await pair.send("ask")
    ids = {"taskId": asked["taskId"], "configId": "first"}
    # A configuration has no id before 0.2.2, which both of the older SDKs predate.
    config = ids | {"url": url} | ({"configId": None} if pair.among("0.1", "0.2") else {})
    assert await pair.call("task.setPushConfig", **ids, pushUrl=url, pushToken="a-token") == config
    assert await pair.call("task.getPushConfig", **ids) == config

    await pair.send("Oslo", taskId=asked["taskId"], contextId=asked["contextId"])
    headers, body = await asyncio.wait_for(pushes.get(), 60)
    assert asked["taskId"] in body
    token_header = "A2A-Notification-Token" if pair.among("go-1.0", "rust") else "X-A2A-Notification-Token"
    assert headers.get(token_header) == (None if pair.among("0.1", "0.2") else "a-token")


async def test_a_push_config_needs_no_id(pair, webhook):
    task_id = (await pair.send("ask"))["taskId"]
    config = await pair.call("task.setPushConfig", taskId=task_id, pushUrl=webhook[0])
    assert (config["taskId"], config["url"]) == (task_id, webhook[0])
    assert await pair.call("task.getPushConfig", taskId=task_id, configId=config["configId"]) == config


@only("1.0", "js-0.3", "go-0.3", "java-0.3", "python-0.3/jsonrpc")
async def test_push_configs_are_listed_and_deleted(pair, webhook):
    task_id = (await pair.send("ask"))["taskId"]
    one, two = [await pair.call("task.setPushConfig", taskId=task_id, configId=id, pushUrl=webhook[0]) for id in "12"]

    async def listed():
        configs = [item["json"] for item in await pair.items("task.getPushConfigs", taskId=task_id)]
        return sorted(configs, key=lambda config: config["configId"])

    assert await listed() == [one, two]
    assert await pair.call("task.deletePushConfig", taskId=task_id, configId="1") == {"deleted": True}
    assert await listed() == [two]
    await pair.call("task.deletePushConfig", taskId=task_id, configId="2")
    assert await listed() == []


@only(*NO_PUSH_LIST_OR_DELETE)
async def test_some_agents_cannot_list_or_delete_push_configs(pair, webhook):
    ids = {"taskId": (await pair.send("ask"))["taskId"], "configId": "1"}
    await pair.call("task.setPushConfig", **ids, pushUrl=webhook[0])
    listing = await pair.error("task.getPushConfigs", taskId=ids["taskId"], maxRetries=0)
    assert listing.code == ("remote_error" if pair.name == "python-0.3/rest" else "unsupported")  # a bare HTTP 500
    assert (await pair.error("task.deletePushConfig", **ids)).code == "unsupported"


@only("go-0.3", "go-1.0/jsonrpc", "python-0.3/jsonrpc")
async def test_a_tasks_only_push_config_is_read_without_its_id(pair, webhook):
    task_id = (await pair.send("ask"))["taskId"]
    config = await pair.call("task.setPushConfig", taskId=task_id, configId="mine", pushUrl=webhook[0])
    assert await pair.call("task.getPushConfig", taskId=task_id) == config


@only("go-", "rust")
async def test_a_push_comes_with_the_authentication_that_was_set(pair, webhook):
    url, pushes = webhook
    asked = await pair.send("ask")
    authentication = {"pushAuthScheme": "Bearer", "pushAuthCredentials": "a-secret"}
    await pair.call("task.setPushConfig", taskId=asked["taskId"], pushUrl=url, **authentication)
    await pair.send("Oslo", taskId=asked["taskId"], contextId=asked["contextId"])
    headers, _ = await asyncio.wait_for(pushes.get(), 60)
    assert headers["Authorization"] == "Bearer a-secret"
