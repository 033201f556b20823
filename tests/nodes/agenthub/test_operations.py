import asyncio
import sys
from dataclasses import replace

import pytest

from connector.core.executor import Executor
from connector.limits import Limits
from connector.nodes.agenthub.broker import broker_url
from tests.a2a.bindings.grpc.calls import aborting, serving
from tests.nodes.agenthub.hub import Hub, error_of, until
from tests.support.broker import pb


async def listening(hub, broker, **parameters):
    """A running `event.subscribe`, once the broker has begun it."""
    call = asyncio.create_task(hub.all("event.subscribe", agentId="desk", **parameters))
    await until(lambda: any(agent_id == "desk" for agent_id, _ in broker.subscribers))
    return call


async def test_publish_sends_the_content_and_the_routing(hub, broker):
    routing = {"fromAgentId": "me", "toAgentId": "you", "eventType": "order.placed", "priority": "critical"}
    content = {"message": "hi", "metadata": {"shop": "north"}, "taskType": "order", "role": "assistant"}
    receipt = await hub.one("message.publish", **routing, **content)
    (request,) = broker.published
    message = request.message
    assert request.routing == pb.Routing(
        from_agent_id="me", to_agent_id="you", event_type="order.placed", priority="CRITICAL"
    )
    assert {name: value.string_value for name, value in message.metadata.fields.items()} == {
        "shop": "north",
        "task_type": "order",
        "role": "assistant",
    }
    assert (message.role, message.content[0].text, broker.tasks) == (2, "hi", {})
    assert receipt.pop("eventId").startswith("evt_")
    assert receipt == {"messageId": message.message_id, "contextId": message.context_id, "taskId": None}


@pytest.mark.parametrize(
    ("operation", "parameters", "path"),
    [
        ("message.publish", {}, "message"),
        ("message.send", {"message": " \n", "data": {}}, "message"),
        ("message.publish", {"data": []}, "message"),
        ("message.send", {"message": "hi", "brokerUrl": "hub:port"}, "brokerUrl"),
        ("message.send", {"message": "hi", "brokerUrl": "ftp://127.0.0.1:1"}, "brokerUrl"),
        ("message.send", {"message": "hi", "brokerUrl": "127.0.0.1:1/agents"}, "brokerUrl"),
        ("message.publish", {"data": {"id": 2**53 + 1}}, ""),
        ("task.addArtifact", {"taskId": "t"}, "message"),
        ("task.addArtifact", {"taskId": "t", "message": "more", "append": True}, "artifactId"),
    ],
)
async def test_a_wrong_request_never_reaches_the_broker(hub, broker, operation, parameters, path):
    error = await error_of(hub.one(operation, **parameters))
    assert (error.code, error.details[0]["path"], broker.calls) == ("invalid_parameters", path, {})


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("hub:9000", ("http", "hub", 9000)),
        ("hub", ("http", "hub", 50051)),
        ("hub:80", ("http", "hub", 80)),
        ("GRPC://[::1]:9000/", ("http", "::1", 9000)),
        ("grpcs://hub:9000", ("https", "hub", 9000)),
        ("https://hub", ("https", "hub", 443)),
    ],
)
def test_a_brokers_address_as_people_type_it(typed, meant):
    url = broker_url(typed)
    assert (url.scheme, url.host, url.port) == meant


async def test_a_refusal_inside_an_ok_reply_is_an_error(hub, broker):
    broker.refusal = "no room"
    error = await error_of(hub.one("message.publish", message="hi"))
    assert (error.code, broker.calls["PublishMessage"]) == ("remote_error", 1)
    assert "no room" in error.message


async def test_a_publication_whose_receipt_is_lost_is_not_repeated(hub, broker):
    broker.lost_receipts = {"hi": True}
    assert (await error_of(hub.one("message.publish", message="hi"))).code == "outcome_unknown"
    assert len(broker.published) == 1


@pytest.mark.parametrize(
    ("operation", "more"), [("message.send", {"message": "a"}), ("event.subscribe", {"agentId": "a"})]
)
async def test_a_grpc_server_that_is_no_broker(hub, operation, more):
    async with serving(aborting("UNIMPLEMENTED")) as server:
        error = await error_of(hub.all(operation, brokerUrl=f"127.0.0.1:{server.port}", **more))
    assert "needs the a2a node" in error.hint


async def test_the_missing_extra_is_named(hub, monkeypatch):
    monkeypatch.setitem(sys.modules, "connector.nodes.agenthub.operations", None)
    assert "`grpc` extra" in (await error_of(hub.all("task.getMany"))).message


async def test_a_worker_builds_a_task_that_get_reads(hub):
    await hub.one("message.publish", message="go", taskId="t")
    for text, append in (("one ", False), ("two", True)):
        await hub.one("task.addArtifact", taskId="t", artifactId="a", message=text, append=append)
    await hub.one("task.addArtifact", taskId="t", data={"n": 3})
    assert list(await hub.one("task.updateStatus", taskId="t", state="input-required", message="More?")) == ["eventId"]
    task = await hub.one("task.get", taskId="t")
    assert (task["text"], task["data"], task["question"]) == ("one two", [{"n": 3}], "More?")
    assert task["timestamp"].endswith("Z")


async def test_an_unknown_task(hub):
    error = await error_of(hub.one("task.get", taskId="nobody"))
    assert (error.code, error.task_id) == ("remote_error", "nobody")
    assert "restarts" in error.hint


async def test_cancel_can_be_repeated_but_leaves_a_completed_task_alone(hub):
    await hub.one("message.publish", message="go", taskId="open")
    assert [(await hub.one("task.cancel", taskId="open"))["state"] for _ in range(2)] == ["canceled"] * 2
    error = await error_of(hub.one("task.cancel", taskId=(await hub.send("echo"))["taskId"]))
    assert (error.code, error.state) == ("remote_error", "completed")


async def test_tasks_are_filtered_and_the_latest_come_first(hub):
    for task_id, session in ("a1", "b2", "c1", "d1"):
        await hub.one("message.publish", message="go", taskId=task_id, sessionId=session)
    await hub.one("task.updateStatus", taskId="c", state="canceled")

    async def listed(**parameters):
        return "".join(task["taskId"] for task in await hub.all("task.getMany", **parameters))

    assert await listed(returnAll=True) == "cdba"
    assert await listed(limit=2) == "cd"
    assert await listed(sessionId="1", state="submitted") == "da"
    assert await listed(state="canceled") == "c"


async def test_every_kind_of_event_is_an_item_with_the_same_keys(hub, broker):
    call = await listening(hub, broker, limit=5)
    await hub.one("message.publish", message="private", toAgentId="another")
    await hub.send("echo", "go", taskId="t", fromAgentId="desk", priority="high")  # its probes go to "desk" too
    card = {"name": "echo", "skills": [{"id": "e", "name": "Echo"}]}
    broker.route({"event_type": "agent.registered"}, agent_card={"agent_id": "echo", "agent_card": card})
    events = {event["event"]: event for event in await call}
    assert len({tuple(event) for event in events.values()}) == 1
    request = {"text": "go", "taskId": "t", "taskType": "echo", "role": "user", "priority": "high"}
    assert events["message"].items() >= request.items()
    assert events["task"].items() >= (request | {"state": "submitted", "fromAgentId": "desk"}).items()
    assert (events["status"]["state"], events["artifact"]["text"]) == ("completed", "go")
    assert (events["registration"]["fromAgentId"], events["registration"]["data"]) == ("echo", [card])


async def test_the_timeout_ends_a_subscription_with_what_it_has(hub, broker):
    call = await listening(hub, broker, timeout=2500)
    await hub.one("message.publish", message="only this")
    assert [event["text"] for event in await call] == ["only this"]
    await until(lambda: not broker.subscribers)


async def test_a_subscriber_who_leaves_is_gone(hub, broker):
    call = await listening(hub, broker)
    call.cancel()
    await until(lambda: not broker.subscribers)
    assert call.cancelled()


async def test_a_subscription_outlasts_a_restart(hub, broker):
    call = await listening(hub, broker, limit=1, maxRetries=10)
    await broker.restart()
    await until(lambda: broker.subscribers)
    await hub.one("message.publish", message="again")
    assert [event["text"] for event in await call] == ["again"]


@pytest.mark.parametrize(("kind", "fits"), [("status", True), ("message", False)])
async def test_only_the_events_that_are_given_count_towards_the_size_limit(broker, kind, fits):
    hub = Hub(Executor(limits=Limits(max_megabytes=0.01)), broker.address)
    call = await listening(hub, broker, events=[kind], limit=1 if fits else 20)
    for _ in range(20):
        await hub.one("message.publish", message="x" * 2000)
    await hub.one("task.updateStatus", taskId="t")
    if fits:
        assert [event["state"] for event in await call] == ["completed"]
    else:
        assert (await error_of(call)).code == "too_large"
    await hub.executor.close()


async def test_a_credential_is_refused_rather_than_dropped(hub, broker):
    job = replace(hub.job("task.getMany"), credential={"type": "bearer", "token": "secret"})
    error = await error_of(hub.executor.run(job))
    assert (error.code, broker.calls) == ("invalid_parameters", {})
