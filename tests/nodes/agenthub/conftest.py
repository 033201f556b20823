import pytest

from connector.core.executor import Executor
from tests.nodes.agenthub.hub import Hub
from tests.support.broker import Broker


@pytest.fixture
async def broker():
    async with Broker() as running:
        yield running


@pytest.fixture
async def hub(broker):
    executor = Executor()
    yield Hub(executor, broker.address)
    await executor.close()
