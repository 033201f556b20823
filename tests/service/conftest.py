import pytest

from tests.service.agent import running_agent
from tests.support.service import running_service


@pytest.fixture
async def agent():
    async with running_agent() as agent:
        yield agent


@pytest.fixture
async def service(agent):
    """It asks for the agent so that it stops first."""
    async with running_service() as service:
        yield service
