"""No workflow runs for ever or fills the memory, whatever its error settings."""

import asyncio

import pytest

from connector import ConnectorError
from connector.core.executor import Executor
from connector.limits import Limits
from connector.workflow import run_workflow
from tests.workflow.building import CONTINUE, assignments, code, core, in_a_row, values, workflow

WHOLE_ITEM = [(name, "object", "={{ $json }}") for name in "ab"]


@pytest.fixture
async def small():
    executor = Executor(limits=Limits(max_items=50, max_megabytes=0.5))
    yield executor
    await executor.close()


def circle(*nodes):
    names = [one["name"] for one in nodes]
    return workflow(nodes, " > ".join(["Start", *names, names[0]]))


@pytest.mark.parametrize(
    ("flow", "count", "words"),
    [
        (circle(core("noOp", settings=CONTINUE)), 1, "has run more than 50 times"),
        (circle(*(core("noOp", name) for name in "abc")), 50, "more than 5000 items from node to node"),
        (circle(core("set", settings=CONTINUE, assignments=assignments(*WHOLE_ITEM))), 1, "over 4 MB in all"),
        (in_a_row(code("Many", "return Array(51).fill({})", settings=CONTINUE)), 1, "51 items are over the limit"),
        (in_a_row(), 51, "51 items are over the limit"),
        (in_a_row(core("wait", settings=CONTINUE, amount=2, unit="days")), 1, "more than 24 hours"),
        (
            workflow([core("merge", mode="combine", combineBy="combineAll")], "Start > merge", "Start > 1:merge"),
            8,
            "51",
        ),
        (workflow([core("noOp", str(number)) for number in range(2000)]), 1, "2001 nodes are over the limit"),
    ],
    ids=["runs", "items in all", "size", "items", "input", "waiting", "product", "nodes"],
)
async def test_a_limit_ends_the_run(small, flow, count, words):
    with pytest.raises(ConnectorError, match=words) as raised:
        await run_workflow(small, flow, [{}] * count)
    assert raised.value.code == "too_large"


async def test_a_loop_over_the_maximum_number_of_items_finishes(small):
    flow = workflow([core("splitInBatches", "Loop"), core("noOp")], "Start > Loop:1 > noOp > Loop")
    rows = [{"n": number} for number in range(50)]
    assert values((await run_workflow(small, flow, rows))["items"]) == rows


async def test_endless_code_is_stopped(failure):
    error = await failure(in_a_row(code("Spin", "while (true);")))
    assert (error.code, "Node 'Spin': was stopped at the time limit" in error.message) == ("workflow_failed", True)


async def test_other_runs_finish_while_broken_code_is_parsed(connector, failure):
    broken = asyncio.create_task(failure(in_a_row(code("Broken", "/[" * 100_000))))
    await asyncio.sleep(0)
    await connector.run_workflow(in_a_row(core("noOp")))
    assert not broken.done()
    assert "Broken.jsCode: could not be parsed within" in (await broken).message


async def test_the_execution_timeout_ends_the_run(failure):
    error = await failure(in_a_row(core("wait", amount=1, unit="hours"), executionTimeout=0.05))
    assert (error.code, error.retryable) == ("timeout", True)


async def test_stop_and_error_reports_the_workflows_message(failure):
    error = await failure(
        in_a_row(core("stopAndError", errorType="errorObject", errorObject='{"message": "No", "n": 1}'))
    )
    assert (error.code, error.details["n"]) == ("workflow_failed", 1)
    assert error.message.startswith("Node 'stopAndError': No.")
