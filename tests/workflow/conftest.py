import pytest

from connector import Connector, ConnectorError
from tests.support.calling import agent, dead_url, start  # noqa: F401
from tests.workflow.site import running_site


@pytest.fixture
async def connector():
    async with Connector() as connector:
        yield connector


@pytest.fixture
def failure(connector):
    """The error of a run that must fail."""

    async def run(*arguments, **keywords):
        with pytest.raises(ConnectorError) as raised:
            await connector.run_workflow(*arguments, **keywords)
        return raised.value

    return run


@pytest.fixture
async def site():
    async with running_site() as site:
        yield site
