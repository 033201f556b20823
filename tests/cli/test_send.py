"""`send` in a pipe."""

import json
import shlex
from pathlib import Path

import pytest

from tests.support.fake_agent import HANG, Error, Http, Stream
from tests.support.payloads import TASK_ID, piece, printed, task, update

HOSTILE = "\x1b]0;title\x07\x1b[2J\x9b\u202e"


def file_part(name):
    return {"kind": "file", "file": {"name": name, "bytes": "aGk="}}


async def test_a_pipe_gets_the_exact_answer_and_nothing_else(cli, agent):
    text = f"Grüße 👋\r\n{HOSTILE}"
    agent.on("stream", Stream(update("working", "Thinking"), piece(text), update("completed")))
    result = await cli("send", agent.url, "hi")
    assert (result.stdout_bytes, result.stderr) == (f"{text}\n".encode(), "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_dash_reads_the_message_from_standard_input(cli, agent, encoding):
    await cli("send", agent.on("send", task("completed")).url, "-", stdin="Grüße\n".encode(encoding))
    assert agent.messages[0]["message"]["parts"][0]["text"] == "Grüße\n"


async def test_flags_are_the_nodes_options(cli, agent):
    flags = "--data [1] --context-id talk --history-length 2 -H 'X-Team: a:b' --api-key key --extensions urn:a,urn:b"
    await cli("send", agent.on("send", task("completed")).url, *shlex.split(flags), "--accepted-output-modes", "")
    [params], headers = agent.messages, agent.seen[-1].headers
    assert params["message"]["parts"] == [{"kind": "data", "data": {"value": [1]}}]
    assert params["message"]["contextId"] == "talk"
    assert params["configuration"]["historyLength"] == 2
    assert not params["configuration"].get("acceptedOutputModes")
    assert (headers["x-team"], headers["x-api-key"]) == ("a:b", "key")
    assert headers["x-a2a-extensions"].replace(" ", "") == "urn:a,urn:b"


async def test_a_stored_credential_comes_from_its_file(cli, agent, monkeypatch):
    stored = {"mine": {"type": "bearer", "token": "${MY_TOKEN}", "origins": [agent.url]}}
    Path("stored.json").write_text(json.dumps(stored))
    monkeypatch.setenv("MY_TOKEN", "open-sesame")
    agent.on("send", task("completed"))
    await cli("send", agent.url, "hi", "--credentials", "stored.json", "--credential", "mine")
    assert agent.seen[-1].headers["authorization"] == "Bearer open-sesame"


async def test_an_answer_without_text_prints_its_data(cli, agent):
    agent.on("send", task("completed", a={"kind": "data", "data": {"n": 1}}))
    assert json.loads((await cli("send", agent.url, "hi")).stdout) == {"n": 1}


async def test_the_command_shown_for_a_question_answers_it(cli, demo):
    asked = await cli("send", demo, "/ask")
    assert asked.stdout == "Which text or file should I measure?\n"
    _, *words = shlex.split(asked.stderr.splitlines()[-1])
    answer = json.loads((await cli(*words, "--json")).stdout)
    assert answer["text"].startswith("Text: 2 words")
    assert f"--task-id={answer['taskId']}" in words


async def test_streaming_into_a_pipe_leaves_out_progress_notes(cli, agent):
    agent.on("stream", Stream(update("working", "Thinking"), piece("Hel"), piece("lo"), update("completed")))
    assert (await cli("send", agent.url, "hi", "--stream")).output == "Hello\n"
    agent.on("stream", Stream(update("working", "Hel"), update("working", "lo"), update("completed")))
    assert (await cli("send", agent.url, "hi", "--stream")).output == "Hello\n"


async def test_streaming_into_a_pipe_warns_of_replaced_text(cli, agent):
    agent.on("stream", Stream(piece("Draft"), piece("Final", append=False), update("completed")))
    result = await cli("send", agent.url, "hi", "--stream")
    assert result.stdout == "Draft\nFinal\n"
    assert "replaced" in result.stderr


async def test_json_is_one_line_for_each_item(cli, demo):
    [answer] = map(json.loads, (await cli("send", demo, "/csv hi", "--json")).stdout.splitlines())
    events = list(map(json.loads, (await cli("send", demo, "/csv hi", "--json", "--stream")).stdout.splitlines()))
    assert answer["files"][0]["data"] == "d29yZCxjb3VudApoaSwxCg=="
    assert printed(events) == answer["text"]
    assert json.loads((await cli("send", demo, "hi", "--response-format", "status")).stdout)["state"] == "completed"


@pytest.mark.parametrize("flags", [["--timeout", "0"], ["--file", "missing.pdf"], ["--role", "boss"]])
async def test_with_json_an_error_is_json_too(cli, agent, flags):
    result = await cli("send", agent.url, "hi", "--json", *flags, code=2)
    assert json.loads(result.stdout)["error"]["code"] == "invalid_parameters"


@pytest.mark.parametrize(
    "flags", [[], ["--stream"], ["--json"], ["--json", "--stream"], ["--stream-processing=collect"]]
)
async def test_files_go_out_and_are_saved_once(cli, demo, flags):
    Path("poem.txt").write_text("fish fish")
    await cli("send", demo, "/csv", "--file", "poem.txt", "--save", "out/new", *flags)
    assert {path.name: path.read_text() for path in Path("out/new").iterdir()} == {"words.csv": "word,count\nfish,2\n"}


async def test_a_file_that_is_not_saved_is_mentioned(cli, demo):
    assert "words.csv (16 bytes). --save" in (await cli("send", demo, "/csv hi")).stderr


async def test_saved_files_stay_in_the_folder_and_replace_nothing(cli, agent, tmp_path):
    names = ["../up.txt", "..\\win.txt", "..", ".bashrc", "-rf", "a\x1b\0b", "kept.txt", "é" * 300]
    agent.on("send", task("completed", a=[file_part(name) for name in names]))
    Path("out").mkdir()
    Path("out/kept.txt").write_text("mine")
    await cli("send", agent.url, "hi", "--save", "out")
    saved = {"up.txt", "win.txt", "file", "bashrc", "rf", "a__b", "kept-2.txt", "é" * 100}
    files = {str(path.relative_to(tmp_path)): path.read_text() for path in tmp_path.rglob("*") if path.is_file()}
    assert files == {f"out/{name}": "hi" for name in saved} | {"out/kept.txt": "mine"}


@pytest.mark.parametrize(
    ("reply", "flags", "code", "words"),
    [
        (task("failed", "Out of paper", a="Half"), [], 1, ["Out of paper", "Half", TASK_ID]),
        (task("failed", "Out of paper"), ["--no-fail-on-task-failure"], 0, ["failed"]),
        (Error(-32602, "No good"), [], 1, ["No good"]),
        (Http(503), ["--max-retries", "0"], 3, ["503"]),
        (Http(401), [], 4, ["401"]),
        (HANG, ["--timeout", "0.05"], 5, ["0.05 s"]),
        (task("completed"), ["--deny", "127.0.0.1"], 1, ["127.0.0.1"]),
    ],
)
async def test_exit_codes(cli, agent, reply, flags, code, words):
    result = await cli("send", agent.on("send", reply).url, "hi", *flags, code=code)
    assert [word for word in words if word not in result.stderr] == []
    assert result.stdout == "" or code == 0


@pytest.mark.parametrize(
    ("words", "stdin", "code", "cause"),
    [
        ([], "hi", 2, "- to read standard input"),
        (["-"], "", 2, "is empty"),
        (["-"], b"caf\xe9!", 2, "not UTF-8"),
        (["-", "--max-megabytes", "0.001"], "x" * 2000, 1, "--max-megabytes"),
        (["--file", "/dev/zero", "--max-megabytes", "0.001"], None, 1, "--max-megabytes"),
        (["--file", "missing.pdf"], None, 2, "missing.pdf"),
        (["--file", "."], None, 2, "directory"),
        (["--file", "x" * 300], None, 2, "too long"),
        (["--data", '{"a":'], None, 2, "not valid JSON"),
        (["hi", "--timeout", "soon"], None, 2, "--timeout"),
        (["hi", "--max-megabytes", "inf"], None, 2, "finite"),
        (["hi", "-H", "no colon"], None, 2, "Name: value"),
        (["hi", "--credentials", "missing.json"], None, 2, "missing.json"),
        (["hi", "--save", "/dev/null/out"], None, 2, "--save"),
        (["hi", "--allow", "10.0.0.0/99"], None, 2, "10.0.0.0/99"),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_bad_input_is_named_and_nothing_is_sent(cli, agent, words, stdin, code, cause):
    result = await cli("send", agent.on("send", task("completed")).url, *words, stdin=stdin, code=code)
    assert cause in result.stderr
    assert agent.messages == []


async def test_an_agents_words_on_standard_error_stay_text(cli, agent):
    agent.on("send", task("failed", HOSTILE, a=HOSTILE), task("input-required", HOSTILE, a=file_part(HOSTILE)))
    for code in (1, 0):
        stderr = (await cli("send", agent.url, "hi", code=code)).stderr
        assert "\\u001b]0;title" in stderr
        assert not set(stderr) & set("\x1b\x07\x9b\u202e")


@pytest.mark.parametrize(
    ("command", "flags", "named"),
    [
        ("send", ["hi", "--max-retries", "x", "--role", "boss"], ["Error: --max-retries: must", "; --role: must"]),
        ("send", ["hi", "--poll-interval", "-1"], ["Error: --poll-interval: must"]),
        ("send", ["hi", "--api-key", "a\nb"], ["Error: --api-key: "]),
        ("card", ["--trusted-keys", "x"], ["Error: --trusted-keys: is not"]),
        ("doctor", ["--protocol-version", "9"], ["Error: --protocol-version: must"]),
    ],
)
async def test_an_error_names_the_flag_that_was_typed(cli, agent, command, flags, named):
    errors = (await cli(command, agent.url, *flags, code=2)).stderr
    assert [words for words in named if words not in errors] == []


async def test_a_hint_names_flags_but_the_agents_text_and_json_are_unchanged(cli, agent):
    agent.on("send", task("failed", a="no maxRetries: here"))
    result = await cli("send", agent.url, "hi", "--json", code=1)
    assert "no maxRetries: here" in result.stderr
    assert "--fail-on-task-failure" in result.stderr
    assert "failOnTaskFailure" in json.loads(result.stdout)["error"]["hint"]
