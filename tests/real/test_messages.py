"""Sending to every real pair. Each expectation is one literal for all of them, so they give the same items."""

import base64
from unittest.mock import ANY

import pytest

from tests.real.pairs import POLL_MS, counting, only, shown
from tests.support.agents import unique

TEXT = 'Grüße, 世界 🌍\n"quoted"\u2028data: not an event'
DATA = {"city": "Oslo", "days": [1, 2.5], "nested": {"ok": True, "none": None}}
BYTES = bytes(range(256))
BASE64 = base64.b64encode(BYTES).decode()


def answer(**changes):
    blank = {"text": "", "state": "completed", "data": [], "files": [], "question": None, "statusText": None}
    return blank | {"taskId": ANY, "contextId": ANY, "timestamp": ANY} | changes


def file_name(pair, name):
    """The JavaScript and Java SDKs for 0.3 have no file names on HTTP+JSON, in either direction."""
    return None if pair.among("js-0.3/rest", "java-0.3/rest") else name


def mime_type(pair, given):
    """The Java SDK for 0.3 drops a file's type from what it sends on HTTP+JSON."""
    return None if pair.name == "java-0.3/rest" else given


def data_for(pair):
    """The Java SDK for 0.3 refuses a null on HTTP+JSON."""
    return DATA | {"nested": {"ok": True}} if pair.name == "java-0.3/rest" else DATA


async def test_uses_the_version_of_the_card_and_the_binding_asked_for(pair):
    metadata = (await pair.send("hello", includeMetadata=True))["metadata"]
    assert (metadata["protocolVersion"], metadata["binding"]) == (pair.version, pair.binding)
    assert (metadata["attempts"], metadata["recoveries"]) == (ANY if pair.version < "0.3" else 1, 0)


@pytest.mark.parametrize("mode", ["auto", "blocking", "poll"])
async def test_text_and_data_come_back_in_each_wait_mode(pair, mode):
    text, data = unique(TEXT), data_for(pair)
    items = await pair.items("send", message=text, data=data, waitMode=mode, pollInterval=POLL_MS)
    assert items == [{"json": answer(text=text, data=[data]), "pairedItem": {"item": 0}}]
    assert items[0]["json"]["taskId"] and items[0]["json"]["contextId"]
    assert pair.agent.runs(text) == 1


async def test_data_that_is_not_an_object(pair):
    echoed = await pair.send("", data=["a", "b"])
    expected = ["a", "b"] if pair.version == "1.0" else {"value": ["a", "b"]}
    assert echoed == answer(data=[{} if pair.name == "go-1.0/grpc" else expected])  # that server keeps only objects


async def test_a_file_reaches_the_agent(pair):
    files = [{"data": BASE64, "fileName": "in.bin", "mimeType": "image/png"}]
    [seen] = (await pair.send("inspect", files=files))["data"]
    file = seen["parts"][1]
    assert (file["raw"], file["mediaType"], file.get("filename")) == (BASE64, "image/png", file_name(pair, "in.bin"))


@pytest.mark.parametrize("mode", ["auto", "blocking"])
async def test_a_file_comes_back_as_a_binary(pair, mode):
    [item] = await pair.items("send", message="file", waitMode=mode)
    described = {"fileName": file_name(pair, "bytes.bin"), "mimeType": mime_type(pair, "application/octet-stream")}
    assert item["json"] == answer(files=[described | {"size": 256, "binaryPropertyName": "data"}])
    assert item["binary"] == {"data": described | {"data": BYTES, "mimeType": "application/octet-stream"}}


async def test_a_file_that_holds_base64_is_left_as_it_is(pair):
    [item] = await pair.items("send", files=[{"data": base64.b64encode(b"dGVzdA==").decode()}])
    assert item["binary"]["data"]["data"] == b"dGVzdA=="


async def test_an_items_binary_and_a_link_are_echoed(pair):
    link = f"{pair.agent.url}/never-fetched.pdf"
    given = {"json": {}, "binary": {"scan": {"data": BYTES * 100, "fileName": "scan.png", "mimeType": "image/png"}}}
    files = [{"binaryPropertyName": "scan"}, {"url": link, "fileName": "far.pdf", "mimeType": "application/pdf"}]
    [item] = await pair.items("send", [given], files=files)
    assert item["binary"]["data"]["data"] == BYTES * 100
    png, pdf = mime_type(pair, "image/png"), mime_type(pair, "application/pdf")
    assert item["json"]["files"] == [
        {"fileName": file_name(pair, "scan.png"), "mimeType": png, "size": 25600, "binaryPropertyName": "data"},
        {"fileName": file_name(pair, "far.pdf"), "mimeType": pdf, "size": None, "url": link},
    ]


@only("python")
async def test_a_message_of_two_megabytes(pair):
    text = "word " * 400_000
    assert (await pair.send(text))["text"] == text


@only("js-")
async def test_express_refuses_a_message_over_100_kilobytes(pair):
    error = await pair.error("send", message="word " * 30_000)
    assert (error.code, error.details) == ("remote_error", {"status": 413})
    assert "too large" in error.hint


async def test_a_stream_gives_each_chunk(pair):
    text, whole = counting(5)
    items = await pair.items("sendSubscribe", message=text, streamProcessing="all")
    events = [item["json"] for item in items]
    assert [event["delta"] for event in events if event["event"] == "artifact"] == ["0 ", "1 ", "2 ", "3 ", "4 "]
    assert shown(events) == whole
    assert [event["final"] for event in events] == [False] * (len(events) - 1) + [True]
    assert events[-1]["state"] == "completed"
    assert pair.agent.runs(text) == 1


async def test_a_stream_is_collected(pair):
    text, whole = counting(5)
    assert await pair.call("sendSubscribe", message=text, streamProcessing="final") == answer(text=whole)
    collected = await pair.call("sendSubscribe", message=text)
    assert shown(collected.pop("events")) == whole
    assert collected == answer(text=whole)


async def test_events_arrive_while_the_task_runs(pair):
    text, _ = counting(10_000, pause=0.05)
    async with pair.stream(text) as events:
        first = await anext(event async for event in events if event.delta)
        assert first.delta == "0 "
        assert (await pair.call("task.cancel", taskId=first.task_id))["state"] == "canceled"


async def test_a_blocking_send_joins_the_chunks(pair):
    text, whole = counting(5)
    assert await pair.send(text, waitMode="blocking") == answer(text=whole)


@pytest.mark.parametrize("mode", ["auto", "blocking", "poll"])
async def test_a_question_and_its_answer(pair, mode):
    options = {"waitMode": mode, "pollInterval": POLL_MS}
    asked = await pair.send("ask", **options)
    assert asked == answer(state="input-required", text="Which city?", question="Which city?", statusText="Which city?")

    ids, city = {"taskId": asked["taskId"], "contextId": asked["contextId"]}, unique("Oslo")
    assert await pair.send(city, **ids, **options) == answer(text=f"Sunny in {city}", **ids)
    assert pair.agent.runs(city) == 1


async def test_a_session_is_kept_across_tasks(pair):
    first = await pair.send("one")
    second = await pair.send("two", sessionId=first["contextId"])
    assert second == answer(text="two", contextId=first["contextId"])
    assert second["taskId"] != first["taskId"]


@only("0.1")
async def test_on_0_1_a_message_reopens_a_finished_task(pair):
    done = await pair.send("one")
    ids = {"taskId": done["taskId"], "contextId": done["contextId"]}
    assert await pair.send("Oslo", **ids) == answer(text="Sunny in Oslo", **ids)


@only("1.0", "0.3", "0.2")
async def test_a_message_to_a_finished_task_is_refused(pair):
    done, text = await pair.send("one"), unique("two")
    error = await pair.error("send", message=text, taskId=done["taskId"], contextId=done["contextId"])
    assert error.code == "remote_error"
    assert "taskId" in error.hint and "contextId" in error.hint
    assert pair.agent.runs(text) == 0


@pytest.mark.parametrize("mode", ["auto", "blocking"])
async def test_a_bare_message_is_a_completed_answer(pair, mode):
    # 0.1 has no bare messages: there the words come in the last status.
    expected = {"statusText": "message for you"} if pair.version == "0.1" else {"taskId": None}
    assert await pair.send("message for you", waitMode=mode) == answer(text="message for you", **expected)


async def test_a_failure_is_an_error_or_an_item(pair):
    error = await pair.error("send", message="fail")
    assert (error.code, error.state, error.retryable) == ("task_failed", "failed", False)
    assert "The agent gave up." in error.message and error.task_id
    item = await pair.send("fail", failOnTaskFailure=False)
    assert item == answer(state="failed", text="The agent gave up.", statusText="The agent gave up.")


@only("rust-1.0/rest")
async def test_an_error_in_a_stream_needs_no_envelope(pair):
    error = await pair.error("sendSubscribe", message="raise UnsupportedOperation")
    assert "The agent raised this." in error.message


async def test_the_other_response_formats(pair):
    assert await pair.send("hi", responseFormat="message") == {"text": "hi", "data": [], "files": []}
    status = await pair.send("ask", responseFormat="status")
    assert status == {"state": "input-required", "message": "Which city?"} | dict.fromkeys(
        ["taskId", "contextId", "timestamp"], ANY
    )
    result = (await pair.send("hi", responseFormat="full"))["result"]
    assert result.get("task", result)["artifacts"][0]["parts"][0]["text"] == "hi"


async def test_a_custom_message_is_translated_to_the_agents_version(pair):
    for parts in ([{"type": "text", "text": "hi"}], [{"kind": "text", "text": "hi"}], [{"text": "hi"}]):
        assert await pair.call("send", customJsonMessage={"role": "user", "parts": parts}) == answer(text="hi")


async def test_the_python_api(pair, tmp_path):
    (tmp_path / "scan.png").write_bytes(BYTES)
    got = await pair.connector.send(
        pair.agent.url, "hi", data=data_for(pair), files=[tmp_path / "scan.png"], binding=pair.binding
    )
    assert (got.text, got.state, got.data, got.question) == ("hi", "completed", [data_for(pair)], None)
    assert [file.data for file in got.files] == [BYTES]

    text, whole = counting(3)
    async with pair.stream(text) as events:
        assert "".join([event.delta async for event in events]) == whole
    assert events.answer.text == whole


async def test_extensions_reach_the_agent(pair):
    extensions = ["urn:test:one", "urn:test:two"]
    [seen] = (await pair.send("inspect", extensions=extensions))["data"]
    if pair.among("go-"):  # the Go SDK does not split the header at its commas
        extensions = [",".join(extensions)]
    assert seen["extensions"] == (extensions if pair.version >= "0.3" else [])


@only("python-1.0", "js-1.0", "go-1.0", "rust-1.0/jsonrpc", "rust-1.0/grpc")
@pytest.mark.parametrize("named_by", ["option", "card"])
async def test_the_tenant_goes_with_every_request(pair, named_by):
    tenant = {"tenant": "acme"} if named_by == "option" else {"agentUrl": f"{pair.agent.url}/acme"}
    for mode in ("auto", "blocking"):
        sent = await pair.send("inspect", waitMode=mode, **tenant)
        assert sent["data"][0]["tenant"] == "acme"
    assert (await pair.call("task.get", taskId=sent["taskId"], **tenant))["data"] == sent["data"]
    assert (await pair.call("task.getMany", sessionId=sent["contextId"], **tenant))["taskId"] == sent["taskId"]
    running = await pair.send("hang", waitMode="none", **tenant)
    assert (await pair.call("task.cancel", taskId=running["taskId"], **tenant))["state"] == "canceled"


@only("rust-1.0/rest")
async def test_the_rust_sdk_has_no_paths_for_tenants(pair):
    error = await pair.error("send", message="inspect", tenant="acme")
    assert error.code == "remote_error" and "404" in error.message


@only("0.3", "0.2", "0.1")
async def test_before_1_0_there_are_no_tenants(pair):
    assert (await pair.send("inspect", tenant="acme"))["data"][0]["tenant"] == ""
