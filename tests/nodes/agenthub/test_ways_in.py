"""The node over HTTP, in the background, from threads and in a workflow."""

import asyncio
from itertools import pairwise

import pytest

from connector import Connector, SyncConnector
from tests.nodes.agenthub.hub import until
from tests.support.service import running_service


async def test_the_flat_route_takes_a_form(broker):
    form = {"brokerUrl": broker.address, "taskType": "chat", "message": "hello", "createTask": "false"}
    async with running_service() as service:
        status, answer = await service.request("POST", "/v1/nodes/agentHub/message/send", data=form)
    assert (status, answer["text"]) == (200, "Re: hello")


@pytest.mark.slow
async def test_background_executions_send_and_listen(broker):
    async def started(**parameters):
        body = {"node": "agentHub", "parameters": parameters | {"brokerUrl": broker.address}}
        return (await service.post("/v1/executions", body))[1]["id"]

    async with running_service() as service:
        listener = await started(resource="event", agentId="desk", events=["artifact"], limit=1)
        await until(lambda: broker.subscribers)
        for execution_id in (await started(taskType="echo", message="hello"), listener):
            _, execution = await service.get(f"/v1/executions/{execution_id}?wait=60")
            assert [item["json"]["text"] for item in execution["items"]] == ["hello"]


async def test_connectors_in_several_threads_work_side_by_side(broker, caplog):
    def ask(name):
        given = [{"brokerUrl": broker.address, "taskType": "echo", "message": f"{name} {n}"} for n in range(10)]
        with SyncConnector() as connector:
            return [item["json"]["text"] for item in connector.execute("agentHub", given, [{}] * len(given))]

    for _ in range(3):  # gRPC must have nothing left to report to the event loop of a closed connector
        answers = await asyncio.gather(*(asyncio.to_thread(ask, name) for name in "ab"))
        assert answers == [[f"{name} {n}" for n in range(10)] for name in "ab"]
    # The test's broker logs it when a subscriber leaves in the middle of a write.
    assert [one for one in caplog.records if "by servicer method" not in one.getMessage()] == []


async def test_a_workflow_serves_a_task_as_a_worker(hub, broker):
    task = {"resource": "task", "taskId": "={{ $('Wait').item.json.taskId }}"}
    steps = {
        "Wait": {"resource": "event", "operation": "subscribe", "agentId": "desk", "events": ["task"], "limit": 1},
        "Answer": task | {"operation": "addArtifact", "message": "=You said: {{ $json.text }}"},
        "Finish": task | {"operation": "updateStatus", "state": "completed"},
    }
    step = {"type": "n8n-nodes-a2a-connector.agentHub", "typeVersion": 1}
    nodes = [{"name": "Start", "type": "n8n-nodes-base.manualTrigger", "typeVersion": 1, "parameters": {}}]
    nodes += [step | {"name": name, "parameters": one | {"brokerUrl": broker.address}} for name, one in steps.items()]
    connections = {
        before: {"main": [[{"node": after, "type": "main", "index": 0}]]}
        for before, after in pairwise(["Start", *steps])
    }
    async with Connector() as connector:
        worker = asyncio.create_task(connector.run_workflow({"nodes": nodes, "connections": connections}))
        await until(lambda: broker.subscribers or worker.done())
        answer, _ = await asyncio.gather(hub.send(None, "hello", toAgentId="desk"), worker)
    assert (answer["text"], answer["state"]) == ("You said: hello", "completed")
