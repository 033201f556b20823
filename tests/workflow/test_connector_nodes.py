"""Our own nodes in a workflow: errors, credentials, and Retry On Fail, which never sends a message twice."""

import pytest

from connector import Connector
from tests.support.fake_agent import HANG_UP, Error, Http
from tests.support.payloads import task
from tests.workflow.building import CONTINUE, ERROR_OUTPUT, ask, assign, in_a_row, values, workflow

RETRY = {"retryOnFail": True, "waitBetweenTries": 1}
TEXTS = [{"text": "one"}, {"text": "two"}, {"text": "three"}]
TOKEN = {"type": "bearer", "token": "secret-token"}


def text_of(params):
    return params["message"]["parts"][0]["text"]


def echoing(agent, **faults):
    """Each keyword is a text, with the replies that it gets before its echo."""

    def reply(params):
        waiting = faults.get(text_of(params))
        return waiting.pop(0) if waiting else task("completed", a=text_of(params).upper())

    return agent.on("send", reply)


def sent(agent):
    return sorted(map(text_of, agent.messages))


async def test_answers_are_paired_with_their_items(connector, agent):
    flow = in_a_row(ask(echoing(agent)), assign("Both", both="={{ $('Start').item.json.text }} {{ $json.text }}"))
    result = await connector.run_workflow(flow, TEXTS)
    assert [value["both"] for value in values(result["items"])] == ["one ONE", "two TWO", "three THREE"]


async def test_an_answer_is_never_evaluated(connector, agent):
    agent.on("send", task("completed", a="={{ 6 * 7 }}"))
    await connector.run_workflow(in_a_row(ask(agent), ask(agent, "Again")), TEXTS[:1])
    assert sent(agent) == ["={{ 6 * 7 }}", "one"]


async def test_a_hidden_expression_is_not_evaluated(connector, agent):
    hidden = {"customJsonMessage": "={{ $('Gone').item.json }}", "transferId": "={{ $env.ID }}"}
    await connector.run_workflow(in_a_row(ask(echoing(agent), **hidden)), TEXTS[:1])
    assert sent(agent) == ["one"]


async def test_retry_on_fail_repeats_only_what_was_not_accepted(connector, agent):
    echoing(agent, two=[Http(503), Http(429)])
    result = await connector.run_workflow(in_a_row(ask(agent, settings=RETRY)), TEXTS)
    assert [value["text"] for value in values(result["items"])] == ["ONE", "TWO", "THREE"]
    assert sent(agent) == ["one", "three", "two", "two", "two"]


@pytest.mark.parametrize("settings", [{}, CONTINUE])
@pytest.mark.parametrize("fault", [HANG_UP, Http(502), Error(-32603), task("failed")])
async def test_retry_on_fail_never_repeats_what_may_have_been_accepted(connector, failure, agent, fault, settings):
    flow = in_a_row(ask(echoing(agent, two=[fault]), settings=RETRY | settings))
    await (connector.run_workflow if settings else failure)(flow, TEXTS)
    assert sent(agent) == ["one", "three", "two"]


async def test_an_error_names_the_node_and_keeps_the_finished_items(failure, agent):
    error = await failure(in_a_row(ask(echoing(agent, two=[task("failed", "No luck")]))), TEXTS)
    assert (error.code, error.message[:20]) == ("task_failed", "Node 'Ask': item 1: ")
    assert [value["text"] for value in values(error.items)] == ["ONE", "THREE"]


async def test_a_run_is_retryable_only_while_nothing_was_sent(failure, agent, dead_url):
    away = ask(agent, "Away", agentUrl=dead_url)
    first, second = await failure(in_a_row(away), TEXTS), await failure(in_a_row(ask(echoing(agent)), away), TEXTS)
    assert [(error.code, error.retryable) for error in (first, second)] == [
        ("unreachable", True),
        ("unreachable", False),
    ]


async def test_the_error_output_has_the_input_and_the_error(connector, agent):
    failed = assign("Failed", why="={{ $json.text }} {{ $json.error.code }}")
    flow = workflow(
        [ask(echoing(agent, two=[task("failed")]), settings=ERROR_OUTPUT), failed], "Start > Ask:1 > Failed"
    )
    assert values((await connector.run_workflow(flow, TEXTS))["items"]) == [{"why": "two task_failed"}]


def with_credential(agent, kind="a2aConnector_a2a_bearer", **parameters):
    listed = {"a2aConnectorApi": {"id": "1", "name": "Service"}, kind: {"id": "2", "name": "Agent"}}
    return in_a_row(ask(echoing(agent), settings={"credentials": listed}, **parameters))


def proof(agent):
    return agent.seen[-1].headers.get("authorization")


@pytest.mark.parametrize(
    "parameters", [{"credentialType": "bearer"}, {"credentialType": "stored", "credential": "Agent"}]
)
async def test_a_stored_credential_is_found_by_name(agent, parameters):
    async with Connector(credentials={"Agent": TOKEN | {"origins": [agent.url]}}) as connector:
        await connector.run_workflow(with_credential(agent, **parameters), TEXTS)
    assert proof(agent) == "Bearer secret-token"


async def test_a_credential_comes_with_the_run(connector, agent):
    flow = with_credential(agent, credentialType="bearer")
    await connector.run_workflow(flow, TEXTS, credentials={"Agent": {"token": "secret-token"}})
    assert proof(agent) == "Bearer secret-token"


async def test_a_credential_that_is_not_selected_is_not_needed(connector, agent):
    await connector.run_workflow(with_credential(agent), TEXTS)
    assert proof(agent) is None


async def test_a_credential_stays_within_its_origins(failure, agent, dead_url):
    given = {"Agent": TOKEN | {"origins": [dead_url]}}
    error = await failure(with_credential(agent, "httpBearerAuth"), TEXTS, credentials=given)
    assert (error.code, agent.seen) == ("forbidden_target", [])


async def test_a_missing_credential_is_named_before_the_run(failure, agent):
    error = await failure(with_credential(agent, credentialType="bearer"), TEXTS)
    assert "Ask: needs the credential 'Agent'" in error.message


async def test_a_credential_of_the_run_does_not_read_the_environment(connector, agent, monkeypatch):
    monkeypatch.setenv("TOKEN", "of-this-machine")
    given = {"Agent": {"token": "${TOKEN}", "origins": [agent.url]}}
    await connector.run_workflow(with_credential(agent, credentialType="bearer"), TEXTS, credentials=given)
    assert proof(agent) == "Bearer ${TOKEN}"
