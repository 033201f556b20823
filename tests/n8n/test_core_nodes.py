"""Real n8n and our runner give the same items, in the same order, for every supported core node and setting."""

import pytest

from connector import Connector
from tests.workflow.cases import CASES
from tests.workflow.comparing import in_n8n, in_order, in_our_runner


@pytest.mark.n8n
@pytest.mark.parametrize("name", CASES)
async def test_n8n_and_the_runner_give_the_same_items(n8n, name):
    async with Connector() as connector:
        assert in_order(await in_our_runner(connector, name)) == in_order(await in_n8n(n8n, name))
