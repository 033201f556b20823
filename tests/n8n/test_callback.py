"""The example that hands a task over and sleeps in a Wait node."""

from asyncio import sleep, to_thread

import aiohttp
import pytest
from aiohttp import web

from tests.n8n.building import behind_a_webhook, example, link, named, node
from tests.n8n.stand_ins import Agent, serving
from tests.support.n8n import wait_for

pytestmark = pytest.mark.n8n


def handing_over(service, agent_url, message):
    workflow = example("long-task-with-callback", service)
    url, text = named(workflow, "Task")["parameters"]["assignments"]["assignments"]
    url["value"], text["value"] = agent_url, message
    return workflow


async def test_n8n_sleeps_until_the_answer_comes(n8n, service):
    agent = Agent()
    agent.may_answer.clear()
    async with serving(agent) as url:
        execution = await to_thread(n8n.start, handing_over(service, url, "hello"))
        await to_thread(wait_for, lambda: n8n.status(execution) == "waiting", "the Wait node")
        agent.may_answer.set()
        run = await to_thread(n8n.result, execution)

    assert run.items[0]["json"] == {"answer": "Done", "state": "completed"}
    assert len(agent.requests) == 1


@pytest.mark.parametrize(("published", "refusal"), [(True, "HTTP 409"), (False, "HTTP 500")])
async def test_a_callback_that_comes_before_the_wait_node_is_not_lost(n8n, service, agent, published, refusal):
    async def hold_until_refused(request):
        while True:
            async with aiohttp.request("GET", f"{service.url}/v1/executions{request.path}") as reply:
                callback = (await reply.json())["callback"]
            if callback["lastError"]:
                return web.json_response(callback)
            await sleep(0.05)

    async with serving(hold_until_refused) as url:
        workflow = handing_over(service, agent.url, "work 0.1")
        workflow["nodes"].append(node("Hold", "n8n-nodes-base.httpRequest", 4.2, {"url": f"={url}/{{{{ $json.id }}}}"}))
        workflow["connections"] |= {"Hand over": link("Hold"), "Hold": link("Wait")}
        execution = n8n.start_published(behind_a_webhook(workflow)) if published else n8n.start(workflow)
        run = await to_thread(n8n.result, execution)

    assert refusal in run.nodes["Hold"][0]["json"]["lastError"]
    assert run.items[0]["json"] == {"answer": "done", "state": "completed"}


def test_a_failed_task_stops_the_workflow_with_the_reason(n8n, service, agent):
    run = n8n.run(handing_over(service, agent.url, "fail"))

    assert run.last_node == "Failed"
    assert "The agent gave up." in run.error["message"]
