import pytest

from connector.n8n import export_n8n
from connector.nodes.registry import Registry
from tests.n8n.building import CONNECTOR, EXAMPLES
from tests.support.agents import shared_agent
from tests.support.n8n import running_n8n
from tests.support.service import service_process


@pytest.fixture(scope="session")
def n8n(tmp_path_factory):
    """Real n8n with the exported package, the example of a user's own node included."""
    package = export_n8n(Registry(EXAMPLES / "nodes").schemas(), tmp_path_factory.mktemp("package"))
    with running_n8n(tmp_path_factory.mktemp("n8n"), package) as running:
        yield running


@pytest.fixture(scope="session")
def service(n8n):
    """The service that n8n's usual credential names."""
    with service_process("--demo", "--nodes", EXAMPLES / "nodes") as served:
        n8n.add_credential(CONNECTOR, "a2aConnectorApi", {"baseUrl": served.url})
        yield served


@pytest.fixture(scope="session")
def agent():
    return shared_agent("python-1.0")
