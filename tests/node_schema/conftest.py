import pytest

from node_schema import load_builtin
from tests.support.descriptions import description, load


@pytest.fixture
def a2a():
    return load_builtin("a2a")


@pytest.fixture
def node(tmp_path):
    """Loads a node with one operation and these properties."""
    return lambda *properties, **keys: load(tmp_path, description(*properties, **keys))
