"""What goes out."""

import base64
import random
from uuid import UUID

import pytest

from connector.a2a.ids import new_id
from tests.support.payloads import task

DONE = task("completed", a="Hello")
CONTENT = {"data": [1], "files": [{"data": "aGk=", "fileName": "a.txt"}, {"url": "https://files.test/b.pdf?x=1"}]}
INLINE = {"bytes": "aGk=", "name": "a.txt", "mimeType": "text/plain"}
LINKED = {"uri": "https://files.test/b.pdf?x=1", "mimeType": "application/pdf"}


def older_parts(tag):
    values = [("text", "hi"), ("data", {"value": [1]}), ("file", INLINE), ("file", LINKED)]
    return [{tag: kind, kind: value} for kind, value in values]


PARTS = {
    "0.1": older_parts("type"),
    "0.3": older_parts("kind"),
    "1.0": [
        {"text": "hi"},
        {"data": [1]},
        {"raw": "aGk=", "filename": "a.txt", "mediaType": "text/plain"},
        {"url": LINKED["uri"], "mediaType": "application/pdf"},
    ],
}


@pytest.fixture
def sent(start, call):
    async def send(version="0.3", card=(), **parameters):
        agent = (await start(version, card=card)).on("send", DONE)
        await call(agent, **parameters)
        return agent.messages[0]

    return send


@pytest.mark.parametrize("version", PARTS)
async def test_parts_in_each_version(sent, version):
    assert (await sent(version, **CONTENT))["message"]["parts"] == PARTS[version]


@pytest.mark.parametrize("written", ["0.1", "0.3"])
async def test_custom_json_is_translated(sent, written):
    custom = {
        "role": "agent",
        "messageId": "mine",
        "contextId": "talk",
        "parts": PARTS[written][::2],
        "extensions": ["x"],
    }
    assert (await sent("1.0", customJsonMessage=custom))["message"] == {
        "role": "ROLE_AGENT",
        "messageId": "mine",
        "contextId": "talk",
        "parts": PARTS["1.0"][::2],
        "extensions": ["x"],
    }


async def test_ids_are_made_only_where_the_version_needs_them(sent):
    oldest, middle, newest = [await sent(version) for version in PARTS]
    assert oldest["id"] and oldest["sessionId"]
    assert not {"taskId", "contextId"} & middle["message"].keys()
    assert {"taskId", "contextId"} & newest["message"].keys() == {"contextId"}


@pytest.mark.parametrize(("role", "wire"), [("assistant", "agent"), ("model", "agent"), ("system", "user")])
async def test_roles(sent, role, wire):
    message = (await sent(role=role))["message"]
    assert (message["role"], message["metadata"]) == (wire, {"role": role})


async def test_custom_parameters_are_merged_over_ours(sent):
    params = await sent(
        customParameters={"configuration": {"blocking": False}, "x": 1}, historyLength=2, metadata={"a": 1}
    )
    assert (params["x"], params["metadata"]) == (1, {"a": 1})
    assert (params["configuration"]["blocking"], params["configuration"]["historyLength"]) == (False, 2)


@pytest.mark.parametrize(
    ("accepted", "offered", "wire"),
    [
        ("text", [], ["text/plain", "application/json"]),
        ("text", ["text", "image/png"], ["text"]),
        ("code", ["application/json", "text/x-python"], ["application/json", "text/x-python"]),
        ("image, audio, application/pdf", ["image/png", "text/plain"], ["image/png", "audio/*", "application/pdf"]),
        ([], ["text/plain"], []),
    ],
)
async def test_output_modes(sent, accepted, offered, wire):
    params = await sent(card={"defaultOutputModes": offered}, acceptedOutputModes=accepted)
    assert params["configuration"]["acceptedOutputModes"] == wire


@pytest.mark.parametrize(("version", "header"), [("0.3", "x-a2a-extensions"), ("1.0", "a2a-extensions")])
async def test_extensions_and_tenant(start, call, version, header):
    agent = (await start(version)).on("send", DONE)
    await call(agent, extensions=["urn:a", "urn:b"], tenant="acme")
    assert agent.seen[-1].headers[header] == "urn:a,urn:b"
    assert agent.messages[0].get("tenant") == ("acme" if version == "1.0" else None)


async def test_large_files_are_sent_whole_in_slices(agent, call, tmp_path):
    content = random.Random(1).randbytes(1_000_001)
    (path := tmp_path / "big.bin").write_bytes(content)
    await call.connector.send(agent.on("send", DONE).url, files=[path])
    await call(agent, includeFiles=True, given=[{"binary": {"one": {"data": content}, "two": {"data": content[1:]}}}])
    parts = [part for params in agent.messages for part in params["message"]["parts"] if "file" in part]
    assert [base64.b64decode(part["file"]["bytes"]) for part in parts] == [content, content, content[1:]]


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"message": ""}, "is empty"),
        ({"files": [{"binaryPropertyName": "scan"}]}, "no binary 'scan' (it has: photo)"),
        ({"files": [{"data": "not base64!"}]}, "not valid base64"),
        ({"files": [{"data": "aGk=", "url": "https://files.test/a"}]}, "both data and url"),
        ({"customJsonMessage": "{broken"}, "JSON"),
        ({"customJsonMessage": {"text": "hi"}}, "list of parts"),
        ({"customJsonMessage": {"parts": [{"kind": "video"}]}}, "parts[0]"),
        ({"customParameters": [1]}, "object"),
        ({"headers": {"X-Name": "a\r\nX-Other: b"}}, "one line"),
    ],
)
async def test_bad_input_is_named_before_anything_is_sent(agent, call, parameters, words):
    error = await call.error(agent, given=[{"binary": {"photo": {"data": b"x"}}}], **parameters)
    assert (error.code, agent.seen) == ("invalid_parameters", [])
    assert words in error.message


def test_ids_are_distinct_random_uuids():
    ids = {new_id() for _ in range(100)}
    assert (len(ids), {(UUID(one).version, str(UUID(one)) == one) for one in ids}) == (100, {(4, True)})
