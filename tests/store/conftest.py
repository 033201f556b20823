from contextlib import AsyncExitStack

import pytest

from connector.store.config import StoreConfig
from connector.store.store import Store
from tests.executions.conftest import agent, database_url, env, receiver  # noqa: F401
from tests.executions.support import KEY


@pytest.fixture
def config(database_url, tmp_path):  # noqa: F811
    return StoreConfig(tmp_path, database_url, KEY)


@pytest.fixture
async def open_store(config):
    """Each store that it opens is like another process on the same data."""
    async with AsyncExitStack() as stack:

        async def open_one(config=config):
            store = await Store.open(config)
            stack.push_async_callback(store.close)
            return store

        yield open_one
