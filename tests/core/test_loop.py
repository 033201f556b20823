"""The item loop: lazy input, stored progress, cancelling and closing."""

import asyncio

import pytest

from connector import Connector, ConnectorError, SyncConnector
from connector.core.executor import Executor
from connector.core.jobs import Outcome
from connector.core.progress import Progress
from tests.core.test_executor import batch, echo, failure, outline
from tests.support.calling import until
from tests.support.fake_agent import HANG, Error
from tests.support.payloads import TASK_ID, says, task


@pytest.fixture
async def executor():
    executor = Executor()
    yield executor
    await executor.close()


class Noted(Progress):
    """Keeps claims in memory, and notes each step with the number of messages that the agent had by then."""

    def __init__(self, agent):
        self.agent, self.steps, self.claims = agent, [], {}

    async def load(self, index):
        return self.claims.get(index)

    async def claim(self, index, claim):
        self.steps.append(("claim", len(self.agent.messages)))

    async def record(self, index, claim):
        self.claims[index] = claim
        self.steps.append(("record", claim.task.task_id))

    async def finish(self, index, outcome):
        self.steps.append(("finish", outcome.sent))

    def release(self, index):
        self.steps.append(("release", index))


async def test_a_call_is_taken_only_when_a_worker_is_free(agent, executor):
    job = batch(agent.on("send", echo), *"abcdef", concurrency=2)
    calls, taken, ahead = await executor.open(job), [], []

    def lazily():
        for pair in enumerate(calls):
            taken.append(pair)
            yield pair

    async def deliver(_index, outcome):
        assert isinstance(outcome, Outcome)
        ahead.append(len(taken) - len(ahead))

    with executor.loop(job) as loop:
        await loop.run(lazily(), deliver)
    assert (len(ahead), max(ahead)) == (6, 2)


async def test_an_item_is_claimed_before_it_is_sent_and_resumed_from_its_record(agent, executor):
    job = batch(agent.on("send", task("working")).on("get", task("working")), "a", options={"pollInterval": 10})
    progress = Noted(agent)
    with executor.loop(job, progress) as loop:
        running = asyncio.create_task(loop.outcomes(await executor.open(job)))
        await until(lambda: progress.claims)
        loop.interrupt()
        [stopped] = await running
    assert (stopped.error.code, stopped.error.task_id) == ("outcome_unknown", TASK_ID)
    assert progress.steps == [("claim", 0), ("record", TASK_ID), ("finish", True), ("release", 0)]
    agent.on("get", task("completed", a="Hello"))
    with executor.loop(job, progress) as loop:
        [outcome] = await loop.outcomes(await executor.open(job))
    assert (outline(outcome.items), len(agent.messages)) == (["Hello"], 1)


@pytest.mark.parametrize(("reply", "state"), [(task("canceled"), "canceled"), (Error(-32002), "working")])
async def test_a_cancellation_reports_what_became_of_the_task(agent, executor, reply, state):
    agent.on("send", task("working")).on("get", task("working")).on("cancel", reply)
    job, progress = batch(agent, "a", "never", concurrency=1), Noted(agent)
    with executor.loop(job, progress) as loop:
        running = asyncio.create_task(loop.outcomes(await executor.open(job)))
        await until(lambda: progress.claims)
        loop.cancel()
        first, second = await running
    assert (first.canceled, first.task.task_id, first.task.state, first.error.state) == (True, TASK_ID, state, state)
    assert (second.canceled, second.sent, len(agent.messages)) == (True, False, 1)


async def test_closing_ends_running_calls_with_their_ids_and_finished_items(agent):
    agent.on("send", says("first"), task("working")).on("get", task("working"))
    connector, job = Connector(), batch(agent, "a", "b", "never", options={"pollInterval": 10})
    running = asyncio.create_task(connector.execute("a2a", job.parameters, concurrency=1))
    await until(lambda: agent.count("get"))
    await connector.close()
    assert running.done()
    error = await failure(running)
    assert (error.code, error.task_id, outline(error.items)) == ("outcome_unknown", TASK_ID, ["first"])
    assert "connector was stopped" in error.message
    assert (len(agent.messages), agent.count("cancel")) == (2, 0)


async def test_closing_ends_a_workflow_that_would_go_on_after_an_error(agent):
    def node(name):
        parameters = {"agentUrl": agent.url, "message": name}
        return {"name": name, "type": "CUSTOM.a2a", "parameters": parameters, "onError": "continueRegularOutput"}

    start = {"name": "Start", "type": "n8n-nodes-base.manualTrigger", "parameters": {}}
    links = {one: {"main": [[{"node": to, "type": "main", "index": 0}]]} for one, to in (("Start", "A"), ("A", "B"))}
    agent.on("send", HANG)
    connector = Connector()
    workflow = {"nodes": [start, node("A"), node("B")], "connections": links}
    running = asyncio.create_task(connector.run_workflow(workflow))
    await until(lambda: agent.messages or running.done())
    await connector.close()
    assert ((await failure(running)).code, len(agent.messages)) == ("outcome_unknown", 1)


async def test_closing_a_sync_connector_ends_the_calls_of_other_threads(agent):
    agent.on("send", HANG)
    connector = SyncConnector()
    running = asyncio.create_task(asyncio.to_thread(connector.send, agent.url, "hi"))
    await until(lambda: agent.messages)
    await asyncio.to_thread(connector.close)
    with pytest.raises(ConnectorError, match="connector was stopped"):
        await running
