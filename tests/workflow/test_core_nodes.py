"""The core nodes against a recording of real n8n. tests/n8n/test_core_nodes.py asks n8n itself."""

import json

import pytest

from tests.workflow.cases import CASES
from tests.workflow.comparing import RECORDING, in_order, in_our_runner

FROM_N8N = json.loads(RECORDING.read_bytes())


@pytest.mark.parametrize("name", CASES)
async def test_the_items_are_those_that_n8n_gave(connector, name):
    assert in_order(await in_our_runner(connector, name)) == in_order(FROM_N8N[name])
