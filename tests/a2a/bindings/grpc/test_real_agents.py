"""The binding against the official Python SDKs' gRPC servers."""

import pytest

from connector.a2a.model import ArtifactUpdate, Part, PushConfig
from connector.a2a.wire import errors
from connector.a2a.wire.reading import read_event, read_push_configs
from connector.a2a.wire.writing import Request
from connector.net.blob import Blob
from connector.net.faults import Fault
from tests.a2a.bindings.grpc.calls import grpc_endpoint, message, results
from tests.support.agents import shared_agent, unique
from tests.support.relay import Relay

pytestmark = pytest.mark.slow


@pytest.fixture(params=["1.0", "0.3"])
def endpoint(request):
    return grpc_endpoint(shared_agent(f"python-{request.param}").endpoints["grpc"], request.param)


async def task_after(binding, endpoint, request, **keywords):
    (result,) = await results(binding, endpoint, request, **keywords)
    return read_event(result)


async def test_text_data_and_files_come_back_unchanged(binding, endpoint):
    data = {"count": 3, "ratio": 0.5, "nested": [None, True, {"data": "Grüße"}]}
    contents = [bytes(range(256)) * 2000, b"aGk="]
    files = [Part("bytes", Blob(content), "a.bin", "application/octet-stream") for content in contents]
    task = await task_after(binding, endpoint, message(endpoint, "hello", Part("data", data), *files))
    answer = task.artifacts["answer"]
    assert (task.status.state, answer.text, answer.data) == ("completed", "hello", [data])
    assert type(answer.data[0]["count"]) is int
    assert [(file.name, file.data) for file in answer.files] == [("a.bin", content) for content in contents]


async def test_a_file_that_the_agent_made_arrives_as_its_bytes(binding, endpoint):
    task = await task_after(binding, endpoint, message(endpoint, "file"))
    assert task.artifacts["answer"].files[0].data == bytes(range(256))


async def test_a_stream_gives_every_chunk_in_order(binding, endpoint):
    events = list(map(read_event, await results(binding, endpoint, message(endpoint, "stream 30 0", verb="stream"))))
    chunks = [event.content.text for event in events if isinstance(event, ArtifactUpdate)]
    assert chunks == [f"{index} " for index in range(30)]
    assert events[-1].status.state == "completed"


async def test_a_task_can_be_fetched_followed_and_canceled(binding, endpoint):
    task_id = (await task_after(binding, endpoint, message(endpoint, "work 1", blocking=False))).task_id
    events = map(read_event, await results(binding, endpoint, endpoint.dialect.task("subscribe", task_id)))
    # Not the final status: the 0.3 SDK often ends a subscription without it, for its own client too.
    assert [event.content.text for event in events if isinstance(event, ArtifactUpdate)] == ["done"]
    assert (await task_after(binding, endpoint, endpoint.dialect.task("get", task_id))).artifacts[
        "answer"
    ].text == "done"
    task_id = (await task_after(binding, endpoint, message(endpoint, "hang", blocking=False))).task_id
    assert (await task_after(binding, endpoint, endpoint.dialect.task("cancel", task_id))).status.state == "canceled"


async def test_protocol_errors_have_their_json_rpc_codes(binding, endpoint):
    finished = (await task_after(binding, endpoint, message(endpoint))).task_id
    expected = {("get", "nobody"): errors.TASK_NOT_FOUND, ("cancel", finished): errors.NOT_CANCELABLE}
    for (verb, task_id), code in expected.items():
        with pytest.raises(errors.AgentError) as caught:
            await results(binding, endpoint, endpoint.dialect.task(verb, task_id))
        assert (caught.value.rpc_code, caught.value.accepted) == (code, False)


@pytest.mark.parametrize("verb", ["send", "stream"])
async def test_the_other_version_is_refused_as_an_unknown_method(binding, endpoint, verb):
    other = grpc_endpoint(endpoint.url.authority, "0.3" if endpoint.version == "1.0" else "1.0")
    with pytest.raises(errors.AgentError) as caught:
        await results(binding, other, message(other, verb=verb))
    assert (caught.value.rpc_code, caught.value.accepted) == (errors.METHOD_NOT_FOUND, False)


async def test_extensions_and_the_tenant_reach_the_agent(binding, endpoint):
    endpoint = grpc_endpoint(endpoint.url.authority, endpoint.version, tenant="acme")
    task = await task_after(
        binding, endpoint, message(endpoint, "inspect"), extensions=["urn:test:one", "urn:test:two"]
    )
    seen = task.artifacts["answer"].data[0]
    assert seen["extensions"] == ["urn:test:one", "urn:test:two"]
    assert seen["tenant"] == ("acme" if endpoint.version == "1.0" else "")


async def test_the_extended_card(binding, endpoint):
    (card,) = await results(binding, endpoint, Request("card", {}))
    assert card["name"] == "Test agent, extended"


async def test_a_push_configuration_is_set_and_read_back(binding, endpoint):
    task_id = (await task_after(binding, endpoint, message(endpoint))).task_id
    config = PushConfig(task_id, "first", "http://127.0.0.1:9/hook")
    await results(binding, endpoint, endpoint.dialect.set_push(config))
    (result,) = await results(binding, endpoint, endpoint.dialect.push("get_push", config))
    assert read_push_configs(result, task_id) == [config]


async def test_tasks_are_listed_on_1_0(binding):
    endpoint = grpc_endpoint(shared_agent("python-1.0").endpoints["grpc"])
    task = await task_after(binding, endpoint, message(endpoint))
    (page,) = await results(binding, endpoint, endpoint.dialect.tasks(context_id=task.context_id, state="completed"))
    assert [one["id"] for one in page["tasks"]] == [task.task_id]


@pytest.mark.parametrize("verb", ["send", "stream"])
async def test_a_cut_reply_is_in_doubt_and_never_runs_twice(binding, endpoint, verb):
    agent, text = shared_agent(f"python-{endpoint.version}"), unique("stream 20 0")
    async with Relay(agent.endpoints["grpc"], text, cut_after=250) as relay:
        relayed = grpc_endpoint(relay.endpoint, endpoint.version)
        with pytest.raises(Fault) as caught:
            await results(binding, relayed, message(relayed, text, verb=verb))
    assert (caught.value.accepted, caught.value.transient) == (True, True)
    assert agent.runs(text) == 1


async def test_a_request_over_the_agents_limit_is_refused_for_good(binding, endpoint):
    with pytest.raises(Fault, match="too large for that server") as caught:
        await results(binding, endpoint, message(endpoint, "x" * 5_000_000))
    assert (caught.value.accepted, caught.value.transient) == (False, False)
