"""`run`: what the command adds to the workflow runner, which is its files and its output."""

import json
from pathlib import Path

import pytest

from connector import Connector
from tests.support.payloads import task

ROWS = [{"text": "blå"}, {"text": "two words"}]


def workflow(agent_url, parameters=(), **keys):
    parameters = {"agentUrl": agent_url, "message": "={{ $json.text }}", **dict(parameters)}
    nodes = [
        {"name": "Start", "type": "n8n-nodes-base.manualTrigger", "typeVersion": 1},
        {"name": "Ask", "type": "n8n-nodes-a2a-connector.a2a", "typeVersion": 1, "parameters": parameters, **keys},
    ]
    document = {"nodes": nodes, "connections": {"Start": {"main": [[{"node": "Ask", "index": 0}]]}}}
    Path("flow.json").write_text(json.dumps(document))
    return document


async def test_it_prints_the_last_nodes_values_as_the_library_gives_them(cli, demo):
    document = workflow(demo)
    printed = json.loads((await cli("run", "flow.json", "--input", "-", stdin=json.dumps(ROWS))).stdout)
    async with Connector() as connector:
        result = await connector.run_workflow(document, ROWS)
    assert [one["text"] for one in printed] == [item["json"]["text"] for item in result["items"]]
    assert [one["text"][:12] for one in printed] == ["Text: 1 word", "Text: 2 word"]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ROWS, ensure_ascii=False).encode("utf-8-sig"),
        json.dumps(ROWS, ensure_ascii=False).encode("utf-16"),
        "\r\n".join(map(json.dumps, ROWS)).encode() + b"\r\n\r\n",
        "\n".join(json.dumps(row, indent=2) for row in ROWS).encode(),
    ],
    ids=["Notepad", "PowerShell", "JSON Lines", "jq"],
)
async def test_input_as_people_save_it(cli, demo, content):
    workflow(demo)
    Path("rows.json").write_bytes(content)
    nodes = json.loads((await cli("run", "flow.json", "--input", "rows.json", "--all")).stdout)
    assert (list(nodes), nodes["Start"], len(nodes["Ask"])) == (["Start", "Ask"], ROWS, 2)


async def test_files_go_in_and_come_out(cli, demo):
    workflow(demo, {"message": "/csv", "includeFiles": True})
    for name in ("one", "two"):
        Path(name).write_text(name)
    await cli("run", "flow.json", "--file", "one", "--file", "two", "--save", "out")
    assert Path("out/words.csv").read_text() == "word,count\none,1\ntwo,1\n"


async def test_a_nodes_credential_is_found_by_its_name(cli, agent):
    agent.on("send", task("completed"))
    workflow(agent.url, {"message": "hi"}, credentials={"httpBearerAuth": {"id": "1", "name": "mine"}})
    Path("stored.json").write_text(json.dumps({"mine": {"type": "bearer", "token": "sesame", "origins": [agent.url]}}))
    await cli("run", "flow.json", "--credentials", "stored.json")
    assert agent.seen[-1].headers["authorization"] == "Bearer sesame"


async def test_a_failing_node_is_named_and_sets_the_exit_code(cli, dead_url):
    workflow(dead_url, {"message": "hi", "additionalOptions": {"maxRetries": 0}})
    result = await cli("run", "flow.json", code=3)
    assert "Ask" in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("content", "code", "cause"),
    [
        ("", 2, "is empty"),
        ('{"text": "a"}\n{"text": b}', 2, "line 2 column 10"),
        ('{"n": NaN}', 2, "NaN"),
        ('{"n": 1e999}', 2, "1e999"),
        ('[{}, "text"]', 2, "value 2 is not an object"),
        ("[" * 100_000, 1, "--max-depth"),
        ("{}" * 10_001, 1, "--max-items"),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_bad_input_is_named_and_nothing_runs(cli, agent, content, code, cause):
    workflow(agent.url)
    assert cause in (await cli("run", "flow.json", "--input", "-", stdin=content, code=code)).stderr
    assert agent.seen == []


@pytest.mark.parametrize(("content", "cause"), [("{} {}", "more than one"), ("{}", "nodes"), ("<html>", "not valid")])
async def test_a_file_that_is_no_workflow(cli, content, cause):
    Path("flow.json").write_text(content)
    assert cause in (await cli("run", "flow.json", code=2)).stderr
