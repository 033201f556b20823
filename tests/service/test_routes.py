"""`execute`, descriptions, workflows and doctor."""

import base64
import json

import pytest
from jsonschema import Draft202012Validator

from tests.support.service import EXECUTE


def texts(items):
    return [item["json"].get("text") or item["json"]["error"]["code"] for item in items]


async def test_items_come_back_in_input_order(service, agent):
    _, reply = await service.post(EXECUTE, {"parameters": [agent.call(str(number)) for number in range(20)]})
    assert texts(reply["items"]) == [f"echo: {number}" for number in range(20)]
    assert [item["pairedItem"] for item in reply["items"]] == [{"item": number} for number in range(20)]


async def test_binaries_are_base64_both_ways(service, agent):
    binary = {"data": base64.b64encode(b"\x00\xff").decode(), "mimeType": "image/png", "fileName": "a.png"}
    body = {"parameters": agent.call(includeFiles=True), "items": [{"json": {}, "binary": {"photo": binary}}]}
    _, reply = await service.post(EXECUTE, body)
    assert reply["items"][0]["binary"] == {"data": binary}


@pytest.mark.parametrize(("asked", "sent"), [({}, "={{ $json.city }}"), ({"expressions": True}, "Paris")])
async def test_expressions_are_evaluated_only_on_request(service, agent, asked, sent):
    await service.post(EXECUTE, {"parameters": agent.call("={{ $json.city }}"), "items": [{"city": "Paris"}], **asked})
    assert agent.texts == [sent]


async def test_a_failure_also_gives_the_finished_items(service, agent):
    body = {"parameters": [agent.call(text) for text in ("one", "fail", "three")], "concurrency": 1}
    status, reply = await service.post(EXECUTE, body)
    assert (status, reply["error"]["code"], texts(reply["items"])) == (424, "task_failed", ["echo: one"])


async def test_the_whole_body_may_be_text(service, agent):
    parameters = json.dumps([agent.call("fail"), agent.call("two")])
    body = {"parameters": parameters, "items": "[{}, {}]", "continueOnFail": "true", "concurrency": "2"}
    status, reply = await service.post(EXECUTE, body | {"credential": "", "expressions": None})
    assert (status, texts(reply["items"])) == (200, ["task_failed", "echo: two"])


async def test_saved_parameters_may_hold_unknown_names(service, agent):
    refused, _ = await service.post(EXECUTE, {"parameters": agent.call(toolDescription="x")})
    taken, _ = await service.post(EXECUTE, {"parameters": agent.call(toolDescription="x"), "saved": True})
    assert (refused, taken) == (400, 200)


async def test_every_problem_of_the_body_is_reported_at_once(service):
    _, reply = await service.post(EXECUTE, {"items": "[", "concurrency": 0, "continueOnFailure": True})
    problems = {one["path"]: one["message"] for one in reply["error"]["details"]}
    assert problems.keys() == {"parameters", "items", "concurrency", "continueOnFailure"}
    assert "did you mean continueOnFail?" in problems["continueOnFailure"]


async def test_descriptions_and_their_schemas_are_served(service):
    _, nodes = await service.get("/v1/nodes")
    assert [node["name"] for node in nodes] == ["a2a", "agentHub"]
    assert await service.get("/v1/nodes/a2a") == (200, nodes[0])
    validator = Draft202012Validator((await service.get("/v1/nodes/a2a/schema"))[1])
    assert validator.is_valid({"agentUrl": "http://localhost", "message": "hi"})
    assert not validator.is_valid({"message": "hi"})


def workflow_of(agent):
    start = {"name": "Start", "type": "n8n-nodes-base.manualTrigger", "typeVersion": 1, "parameters": {}}
    parameters = agent.call("={{ $json.city }}", includeFiles=True)
    ask = {"name": "Ask", "type": "n8n-nodes-a2a-connector.a2a", "typeVersion": 1, "parameters": parameters}
    return {"nodes": [start, ask], "connections": {"Start": {"main": [[{"node": "Ask", "type": "main", "index": 0}]]}}}


ITEMS = [{"json": {"city": "Paris"}, "binary": {"data": {"data": "AP8=", "mimeType": "image/png"}}}]


async def test_a_workflow_runs(service, agent):
    _, reply = await service.post("/v1/workflows/run", {"workflow": workflow_of(agent), "items": ITEMS})
    assert texts(reply["items"]) == texts(reply["nodes"]["Ask"]) == ["echo: Paris"]
    assert reply["items"][0]["binary"]["data"]["data"] == reply["nodes"]["Start"][0]["binary"]["data"]["data"] == "AP8="


async def test_a_workflow_runs_once_for_its_key(service, agent):
    body, key = {"workflow": workflow_of(agent), "items": ITEMS}, {"Idempotency-Key": "run-1"}
    first, again = [await service.post("/v1/workflows/run", body, headers=key) for _ in range(2)]
    other, _ = await service.post("/v1/workflows/run", body | {"items": []}, headers=key)
    assert (first, other, agent.texts) == (again, 409, ["Paris"])


async def test_a_workflow_is_never_read_from_this_machine(service, agent, tmp_path):
    (path := tmp_path / "workflow.json").write_text(json.dumps(workflow_of(agent)))
    (stored := tmp_path / "credentials.json").write_text("{}")
    for body in (
        {"workflow": json.dumps(str(path))},
        {"workflow": workflow_of(agent), "credentials": json.dumps(str(stored))},
    ):
        status, _ = await service.post("/v1/workflows/run", body | {"items": ITEMS})
        assert (status, agent.messages) == (400, [])


async def test_doctor_sends_no_message(service, agent):
    status, findings = await service.post("/v1/doctor", {"agentUrl": agent.url})
    assert (status, findings["claims"]["name"], findings["use"]["protocolVersion"]) == (200, "Echo", "1.0")
    assert agent.messages == []
