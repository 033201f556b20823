"""Our value for an expression is the one that real n8n gave."""

import pytest

from connector.errors import ConnectorError
from connector.expressions.values import UNDEFINED, to_json
from tests.expressions.recorded import REFERENCE, recorded_scope

pytestmark = pytest.mark.asyncio(loop_scope="module")

CASES = REFERENCE["cases"]
LEFT_OUT = ("toLocaleString", "$jmespath")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["expression"])
async def test_gives_what_n8n_gave(evaluator, case):
    expression = case["expression"]
    left_out = next((name for name in LEFT_OUT if name in expression), "")
    if left_out or case.get("error"):
        with pytest.raises(ConnectorError) as raised:
            await evaluator.resolve(expression, recorded_scope())
        assert left_out in raised.value.message
        return
    found = await evaluator.resolve({"value": expression}, recorded_scope())
    if case.get("type") == "undefined":
        assert found.get("value", UNDEFINED) is UNDEFINED
    else:
        assert to_json(found) == to_json({"value": case["value"]})  # as text, or 1 would equal true
