"""What only a real process shows: its imports, and what becomes of its standard output."""

import asyncio
import os
import re
from pathlib import Path
from subprocess import PIPE

import pytest

from tests.support.fake_agent import Stream
from tests.support.paths import COMMAND
from tests.support.payloads import piece, task, update

NEVER_FOR_SEND = {
    *("dbos", "grpc", "quickjs", "jsonschema", "tenacity", "prometheus_client", "aiohttp.web"),
    *("pydantic", "cryptography", "google.protobuf", "connector.nodes.declarative", "connector.nodes.agenthub"),
    *("connector.service", "connector.workflow", "connector.expressions", "connector.executions"),
}


async def run(*words, stdout=PIPE, redirect="", **env):
    command = ["sh", "-c", f'exec "$@" {redirect}', "sh", COMMAND, *words]
    process = await asyncio.create_subprocess_exec(*command, stdout=stdout, stderr=PIPE, env=os.environ | env)
    output, errors = await process.communicate()
    return process.returncode, output, errors.decode()


async def imported_by(*words):
    code, _, errors = await run(*words, PYTHONPROFILEIMPORTTIME="1")
    modules = set(re.findall(r"\| +(\S+)$", errors, re.MULTILINE))
    assert code == 0
    assert "click" in modules
    return modules


async def test_help_imports_nothing_heavy():
    assert not await imported_by("--help") & {*NEVER_FOR_SEND, "asyncio", "aiohttp", "node_schema"}
    assert not await imported_by("send", "--help") & {*NEVER_FOR_SEND, "aiohttp"}


async def test_send_imports_only_what_it_uses(agent):
    assert not await imported_by("send", agent.on("send", task("completed")).url, "hi") & NEVER_FOR_SEND


async def test_the_output_is_utf_8_in_any_locale(agent):
    agent.on("send", task("completed", a="Grüße 👋"))
    assert await run("send", agent.url, "hi", LC_ALL="C", PYTHONIOENCODING="ascii") == (0, "Grüße 👋\n".encode(), "")


async def test_a_reader_who_has_left_ends_a_stream_quietly(agent):
    agent.on("stream", Stream(piece("Hel"), end="hang"))
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as stdout:
        assert await run("send", agent.url, "hi", "--stream", stdout=stdout) == (1, None, "")


@pytest.mark.parametrize("flags", [[], ["--stream"]])
async def test_a_full_disk_is_one_line_of_error(agent, flags):
    agent.on("stream", Stream(piece("Hello"), update("completed")))
    with Path("/dev/full").open("wb") as stdout:
        code, _, errors = await run("send", agent.url, "hi", *flags, stdout=stdout)
    assert (code, errors) == (1, "Error: Standard output cannot be written: No space left on device.\n")


async def test_a_closed_standard_input_is_empty(dead_url):
    for words in (["send", dead_url, "-"], ["run", "-"]):
        code, _, errors = await run(*words, redirect="<&-")
        assert (code, errors.count("\n")) == (2, 1)
        assert "is empty" in errors


async def test_nothing_is_sent_when_standard_output_is_closed(dead_url):
    assert await run("send", dead_url, "hi", redirect=">&-") == (
        1,
        b"",
        "Error: Standard output is closed, so the result would be lost. Nothing was sent.\n",
    )
