import base64
import gzip
import json
from urllib.parse import urlencode

import aiohttp
import pytest

from tests.support.bank import running_bank
from tests.support.service import SEND, STREAM

FORM = "application/x-www-form-urlencoded"
TEXT = "Grüße & 100% 😀"


def multipart(values, *files):
    form = aiohttp.FormData(values, default_to_multipart=True, quote_fields=False)
    for field, name, content in files:
        form.add_field(field, content, filename=name, content_type="application/octet-stream")
    return form


def files_of(message):
    return [
        (part["filename"], part["mediaType"], base64.b64decode(part["raw"])) if "raw" in part else part["url"]
        for part in message["parts"]
        if "raw" in part or "url" in part
    ]


async def test_the_reply_is_the_answer_itself(service, agent):
    status, answer = await service.post(SEND, agent.call(TEXT))
    assert (status, answer["text"], answer["state"]) == (200, f"echo: {TEXT}", "completed")


BODIES = {
    "JSON that curl calls a form": lambda values: (json.dumps(values), FORM),
    "indented JSON that curl calls a form": lambda values: ("\r\n" + " " * 12 + json.dumps(values), FORM),
    "JSON as plain text": lambda values: (json.dumps(values), "text/plain"),
    "JSON with a byte order mark": lambda values: (json.dumps(values, ensure_ascii=False).encode("utf-8-sig"), FORM),
    "JSON from PowerShell": lambda values: (json.dumps(values, ensure_ascii=False).encode("utf-16"), FORM),
    "a form": lambda values: (urlencode(values), FORM),
    "a form from a file": lambda values: (urlencode(values) + "\r\n", FORM),
}


@pytest.mark.parametrize("kind", BODIES)
async def test_every_encoding_of_a_body_gives_the_same_answer(service, agent, kind):
    data, content_type = BODIES[kind](agent.call(TEXT, timeout="60000"))
    _, answer = await service.post(SEND, data=data, headers={"Content-Type": content_type})
    assert answer.get("text") == f"echo: {TEXT}", answer


async def test_a_compressed_body_is_read(service, agent):
    data = gzip.compress(json.dumps(agent.call()).encode())
    _, answer = await service.post(SEND, data=data, headers={"Content-Encoding": "gzip"})
    assert answer["text"] == "echo: hi"


async def test_a_repeated_field_is_a_list(service, agent):
    fields = [*agent.call().items(), ("extensions", "urn:one"), ("extensions", "urn:two")]
    await service.post(SEND, data=fields)
    assert [one.strip() for one in agent.headers[0]["A2A-Extensions"].split(",")] == ["urn:one", "urn:two"]


@pytest.mark.parametrize(
    ("data", "headers", "words"),
    [
        ('{"agentUrl": ', {"Content-Type": "application/json"}, "not valid JSON"),
        (b'{"message": "\xff"}', {"Content-Type": "application/json"}, "not valid JSON"),
        ("[]", {"Content-Type": "application/json"}, "must be a JSON object"),
        ("message=%ff", {"Content-Type": FORM}, "UTF-8"),
        ("message=hi", {"Content-Type": f"{FORM}; charset=klingon"}, "UTF-8"),
        ("message=hi", {"Content-Type": "multipart/form-data"}, "boundary"),
        ("--b\r\nnonsense", {"Content-Type": "multipart/form-data; boundary=b"}, "multipart"),
        ("--b\r\n\r\nhi\r\n--b--\r\n", {"Content-Type": "multipart/form-data; boundary=b"}, "no name"),
        (
            '--b\r\nContent-Disposition: form-data; name="f"; filename="f"\r\n\r\ncut sh',
            {"Content-Type": "multipart/form-data; boundary=b"},
            "multipart",
        ),
        ("not gzip at all", {"Content-Encoding": "gzip"}, "Content-Encoding"),
        ("", {}, "agentUrl: is required"),
    ],
)
async def test_a_broken_body_is_explained(service, data, headers, words):
    status, reply = await service.post(SEND, data=data, headers=headers)
    assert (status, reply["error"]["code"]) == (400, "invalid_parameters")
    assert words in reply["error"]["message"]


async def test_uploads_are_attached_and_files_come_back_as_base64(service, agent):
    large = bytes(range(256)) * 4096
    uploads = ("file", "Übersicht.csv", b"a,b\r\n"), ("file", "raw", large), ("other", "empty.txt", b"")
    _, answer = await service.post(SEND, data=multipart(agent.call(TEXT), *uploads))
    assert answer["text"] == f"echo: {TEXT}"
    assert files_of(agent.messages[0]) == [
        ("Übersicht.csv", "text/csv", b"a,b\r\n"),
        ("raw", "application/octet-stream", large),
        ("empty.txt", "text/plain", b""),
    ]
    assert [base64.b64decode(file["data"]) for file in answer["files"][:2]] == [b"a,b\r\n", large]


async def test_uploads_join_the_listed_files(service, agent):
    listed = [{"url": "https://files.invalid/a.pdf"}, {"binaryPropertyName": "one", "fileName": "renamed.txt"}]
    form = multipart(agent.call(files=json.dumps(listed)), ("one", "1.txt", b"1"), ("two", "2.txt", b"2"))
    await service.post(SEND, data=form)
    assert files_of(agent.messages[0]) == [
        "https://files.invalid/a.pdf",
        ("renamed.txt", "text/plain", b"1"),
        ("2.txt", "text/plain", b"2"),
    ]


async def test_an_upload_is_never_silently_dropped(service, agent):
    upload = "file", "a.txt", b"a"
    _, off = await service.post(SEND, data=multipart(agent.call(includeFiles="false"), upload))
    _, card = await service.post("/v1/nodes/a2a/agent/getAgentCard", data=multipart({"agentUrl": agent.url}, upload))
    assert "includeFiles: is false" in off["error"]["message"]
    assert "takes none" in card["error"]["message"]
    assert agent.messages == []


async def test_every_event_comes_as_an_array(service, agent):
    _, events = await service.post(STREAM, agent.call(streamProcessing="All"))
    assert "".join(event["delta"] for event in events) == "echo: hi"
    _, answer = await service.post(STREAM, agent.call(streamProcessing="final"))
    assert answer["text"] == "echo: hi"


async def test_one_event_is_still_an_array(service, agent):
    _, answer = await service.post(SEND, agent.call())
    watch = {"agentUrl": agent.url, "taskId": answer["taskId"], "streamProcessing": "all"}
    _, events = await service.post("/v1/nodes/a2a/task/subscribe", watch)
    assert [event["final"] for event in events] == [True]


async def test_expressions_are_sent_as_text(service, agent):
    await service.post(SEND, agent.call("={{ 1 + 1 }}"))
    assert agent.texts == ["={{ 1 + 1 }}"]


async def test_a_credential_is_taken_from_the_body(service):
    async with running_bank() as bank:
        body = {"accountId": "acc-1", "credential": bank.credential}
        assert await service.post("/v1/nodes/a2a/account/getBalance", body) == (
            200,
            {"account_id": "acc-1", "available_balance": 1000},
        )


async def test_the_body_cannot_choose_another_operation(service, agent):
    status, reply = await service.post("/v1/nodes/a2a/agent/getAgentCard", agent.call(operation="send"))
    assert (status, reply["error"]["details"][0]["path"], agent.messages) == (400, "operation", [])


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/v1/nodes/b2b/agent/send", "a2a, agentHub"),
        ("/v1/nodes/a2a/agent/sned", "agent/send"),
        ("/v1/nodes/a2a/%ff/%00", "agent/send"),
        ("/v2", "/openapi.json"),
    ],
)
async def test_a_wrong_path_says_what_exists(service, path, words):
    status, reply = await service.post(path, {})
    assert (status, reply["error"]["code"]) == (404, "not_found")
    assert words in reply["error"]["hint"]


async def test_a_wrong_method_names_the_right_one(service):
    async with service.http.get(SEND) as reply:
        assert (reply.status, reply.headers["Allow"]) == (405, "POST")
        assert (await reply.json())["error"]["hint"] == "Use POST."


async def test_only_a_call_that_is_safe_to_repeat_gets_a_status_that_engines_repeat(service, agent):
    agent.busy.add("later")
    refused, busy = await service.post(SEND, agent.call("later", maxRetries=0))
    accepted, failed = await service.post(SEND, agent.call("fail"))
    assert (refused, busy["error"]["code"], busy["error"]["retryable"]) == (503, "unreachable", True)
    assert (accepted, failed["error"]["code"], failed["error"]["retryable"]) == (424, "task_failed", False)
