"""The item loop, and idempotency keys."""

import asyncio

import pytest

from connector import ConnectorError
from connector.core.executor import Executor
from connector.core.jobs import Job
from connector.limits import Limits
from tests.support.calling import until
from tests.support.fake_agent import HANG, HANG_UP, Error, Http
from tests.support.payloads import says, task


def text_of(params):
    return params["message"]["parts"][0]["text"]


def echo(params):
    return {"busy": Http(503), "fail": Error(-32603), "lose": HANG_UP}.get(text_of(params)) or says(text_of(params))


def batch(agent, *texts, options=(), **fields):
    parameters = [{"agentUrl": agent.url, "message": text, "maxRetries": 0, **dict(options)} for text in texts]
    return Job("a2a", parameters, [{"json": {}} for _ in texts], **fields)


def outline(items):
    return [item["json"].get("text") or item["json"]["error"]["code"] for item in items]


@pytest.fixture
async def executor():
    executor = Executor(limits=Limits(max_items=30, max_calls=10))
    yield executor
    await executor.close()


async def failure(running):
    with pytest.raises(ConnectorError) as raised:
        await running
    return raised.value


async def test_eight_run_at_once_and_the_order_is_kept(agent, executor):
    gates = []

    async def held(params):
        gates.append(gate := asyncio.Event())
        await gate.wait()
        return echo(params)

    texts = list("abcdefghi")
    running = asyncio.create_task(executor.run(batch(agent.on("send", held), *texts)))
    await until(lambda: len(gates) == 8)
    assert executor.in_flight == 8
    for index in (7, 8, 6, 5, 4, 3, 2, 1, 0):
        await until(lambda index=index: len(gates) > index)
        gates[index].set()
    items = await running
    assert (outline(items), [item["pairedItem"]["item"] for item in items]) == (texts, list(range(9)))


async def test_continue_on_fail(agent, executor):
    items = await executor.run(batch(agent.on("send", echo), "a", "fail", "", "b", continue_on_fail=True))
    assert outline(items) == ["a", "remote_error", "invalid_parameters", "b"]


async def test_a_failure_stops_the_batch_and_keeps_what_was_finished(agent, executor):
    error = await failure(executor.run(batch(agent.on("send", echo), "a", "busy", "b", concurrency=1)))
    assert (error.code, outline(error.items), len(agent.messages)) == ("unreachable", ["a"], 2)
    assert error.message.startswith("Item 1: ")
    assert not error.retryable  # repeating the batch would send "a" again


async def test_one_wrong_item_stops_the_batch_before_anything_is_sent(agent, executor):
    assert (await failure(executor.run(batch(agent, "a", "")))).code == "invalid_parameters"
    assert agent.seen == []


async def test_limits_on_items_and_calls(agent, executor):
    assert (await failure(executor.run(batch(agent, *"x" * 31)))).code == "too_large"
    held = asyncio.create_task(executor.run(batch(agent.on("send", HANG), *"x" * 10, concurrency=10)))
    await until(lambda: len(agent.messages) == 10)
    error = await failure(executor.run(batch(agent, "one more")))
    assert (error.code, error.retryable) == ("overloaded", True)
    held.cancel()
    await asyncio.wait([held])
    assert executor.in_flight == 0


async def test_a_repeat_runs_only_what_was_not_accepted(agent, executor):
    job = batch(agent.on("send", echo), "a", "busy", "fail", "lose", key="k", continue_on_fail=True)
    assert outline(await executor.run(job)) == ["a", "unreachable", "remote_error", "outcome_unknown"]
    agent.on("send", says("now"))
    assert outline(await executor.run(job)) == ["a", "now", "remote_error", "outcome_unknown"]
    assert len(agent.messages) == 5


async def test_a_keyed_call_outlives_its_caller_and_a_repeat_joins_it(agent, executor):
    agent.on("send", task("working")).on("get", task("working"))
    job = batch(agent, "a", options={"pollInterval": 10}, key="k")
    first = asyncio.create_task(executor.run(job))
    await until(lambda: agent.count("get"))
    first.cancel()
    repeats = asyncio.gather(executor.run(job), executor.run(job))
    agent.on("get", task("completed", a="Hello"))
    assert ([outline(items) for items in await repeats], len(agent.messages)) == ([["Hello"]] * 2, 1)


@pytest.mark.parametrize("version", ["0.3", "1.0"])
async def test_after_a_timeout_a_repeat_waits_for_the_same_task(start, executor, version):
    """The 1.0 agent never answers the send, so its task must be found."""
    agent = (await start(version)).on("send", says("warm"), HANG if version == "1.0" else task("working"))
    agent.on("get", task("working")).on("list", lambda params: {"tasks": [task("working") | params]})
    await executor.run(batch(agent, "warm up"))
    job = batch(agent, "a", options={"timeout": 1500}, key="k")
    assert (await failure(executor.run(job))).code == "timeout"
    agent.on("get", task("completed", a="Hello"))
    assert (outline(await executor.run(job)), len(agent.messages)) == (["Hello"], 2)


async def test_the_same_key_with_another_request_is_a_conflict(agent, executor):
    await executor.run(batch(agent.on("send", echo), "a", key="k"))
    assert (await failure(executor.run(batch(agent, "b", key="k")))).code == "conflict"


def holding_itself():
    value = []
    value += [value, value]
    return value


@pytest.mark.parametrize(
    ("data", "code"), [("[" * 201 + "]" * 201, "too_large"), (holding_itself(), "invalid_parameters")]
)
async def test_a_parameter_that_is_too_deep_is_refused_however_it_came(agent, executor, data, code):
    error = await failure(executor.run(Job("a2a", {"agentUrl": agent.url, "data": data})))
    assert (error.code, agent.seen) == (code, [])
