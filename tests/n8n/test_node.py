"""The exported node in real n8n: items, files, errors and credentials."""

import base64
import json
import socket
from asyncio import to_thread
from urllib.request import Request, urlopen

import pytest
from aiohttp import web

from connector.errors import ConnectorError, error_json
from tests.n8n.building import chain, connector_node, node, send, values, with_texts
from tests.n8n.stand_ins import Agent, serving
from tests.support.agents import unique
from tests.support.broker import Broker
from tests.support.n8n import wait_for
from tests.support.service import SEND, running_service, service_process

pytestmark = [pytest.mark.n8n, pytest.mark.usefixtures("service")]

ERROR_KEYS = error_json(ConnectorError("internal", "", "")).keys()


def test_answers_keep_the_order_and_pairing_of_their_items(n8n, agent):
    texts = ["work 0.5", *(f'"{number}" \\ ={{{{ 1 + 1 }}}} Grüße 🙂\n' for number in range(20))]

    run = n8n.run(chain(connector_node(send(agent.url))), with_texts(*texts))

    assert values(run.items, "text") == ["done", *texts[1:]]
    assert [item["pairedItem"] for item in run.items] == [{"item": index} for index in range(21)]


def test_each_event_of_a_stream_is_paired_with_its_item(n8n, agent):
    parameters = send(agent.url, operation="sendSubscribe", additionalOptions={"streamProcessing": "all"})

    run = n8n.run(chain(connector_node(parameters)), with_texts("stream 3 0", "stream 2 0"))

    by_item = [[one for one in run.items if one["pairedItem"] == {"item": index}] for index in (0, 1)]
    assert ["".join(values(events, "delta")) for events in by_item] == ["0 1 2 ", "0 1 "]


def test_files_on_n8ns_disk_go_out_and_come_back(n8n, agent):
    content = bytes(range(256)) * 4000
    binary = {"data": base64.b64encode(content).decode(), "fileName": "Übersicht.bin", "mimeType": "application/x-test"}
    make = node(
        "Make",
        "n8n-nodes-base.code",
        2,
        {"jsCode": f"return [{json.dumps({'json': {}, 'binary': {'report': binary}})}]"},
    )
    echo = {"agentUrl": agent.url, "includeFiles": True}

    # The second node gets the file as the first one stored it.
    [item] = n8n.run(chain(make, connector_node(echo, name="First"), connector_node(echo))).items

    returned = item["binary"][item["json"]["files"][0]["binaryPropertyName"]]
    assert "id" in returned
    assert {key: returned[key] for key in binary} == binary | {"data": content}


def with_a_file(size):
    binary = f"{{ data: Buffer.alloc({size}, 'a ').toString('base64'), fileName: 'Grüße.txt', mimeType: 'text/plain' }}"
    return node(
        "Make", "n8n-nodes-base.code", 2, {"jsCode": f"return [{{ json: {{}}, binary: {{ data: {binary} }} }}]"}
    )


def test_a_file_over_the_service_limit_is_refused_as_too_large(n8n, agent):
    with service_process("--max-megabytes", "1") as small:
        n8n.add_credential("Small", "a2aConnectorApi", {"baseUrl": small.url})
        call = connector_node({"agentUrl": agent.url, "includeFiles": True}, connector="Small")
        error = n8n.run(chain(with_a_file(20_000_000), call)).error

    assert error["description"] == "code: too_large"
    assert "--max-megabytes" in error["message"]


def test_the_http_request_node_sends_a_file_as_form_data(n8n, service):
    fields = [
        {"name": "agentUrl", "value": service.demo_url},
        {"name": "message", "value": "/csv"},
        {"parameterType": "formBinaryData", "name": "any", "inputDataFieldName": "data"},
    ]
    body = {"sendBody": True, "contentType": "multipart-form-data", "bodyParameters": {"parameters": fields}}
    post = node("Post", "n8n-nodes-base.httpRequest", 4.2, {"method": "POST", "url": service.url + SEND, **body})

    [item] = n8n.run(chain(with_a_file(6), post)).items

    assert item["json"]["text"].startswith("Grüße.txt: 6 bytes, 3 words")
    assert base64.b64decode(item["json"]["files"][0]["data"]) == b"word,count\na,3\n"


async def test_the_agenthub_node_gets_a_workers_answer(n8n):
    async with Broker() as broker:
        parameters = {"operation": "send", "brokerUrl": broker.address, "message": "hello", "taskType": "echo"}
        run = await to_thread(n8n.run, chain(connector_node(parameters, kind="agentHub")))

    assert values(run.items, "text") == ["hello"]


def test_a_field_behind_a_switch_that_an_expression_turns_off_is_ignored(n8n, agent):
    parameters = send(agent.url, includeFiles="={{ false }}", files={"file": [{"binaryPropertyName": "absent"}]})

    assert values(n8n.run(chain(connector_node(parameters)), with_texts("hello")).items, "text") == ["hello"]


def test_a_failure_stops_the_workflow_with_the_agents_message(n8n, agent):
    error = n8n.run(chain(connector_node(send(agent.url))), with_texts("hello", "fail")).error

    assert "The agent gave up." in error["message"]
    assert error["description"].startswith("code: task_failed, state: failed, taskId: ")
    assert error["context"]["itemIndex"] == 1


def test_a_failure_leaves_later_items_unsent(n8n, agent):
    last = unique("hello")

    run = n8n.run(chain(connector_node(send(agent.url))), with_texts("", *["work 1"] * 30, last))

    assert run.error["context"]["itemIndex"] == 0
    assert agent.runs(last) == 0


def test_each_kind_of_failure_leaves_by_the_error_output_in_one_shape(n8n, agent):
    parameters = send(agent.url, message="={{ $json.text === 'broken' ? $('Absent').item.json : $json.text }}")

    run = n8n.run(
        chain(connector_node(parameters, onError="continueErrorOutput")), with_texts("fail", "hello", "broken", "")
    )

    [[answered, failed]] = run.outputs["Call"]
    assert values(answered, "text") == ["hello"]
    assert values(failed, "text") == ["fail", "broken", ""]
    errors = values(failed, "error")
    assert [error["code"] for error in errors] == ["task_failed", "invalid_parameters", "invalid_parameters"]
    assert all(error.keys() == ERROR_KEYS for error in errors)


def test_stopping_the_execution_cancels_the_task_when_asked_to(n8n, agent, service):
    text = unique("hang")
    parameters = send(agent.url, sessionId=text[5:], additionalOptions={"cancelOnAbort": True})
    query = json.dumps({"agentUrl": agent.url, "sessionId": text[5:]}).encode()
    request = Request(f"{service.url}/v1/nodes/a2a/task/getMany", query, {"Content-Type": "application/json"})

    def states():
        with urlopen(request) as reply:
            return [task["state"] for task in json.load(reply)]

    execution = n8n.start(chain(connector_node(parameters)), with_texts(text))
    wait_for(lambda: states() == ["working"], "the task to start")
    n8n.stop(execution)
    wait_for(lambda: states() != ["working"], "the task to end")
    assert states() == ["canceled"]


@pytest.mark.parametrize(
    ("kind", "data", "header", "expected"),
    [
        ("bearer", {"token": "secret-1"}, "Authorization", "Bearer secret-1"),
        ("apiKey", {"apiKey": "secret-2", "name": "X-Key"}, "X-Key", "secret-2"),
        ("basic", {"username": "ann", "password": "pw"}, "Authorization", "Basic YW5uOnB3"),
    ],
)
async def test_the_agents_secret_can_be_kept_in_n8n(n8n, kind, data, header, expected):
    n8n.add_credential("Secret", f"a2aConnector_a2a_{kind}", data)
    async with serving(agent := Agent()) as url:
        call = connector_node(send(url, credentialType=kind), credentials={f"a2aConnector_a2a_{kind}": "Secret"})
        run = await to_thread(n8n.run, chain(call), with_texts("hello"))

    assert values(run.items, "text") == ["Done"]
    assert [request["headers"][header] for request in agent.requests] == [expected]


async def test_a_secret_that_was_chosen_earlier_is_not_sent(n8n):
    n8n.add_credential("Secret", "a2aConnector_a2a_bearer", {"token": "secret-1"})
    async with serving(agent := Agent()) as url:
        call = connector_node(send(url, credential="earlier"), credentials={"a2aConnector_a2a_bearer": "Secret"})
        await to_thread(n8n.run, chain(call), with_texts("hello"))

    assert ["Authorization" in request["headers"] for request in agent.requests] == [False]


async def test_a_service_with_a_token_and_a_stored_credential(n8n, tmp_path):
    async with serving(agent := Agent()) as url:
        stored = tmp_path / "credentials.json"
        stored.write_text(json.dumps({"team": {"type": "bearer", "token": "stored-secret", "origins": [url]}}))
        async with running_service(token="service-token-0123456789", credentials=stored) as service:
            pasted = {"baseUrl": f" {service.url}/ ", "token": "service-token-0123456789 "}
            n8n.add_credential("Guarded", "a2aConnectorApi", pasted)
            call = connector_node(send(url, credentialType="stored", credential="team"), connector="Guarded")
            await to_thread(n8n.run, chain(call), with_texts("hello"))
            right = await to_thread(n8n.test_credential, "a2aConnectorApi", pasted)
            wrong = await to_thread(n8n.test_credential, "a2aConnectorApi", pasted | {"token": "wrong"})

    assert [request["headers"]["Authorization"] for request in agent.requests] == ["Bearer stored-secret"]
    assert (right["status"], wrong["status"]) == ("OK", "Error")


def error_through(n8n, base_url):
    n8n.add_credential("Wrong", "a2aConnectorApi", {"baseUrl": base_url})
    call = connector_node(send(base_url), connector="Wrong", onError="continueRegularOutput")
    [error] = values(n8n.run(chain(call), with_texts("hello")).items, "error")
    return error


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_a_service_that_is_not_there_is_named_with_the_remedy(n8n, scheme):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        error = error_through(n8n, f"{scheme}127.0.0.1:{unused.getsockname()[1]}")

    assert (error["code"], error["retryable"]) == ("unreachable", True)
    assert "a2a-connector serve" in error["message"]


@pytest.mark.parametrize(
    ("status", "code"), [(200, "invalid_response"), (404, "invalid_response"), (504, "outcome_unknown")]
)
async def test_a_reply_from_another_server_is_an_error(n8n, status, code):
    async def page(_):
        return web.Response(status=status, text="<html>Hello</html>")

    async with serving(page) as url:
        error = await to_thread(error_through, n8n, url)

    assert (error["code"], error["retryable"]) == (code, False)


async def test_a_users_own_node_with_its_own_credential(n8n):
    seen = []

    async def github(request):
        seen.append((request.headers["Authorization"], request.query["q"]))
        return web.json_response({"items": [{"number": 1}, {"number": 2}]})

    async with serving(github) as url:
        n8n.add_credential("GitHub", "a2aConnector_github_githubToken", {"token": "gh-secret", "baseUrl": url})
        parameters = {"operation": "search", "owner": "o", "repository": "r", "words": "={{ $json.text }}"}
        call = connector_node(parameters, kind="github", credentials={"a2aConnector_github_githubToken": "GitHub"})
        run = await to_thread(n8n.run, chain(call), with_texts("crash"))

    assert values(run.items, "number") == [1, 2]
    assert seen == [("Bearer gh-secret", "crash is:issue repo:o/r")]
