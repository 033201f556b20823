import pytest_asyncio

from connector.expressions import Evaluator
from connector.limits import Limits


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def evaluator():
    """One for the whole module, so that its worker starts once."""
    evaluator = Evaluator(Limits(expression_seconds=10))
    yield evaluator
    await evaluator.close()
