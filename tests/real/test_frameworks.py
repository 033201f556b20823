"""Agents served by the A2A code of eight frameworks, with a script in place of the model."""

import pytest

from tests.real.pairs import POLL_MS, Pair, shown
from tests.support.agents import FRAMEWORKS, shared_agent, unique

pytestmark = pytest.mark.slow

# The second word begins with the first, as a growing copy of the text would.
WORDS = "no no no, Grüße\n\n  世界"


def only(*names):
    return pytest.mark.parametrize("framework", names, indirect=True)


def all_but(*names):
    return only(*(name for name in FRAMEWORKS if name not in ("python-a2a", *names)))


@pytest.fixture
def framework(request, connector):
    return Pair(request.param, None, "auto", shared_agent(request.param), connector)


def as_said(framework, text):
    """Strands ends every answer with a line break."""
    return f"{text}\n" if framework.name == "strands" else text


@all_but()
@pytest.mark.parametrize("mode", ["auto", "blocking", "poll"])
async def test_the_answer_alone_comes_back(framework, mode):
    text = unique(WORDS)
    answer = await framework.send(text, waitMode=mode, pollInterval=POLL_MS)
    assert (answer["state"], answer["text"]) == ("completed", as_said(framework, text))
    assert (answer["data"], answer["files"], framework.agent.runs(text)) == ([], [], 1)


@all_but()
async def test_deltas_add_up_and_are_never_taken_back(framework):
    text = unique(WORDS)
    answer = await framework.call("sendSubscribe", message=text)
    assert answer["text"] == shown(answer["events"]) == as_said(framework, text)
    assert not any(event["reset"] for event in answer["events"])
    assert framework.agent.runs(text) == 1


@all_but()
async def test_a_conversation_goes_on(framework):
    first = await framework.send(unique("one"))
    second = await framework.send("recall", contextId=first["contextId"])
    assert (second["text"], second["contextId"]) == (first["text"], first["contextId"])


@all_but()
async def test_a_finished_task_is_fetched(framework):
    sent = await framework.send(WORDS)
    fetched = await framework.call("task.get", taskId=sent["taskId"])
    assert (fetched["state"], fetched["text"]) == ("completed", sent["text"])


@all_but()
@pytest.mark.parametrize("mode", ["auto", "blocking"])
async def test_a_failure_comes_with_its_reason(framework, mode):
    text = unique("fail")
    error = await framework.error("send", message=text, waitMode=mode, pollInterval=POLL_MS)
    assert (error.code, framework.agent.runs(text)) == ("task_failed", 1)
    assert "The model gave up." in error.message


@only("langgraph")
@pytest.mark.parametrize("mode", ["auto", "blocking"])
async def test_a_langgraph_interrupt_is_a_question(framework, mode):
    asked = await framework.send("ask", waitMode=mode)
    assert (asked["state"], asked["data"][0]["value"]) == ("input-required", "Which city?")
    answer = await framework.send("Oslo", taskId=asked["taskId"], contextId=asked["contextId"], waitMode=mode)
    assert (answer["state"], answer["text"], answer["data"]) == ("completed", "Oslo", [])


@only("python-a2a")
async def test_python_a2a_answers_only_on_its_own_0_1_route(framework):
    text = unique(WORDS)
    assert (await framework.error("send", message=text)).code == "outcome_unknown"
    route = {"endpointUrl": f"{framework.agent.url}/tasks/send", "protocolVersion": "0.1", "waitMode": "blocking"}
    assert (await framework.send(text, **route))["text"] == text
    assert framework.agent.runs(text) == 1
