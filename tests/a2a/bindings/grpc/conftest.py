import pytest

from connector.a2a.bindings.grpc import Grpc
from connector.net.http import Network


@pytest.fixture
async def make_binding():
    """Takes Network's arguments."""
    made = []

    def make(*arguments, **keywords):
        network = Network(*arguments, **keywords)
        made.extend((Grpc(network), network))
        return made[-2]

    yield make
    for one in made:
        await one.close()


@pytest.fixture
def binding(make_binding):
    return make_binding()
