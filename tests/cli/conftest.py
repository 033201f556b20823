import asyncio
import os

import pytest
from click.testing import CliRunner

from connector.cli import main
from tests.api.conftest import demo  # noqa: F401
from tests.support.calling import agent, dead_url, start  # noqa: F401


@pytest.fixture(autouse=True)
def plain_surroundings(monkeypatch, tmp_path):
    """An empty folder to work in, and none of the developer's own settings."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GRPC_VERBOSITY", "NONE")  # the command would set it, and leave it for later tests
    for name in [name for name in os.environ if name.startswith("A2A_CONNECTOR_") or name in ("COLUMNS", "LINES")]:
        monkeypatch.delenv(name)


@pytest.fixture
def cli():
    """Runs the command in this process, as in a pipe. A traceback fails the test."""

    async def run(*words, stdin=None, code=0):
        words = [str(word) for word in words]
        result = await asyncio.to_thread(CliRunner().invoke, main, words, stdin, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run
