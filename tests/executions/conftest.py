import pytest
import pytest_asyncio

from tests.executions.support import KEY, running_receiver
from tests.support.agents import shared_agent
from tests.support.postgres import shared_postgres
from tests.support.service import running_service

DATABASES = ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)]


def _new_database(kind):
    return shared_postgres().new_database() if kind == "postgres" else None


@pytest.fixture(params=DATABASES)
def database_url(request):
    return _new_database(request.param)


@pytest.fixture
def env(database_url, tmp_path):
    """For processes that follow each other on the same stored data."""
    if database_url:
        return {"A2A_CONNECTOR_DATABASE_URL": database_url, "A2A_CONNECTOR_ENCRYPTION_KEY": KEY}
    return {"A2A_CONNECTOR_DATA_DIR": str(tmp_path / "data")}


@pytest.fixture
def agent():
    return shared_agent("python-1.0")


@pytest_asyncio.fixture(scope="module", loop_scope="module", params=DATABASES)
async def service(request):
    """One for a whole module, since the engine takes a second or two to start and stop."""
    async with running_service(database_url=_new_database(request.param), deny=("127.0.0.9",)) as service:
        yield service


@pytest.fixture
async def receiver():
    async with running_receiver() as receiver:
        yield receiver
