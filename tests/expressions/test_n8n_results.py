"""Our value for an expression is the one that real n8n gave."""

import json
import subprocess

import pytest

from connector.errors import ConnectorError
from connector.expressions.values import to_json
from tests.expressions.recorded import CASES, FOLDER, REFERENCE, recorded_scope
from tests.support.n8n import HOME, NODE

LEFT_OUT = ("toLocaleString", "$jmespath")


def expected(case):
    """As text, or 1 would equal true."""
    return "error" if case.get("error") else to_json({} if case.get("type") == "undefined" else {"x": case["value"]})


@pytest.mark.asyncio(loop_scope="module")
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["expression"])
async def test_gives_what_n8n_gave(evaluator, case):
    parameters = {"x": case["expression"]}
    refused = case.get("refused") or next((name for name in LEFT_OUT if name in case["expression"]), "")
    if refused or case.get("error"):
        with pytest.raises(ConnectorError) as raised:
            await evaluator.resolve(parameters, recorded_scope())
        assert raised.value.message.startswith("x: ") and refused in raised.value.message
    else:
        assert to_json(await evaluator.resolve(parameters, recorded_scope())) == expected(case)


@pytest.mark.n8n
def test_the_installed_n8n_gives_the_recorded_results():
    lookup = REFERENCE | {"expressions": [case["expression"] for case in CASES]}
    environment = {"NODE_PATH": str(HOME / "node_modules"), "TZ": "UTC"}
    answer = subprocess.check_output([NODE, FOLDER / "ask_n8n.js"], input=json.dumps(lookup).encode(), env=environment)
    found = {case["expression"]: expected(case) for case in json.loads(answer)}
    assert found == {case["expression"]: expected(case) for case in CASES}
