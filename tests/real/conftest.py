import pytest

from connector import Connector
from tests.real.pairs import Pair, params
from tests.support.agents import SDKS, shared_agent


@pytest.fixture
async def connector():
    async with Connector() as connector:
        yield connector


@pytest.fixture(params=params())
def pair(request, connector):
    sdk, binding = request.param.split("/")
    return Pair(request.param, SDKS[sdk].version, binding, shared_agent(sdk), connector)
