"""Where the answer is taken from, and its shapes."""

import asyncio

import pytest

from tests.support.fake_agent import Stream
from tests.support.payloads import CONTEXT_ID, TASK_ID, piece, printed, says, task, update

EVENTS = [task("working"), piece("Hel"), piece("lo"), update("completed", "Finished", at="10:00")]
IDS = {"taskId": TASK_ID, "contextId": CONTEXT_ID}
ANSWERS = {
    "auto": IDS
    | {"text": "Hello", "state": "completed", "data": [], "files": []}
    | {"question": None, "statusText": "Finished", "timestamp": "10:00"},
    "message": {"text": "Hello", "data": [], "files": []},
    "status": IDS | {"state": "completed", "timestamp": "10:00", "message": "Finished"},
    "full": {"jsonrpc": "2.0", "id": "1", "result": EVENTS[-1]},
}
SECOND_EVENTS = {
    "auto": ANSWERS["auto"]
    | {"text": "Hel", "state": None, "statusText": None, "timestamp": None}
    | {"event": "artifact", "delta": "Hel", "reset": False, "artifactId": "a", "final": False},
    "message": {"text": "Hel", "data": [], "files": [], "event": "artifact", "final": False},
    "status": IDS | {"state": None, "timestamp": None, "message": None, "event": "artifact", "final": False},
    "full": {"jsonrpc": "2.0", "id": "1", "result": EVENTS[1]},
}
FILE = {"kind": "file", "file": {"name": "a.txt", "mimeType": "text/plain", "bytes": "aGk="}}


@pytest.mark.parametrize("shape", ANSWERS)
async def test_each_format_in_each_stream_mode(agent, call, shape):
    agent.on("stream", Stream(*EVENTS))
    final = await call(agent, "sendSubscribe", responseFormat=shape, streamProcessing="final")
    collected = await call(agent, "sendSubscribe", responseFormat=shape)
    events = await call.events(agent, responseFormat=shape)
    assert final == ANSWERS[shape]
    assert collected == final | {"events": events}
    assert (len(events), events[1]) == (4, SECOND_EVENTS[shape])
    assert shape == "full" or [event["final"] for event in events] == [False, False, False, True]


@pytest.mark.parametrize(
    ("events", "text"),
    [
        ([piece("One", "x"), piece("Two", "y"), piece("!", "x")], "One!\n\nTwo"),
        ([piece("Draft"), piece("Final", append=False)], "Final"),
        ([piece("Hello"), piece("", append=False)], "Hello"),
        ([piece({"text": "Hmm", "metadata": {"adk_thought": True}}), piece("Hello")], "Hello"),
        ([update("working", "Thinking"), piece("Hello")], "Hello"),
        ([update("working", "Thinking"), says("Hel"), says("lo")], "Hello"),
        ([update("working", "H"), update("working", "Hel"), update("working", "Hello")], "Hello"),
        ([update("working", "ha"), update("working", "ha")], "haha"),
        ([update("working", "a"), update("working", "an"), update("working", "d")], "aand"),
        ([says("Thinking"), update("completed", "Hello")], "Hello"),
        ([says("hi", role="user"), says("Hello")], "Hello"),
        ([piece({"data": {"n": 1}}), update("completed", "Here is the data")], ""),
    ],
)
async def test_where_the_text_comes_from(agent, call, events, text):
    answer = await call(agent.on("stream", Stream(task("working"), *events, update("completed"))), "sendSubscribe")
    assert answer["text"] == printed(answer["events"]) == text


@pytest.mark.parametrize(("source", "text"), [("auto", "OneTwo"), ("lastMessage", "Two"), ("artifacts", "")])
async def test_text_source(agent, call, source, text):
    agent.on("send", task("completed", history=[says("One"), says("Two")]))
    assert (await call(agent, textSource=source))["text"] == text


@pytest.mark.parametrize(
    "result",
    [
        {"id": "t", "status": {"state": "completed"}, "artifacts": [{"parts": [{"type": "text", "text": "Hello"}]}]},
        {
            "task": {
                "id": "t",
                "status": {"state": "TASK_STATE_COMPLETED"},
                "artifacts": [{"parts": [{"text": "Hello"}]}],
            }
        },
        {"task": {"id": "t", "status": {"state": 3, "message": {"role": 2, "content": [{"text": "Hello"}]}}}},
        {"id": 7, "status": {"state": "COMPLETED", "message": "Hello"}, "artifacts": None, "history": None},
        {"message": {"role": "ROLE_AGENT", "parts": [{"text": "Hel"}, {"root": {"kind": "text", "text": "lo"}}]}},
    ],
)
async def test_replies_are_read_by_shape(agent, call, result):
    answer = await call(agent.on("send", result))
    assert (answer["state"], answer["text"]) == ("completed", "Hello")


async def test_files_become_binaries_and_data_is_not_rewritten(agent, call):
    data = {"big": 2**63, "state": "TASK_STATE_FAILED", "data": {}}
    linked = {"url": "https://files.test/b.pdf", "filename": "b.pdf"}
    (item,) = await call.items(agent.on("send", task("completed", a=[FILE, {"data": data}, linked])))
    assert item["json"]["data"] == [data]
    assert item["json"]["files"] == [
        {"fileName": "a.txt", "mimeType": "text/plain", "size": 2, "binaryPropertyName": "data"},
        {"fileName": "b.pdf", "mimeType": None, "size": None, "url": "https://files.test/b.pdf"},
    ]
    assert item["binary"] == {"data": {"data": b"hi", "mimeType": "text/plain", "fileName": "a.txt"}}


async def test_a_collected_stream_holds_each_file_once(agent, call):
    (item,) = await call.items(agent.on("stream", Stream(piece(FILE), update("completed"))), "sendSubscribe")
    assert (list(item["binary"]), item["json"]["events"][0]["files"]) == (["data"], item["json"]["files"])


async def test_metadata(agent, call):
    metadata = (await call(agent.on("send", EVENTS[-1] | {"metadata": {"cost": 2}}), includeMetadata=True))["metadata"]
    assert metadata.pop("durationMs") >= 0
    route = {"endpoint": agent.url + "/rpc", "protocolVersion": "0.3", "binding": "jsonrpc"}
    assert metadata == route | {"attempts": 1, "recoveries": 0, "agent": {"cost": 2}}


async def test_events_reach_the_caller_as_they_arrive(agent, call):
    seen_it = asyncio.Event()
    agent.on("stream", Stream(piece("Hel"), seen_it, piece("lo"), update("completed")))
    async with call.connector.stream(agent.url, "hi") as events:
        async for _ in events:
            seen_it.set()
    assert events.answer.text == "Hello"
