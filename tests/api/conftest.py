import pytest

from connector import Connector
from connector.demo.agent import create_app
from tests.support.calling import agent, dead_url, start  # noqa: F401


@pytest.fixture
async def connector():
    async with Connector() as connector:
        yield connector


@pytest.fixture
async def demo(aiohttp_server):
    """The demo agent's URL."""
    return str((await aiohttp_server(create_app())).make_url(""))
