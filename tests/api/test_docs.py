"""The examples in the Python and command line pages run as written."""

import asyncio
import os
import re
import sys
from subprocess import PIPE

import pytest

from tests.support.paths import BIN, ROOT

pytestmark = pytest.mark.slow


def examples(page, language, *interpreter):
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert blocks
    return [pytest.param(interpreter, block, id=f"{page}-{number}") for number, block in enumerate(blocks, 1)]


@pytest.mark.parametrize(
    ("interpreter", "code"),
    examples("python.md", "python", sys.executable, "-c") + examples("cli.md", "sh", "sh", "-ec"),
)
async def test_example(demo, tmp_path, interpreter, code):
    code = code.replace("http://127.0.0.1:8710/demo", demo)
    env = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    process = await asyncio.create_subprocess_exec(*interpreter, code, cwd=tmp_path, env=env, stdout=PIPE, stderr=PIPE)
    output, errors = await process.communicate()
    assert process.returncode == 0, errors.decode()
    assert output or list(tmp_path.iterdir())
