"""The pages on the service say what it does."""

import asyncio
import os
import re

from connector.cli.serve import serve
from tests.support.paths import ROOT
from tests.support.service import running_service


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


async def test_every_example_gets_the_demo_agent_s_answer(tmp_path):
    examples = re.findall(r"```sh\n(.*?)```", page("http.md"), re.DOTALL)
    assert examples
    async with running_service(demo=True) as service:
        for example in examples:
            shell = await asyncio.create_subprocess_shell(
                example.replace("http://127.0.0.1:8710", service.url),
                cwd=tmp_path,
                env=os.environ | {"no_proxy": "*"},
                stdout=asyncio.subprocess.PIPE,
            )
            output, _ = await shell.communicate()
            assert b'"state":"completed"' in output and b'"error"' not in output, example


def test_every_flag_is_described():
    text = page("deployment.md")
    assert [flag for option in serve.params for flag in option.opts if f"`{flag}" not in text] == []
